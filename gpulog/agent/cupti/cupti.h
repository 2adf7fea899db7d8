// Kernel timers for CUDA, from CUPTI's activity records. The driver starts them through InitializeInjection.
#ifndef GPULOG_CUPTI_H
#define GPULOG_CUPTI_H

#include "core/core.h"

int64_t gl_cupti_tick(void);
void gl_cupti_finish(void);
void gl_cupti_timers_changed(void);

#endif
