// What the files of this folder share.
#ifndef GPULOG_NVTX_PRIVATE_H
#define GPULOG_NVTX_PRIVATE_H

#include "core/core.h"

// names.c: as gl_region_name, but without what frameworks add to a range's name that differs from call to call.
uint32_t gl_range_name(const char *text);

#endif
