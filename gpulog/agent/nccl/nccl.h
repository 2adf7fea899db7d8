// The library as a profiler plugin of NCCL's, which counts and times collectives. docs/collectives.md describes it.
#ifndef GPULOG_NCCL_H
#define GPULOG_NCCL_H

#include "cuda/cuda.h"

// Makes an injected library the plugin that NCCL finds if it is given no other.
void gl_nccl_offer(void);

int64_t gl_nccl_tick(void);
void gl_nccl_finish(void);

#endif
