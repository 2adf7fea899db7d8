// What the files of this folder share.
#ifndef GPULOG_METER_PRIVATE_H
#define GPULOG_METER_PRIVATE_H

#include "cuda/cuda.h"
#include "meter/meter.h"

// In the order of a region's energies, of their flags, and of the quantities.
enum energy_domain { GPU, CPU, DRAM, ENERGY_DOMAINS };

// A reading of a GPU's energy counter.
struct counter_reading {
  void *gpu;
  u64 millijoules;
  int64_t time;  // on the monotonic clock, or 0 if there is none
};

// A reading that ends after its stop has returned: on the GPU, or in an OpenCL callback.
// The meter holds a reference, and so does whatever completes it.
struct reading {
  struct gl_link link;  // in the collector's queue, or among its pool's spares
  struct pool *pool;    // null for OpenCL
  void *start_event;
  void *stop_event;
  void *gpu;  // NVML's handle, if energy is wanted
  int references;

  struct counter_reading first_energy;  // the collector's; its time is stored last

  // The meter sets these before `stopped`.
  struct gl_region region;
  int stop_status;
  bool stopped;

  // The thread that sets `claimed` fills these and the region in, and then sets `done`.
  bool claimed;
  int time_status;
  int energy_status;
  bool done;
};

// ---- pool.c. Those that return an int give a gpulog_status.

// Gives a reading with a pair of events in a context, and two references.
int gl_reading_take(struct gl_context context, bool energy, struct reading **reading);
void gl_reading_release(struct reading *reading);
struct gl_context gl_reading_context(const struct reading *reading);

// ---- collector.c

int gl_reading_start(void *stream, bool energy, struct reading **reading);
int gl_reading_stop(struct reading *reading, void *stream);
// Hands over a reading's region, for it to be written once the GPU has reached the stop.
void gl_reading_submit(struct reading *reading, const struct gl_region *region, int stop_status);
void gl_reading_wait(struct reading *reading);

// ---- nvml.c

// Returns null if a CUDA device's GPU has no energy counter.
void *gl_nvml_gpu(int device);
bool gl_nvml_energy(void *gpu, u64 *millijoules);

// ---- powercap.c

// Gives a total that does not wrap.
bool gl_powercap_energy(enum energy_domain domain, u64 *microjoules);

#endif
