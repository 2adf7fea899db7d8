// Timers for OpenCL: a loader layer that times every command, and explicit profiles for meters.
#ifndef GPULOG_OPENCL_H
#define GPULOG_OPENCL_H

#include "core/core.h"

// Fills in a region's times from the start of one event to the end of another, once that completes.
// Then it calls `done` with a gpulog_status, on a thread of the driver's. It returns a status too, and
// after a failure calls nothing.
int gl_opencl_profile(void *first, void *last, struct gl_region *region, void (*done)(void *data, int status),
                      void *data);

int64_t gl_opencl_tick(void);
void gl_opencl_finish_commands(void);
void gl_opencl_finish_profiles(void);

#endif
