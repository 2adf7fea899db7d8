// The one header of libgpulog: logging from CUDA kernels and host code, and meters.
// C programs get the host API. The logging macros need C++17, and sm_70 or later in kernels.
// Define GPULOG_DISABLE to compile the log out; a program that uses no meter then needs no library.
#ifndef GPULOG_H
#define GPULOG_H

#include "gpulog/format.h"

#ifndef __CUDACC_RTC__
#include "gpulog/host.h"
#endif

#ifdef __cplusplus
#include "gpulog/macros.hpp"
#ifndef __CUDACC_RTC__
#include "gpulog/host.hpp"
#endif
#endif

#endif
