// libgpulog's C interface. Link with -lgpulog.
#ifndef GPULOG_HOST_H
#define GPULOG_HOST_H

#include <stddef.h>

#include "format.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// Functions that return an int return one of these.
enum gpulog_status {
  GPULOG_OK,
  GPULOG_INVALID,       // a null or malformed argument
  GPULOG_MISUSE,        // a call out of order, or a stop on another thread than the start
  GPULOG_NO_SENSOR,     // no driver, energy counter or profiling data
  GPULOG_CUDA_FAILED,   // as for a destroyed stream or context
  GPULOG_TOO_SHORT,     // for the energy counter to mean anything
  GPULOG_NOT_MEASURED,  // not asked for, or the stream was being captured into a graph
  GPULOG_NO_MEMORY,
  GPULOG_NO_LOG,  // the log file could not be made
  GPULOG_HELD,    // an exporter, or GPULOG_FILE, takes this log's records
};

// Returns a sentence about a status.
const char *gpulog_error(int status);

#ifndef GPULOG_DISABLE
// Returns the log of the calling thread's CUDA context, or of device 0 if it has none. The log
// lasts as long as the context. If it cannot be made, this says why once and returns null.
gpulog_t gpulog_open(void);

// Sets the level below which nothing is logged, in host code and in kernels launched from now on.
void gpulog_set_level(int level);

// Pauses or resumes kernel timers, for CUDA and OpenCL.
void gpulog_pause(int paused);
#else
static inline gpulog_t gpulog_open(void) { return 0; }
static inline void gpulog_set_level(int level) { (void)level; }
static inline void gpulog_pause(int paused) { (void)paused; }
#endif

// Flushes and ends the log, as exit() does. It is for a process that ends with _exit() or exec().
// It gives up on a driver that is stuck for 3 seconds.
void gpulog_close(void);

// One argument of a record, as the site logged it.
struct gpulog_arg {
  const void *data;
  size_t bytes;
};

// One thread's record. Its pointers last until the callback returns.
//
// A program may run with a library of another release. Fields are only ever added at the end, so
// use a later one only if it lies within `size`. Release 0.1.0 of the library leaves both sizes 0.
struct gpulog_record {
  const char *file;
  const char *format;
  unsigned line;
  unsigned level;
  unsigned block[3];
  unsigned thread;  // linear in its block
  int on_host;
  unsigned size;    // of this struct, in the library
  long long clock;  // nanoseconds, on the device's global timer or the host's wall clock
  unsigned args;
  unsigned arg_size;  // of each element of `arg`
  const struct gpulog_arg *arg;
};

// Passes on the records that were logged since the last call, for a program with no exporter.
// Threads that call it at once each get some of them.
// If dropped is not null, it receives the number of records dropped so far.
int gpulog_read(void (*callback)(const struct gpulog_record *, void *), void *context, gpulog_u64 *dropped);

// A meter measures a stretch of code again and again, on one thread at a time. Each reading is
// also exported as a region, and kernels launched during it become its children.
typedef struct gpulog_meter gpulog_meter;

enum gpulog_quantity {
  GPULOG_HOST_TIME = 1,
  GPULOG_DEVICE_TIME = 2,
  GPULOG_GPU_ENERGY = 4,
  GPULOG_CPU_ENERGY = 8,
  GPULOG_DRAM_ENERGY = 16,
  GPULOG_SYSTEM_ENERGY = 28,
};

// Makes a meter for host time and for the quantities in `what`.
int gpulog_meter_create(gpulog_meter **meter, const char *name, unsigned what);
// Readings that are under way still finish and are exported.
void gpulog_meter_destroy(gpulog_meter *meter);

// stream is a cudaStream_t or a CUstream, and matters only for device time and GPU energy.
int gpulog_meter_start(gpulog_meter *meter, void *stream);
// Never waits for the GPU.
int gpulog_meter_stop(gpulog_meter *meter);
// Gives the last reading in seconds or joules, and waits for the GPU if that needs it.
// Several energies give their sum.
int gpulog_meter_read(gpulog_meter *meter, unsigned what, double *value);

// Makes the next reading a child of a W3C traceparent.
int gpulog_meter_parent(gpulog_meter *meter, const char *traceparent);
// Files the reading that is under way, or else the next, under a step.
int gpulog_meter_step(gpulog_meter *meter, long long step);
// Adds an attribute to the reading that is under way.
int gpulog_meter_attribute(gpulog_meter *meter, const char *key, const char *value);

// Takes a reading of device time from the start of one cl_event to the end of another, when that
// completes. Their queue needs CL_QUEUE_PROFILING_ENABLE. A negative step means none.
int gpulog_meter_opencl(gpulog_meter *meter, void *first, void *last, long long step);

// For the logging macros.
int gpulog_host_enabled(int level);
void gpulog_host_write(const gpulog_u64 *site, unsigned site_words, const gpulog_u64 *record, gpulog_u64 words);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
