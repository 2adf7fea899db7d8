// What the meters, their sensors and the collector share.
#ifndef GPULOG_METER_H
#define GPULOG_METER_H

#include "driver.h"

enum { GPU, CPU, DRAM, DOMAINS };

// A reading that ends after its stop has returned: on the GPU, or in an OpenCL callback.
// The meter and the collector each hold a reference.
struct gl_reading {
  struct gl_region region;
  struct gl_reading *next;
  struct gl_pool *pool;  // null for OpenCL
  void *start, *stop;    // events
  int references;
  bool stopped, done;
  int status, energy_status;  // of device time, and of GPU energy
  void *board;                // NVML's handle, if energy is wanted
  u64 first_millijoules;
  int64_t first_time;  // when that was read, or 0
};

// collect.c
int gl_reading_start(struct gl_reading **reading, void *stream, bool energy);
int gl_reading_stop(struct gl_reading *reading, void *stream);
void gl_reading_submit(struct gl_reading *reading, const struct gl_region *region);
void gl_reading_wait(struct gl_reading *reading);
void gl_reading_release(struct gl_reading *reading);

// energy.c
void *gl_board(int device);  // null if it has no counter
bool gl_board_energy(void *board, u64 *millijoules);
bool gl_host_energy(int domain, u64 *microjoules);  // a total that does not wrap

// opencl.c
int gl_opencl_profile(struct gl_reading *reading, void *first, void *last);

#endif
