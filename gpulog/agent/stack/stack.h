// The stacks of the threads that launch: Python's frames, or else the native callers. Ids are those of gl_stack_id, and
// 0 is no stack. Call these under no lock.
#ifndef GPULOG_STACK_H
#define GPULOG_STACK_H

#include "core/core.h"

// Names the thread that started CUDA as the host, until another has launched.
void gl_stacks_start(void);

// Returns the calling thread's stack, from inside a callback of the driver's.
uint32_t gl_stack_here(void);

// The host is the last thread that had Python frames in gl_stack_here. This returns where that thread is now, for any
// other thread, or 0 if that cannot be read.
uint32_t gl_stack_of_host(void);

// Returns a stack with GL_AFTER_MARK on top of it.
uint32_t gl_stack_after(uint32_t stack);

#endif
