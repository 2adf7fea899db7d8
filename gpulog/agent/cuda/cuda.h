// The CUDA driver, and the log that kernels write to.
#ifndef GPULOG_CUDA_H
#define GPULOG_CUDA_H

#include "core/core.h"
#include "cuda/api.h"

// ---- The driver (driver.c)

struct gl_cuda {
  GL_CUDA_FUNCTIONS(GL_FUNCTION_POINTER)
  GL_CUDA_LATER_FUNCTIONS(GL_FUNCTION_POINTER)
};

// Reports whether there is a driver, and says so once if not.
bool gl_cuda_load(void);

// Returns the driver's functions, once it is loaded.
static inline const struct gl_cuda *gl_cuda(void) {
  extern const void *gl_cuda_functions;
  gl_assert_unlocked();
  return LOAD(gl_cuda_functions);
}

// Marks this thread's calls as the library's own, until the end of the scope. They pass another thread's graph
// capture unharmed, and are not taken for the program's launches.
#define GL_OWN_CALLS() __attribute__((cleanup(gl_end_own_calls), unused)) const int capture_mode_ = gl_begin_own_calls()
int gl_begin_own_calls(void);
void gl_end_own_calls(const int *capture_mode);
bool gl_in_own_call(void);

// Gives the nanoseconds from one event to another. Returns a CUDA error.
int gl_cuda_elapsed(void *from, void *to, int64_t *nanoseconds);

// Writes NVML's name for the whole GPU that a device is, or is a MIG instance of.
void gl_cuda_gpu_uuid(int device, char text[GL_UUID_TEXT]);
// Puts the devices in the dictionary, once the driver is up.
void gl_cuda_describe_devices(void);

// ---- Contexts and streams (context.c)

// A context's id is never used again, though its address is.
struct gl_context {
  void *handle;
  u64 id;
};

// Gives the thread's context, or device 0's primary one as the runtime would. Returns a CUDA error.
int gl_context_current(struct gl_context *context);
// Gives a stream's context. Returns false for a stream that has been destroyed.
bool gl_context_of_stream(void *stream, struct gl_context *context);
bool gl_context_alive(struct gl_context context);
// Keeps the worker away from a context from the moment that its destruction begins.
void gl_context_ending(void *handle);
// Makes a context current, unless it has been destroyed. gl_context_leave undoes a success.
bool gl_context_enter(struct gl_context context);
void gl_context_leave(void);
// A best effort at telling a destroyed stream, on which the driver itself would crash.
bool gl_stream_alive(void *stream);

// ---- A log for each context (device_log.c)

// Its memory is never freed or unmapped, because graphs keep pointers to it.
struct gl_device_log {
  struct gl_context context;
  unsigned segment;
  struct gpulog_control *control;
  struct gpulog_control *control_on_device;
  void *stream;  // our own, so that waiting for it waits for none of the program's work
};

// Has a tracer told of each new log, in its context and before its stream is used. The tracer
// returns the id that its records have for that context.
void gl_device_log_observe(uint32_t (*opening)(const struct gl_device_log *log));
// Stores the current context's log in a variable on the device.
void gl_device_log_bind(void *variable);

int64_t gl_device_log_tick(void);
void gl_device_log_level_changed(void);

#endif
