// What the files of this folder share.
#ifndef GPULOG_CORE_PRIVATE_H
#define GPULOG_CORE_PRIVATE_H

#include "core/core.h"

// worker.c
void gl_tell_parts_of_timers(void);
void gl_tell_parts_of_level(void);

// capture.c, level.c: these act on what `gpu-exporter control` has stored in the header.
void gl_capture_take_request(struct gl_header *header);
void gl_level_take_request(struct gl_header *header);

// vitals.c
void gl_vitals_tick(struct gl_header *header);

// region.c
void gl_region_follow_wall_clock(void);
void gl_region_forked(void);

enum { GL_REGION_DEPTH = 64 };

// A region on a thread's stack.
struct gl_open_region {
  u64 id;
  uint32_t name;
  bool has_device_time;
};

// nesting.c: returns the bits of a launch's region that name a stack's regions. Stacks with one key have the same.
u64 gl_nesting_bits(u64 key, const struct gl_open_region *stack, unsigned depth);

#endif
