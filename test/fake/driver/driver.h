// What the files of the fake libcuda.so.1 share.
#ifndef FAKE_DRIVER_H
#define FAKE_DRIVER_H

#include "model.h"

// calls.c
extern const struct tracer *tracer;  // null until CUPTI is loaded
enum needs { NOTHING, DRIVER, CONTEXT };
CUresult begin_call(struct call *call, enum needs needs);
CUresult end_call(struct call *call, CUresult result);

// Every function of the driver starts with BEGIN, which takes the lock and declares `call`. It
// leaves by END, or by REQUIRE if an expression gives an error.
#define BEGIN(function, needs, ...)                                                              \
  struct call call = {.name = #function, .id = CUPTI_DRIVER_TRACE_CBID_##function, __VA_ARGS__}; \
  REQUIRE(begin_call(&call, needs))
#define END(result) end_call(&call, result)
#define REQUIRE(expression)              \
  do {                                   \
    const CUresult failure = expression; \
    if (failure) return END(failure);    \
  } while (0)

// devices.c
CUresult check_device(CUdevice device);

// contexts.c
CUcontext current_handle(void);
CUresult check_context(const struct context *context);

// streams.c
extern struct stream *streams;
struct stream *new_stream(struct context *context);
CUresult find_stream(const struct call *call, CUstream handle, struct stream **stream);
void wait_for_stream(struct stream *stream);
void destroy_streams(const struct context *context);

// work.c
struct work *new_work(const struct call *call, struct stream *stream, const struct work *plan);
void enqueue(struct work *work);
// Adds work to a stream, or to the graph that the stream is capturing.
CUresult submit(const struct call *call, CUstream handle, const struct work *plan);
void wait_for_work(struct work *work);

// capture.c
CUresult capture_node(struct stream *stream, const struct work *plan);
// For a call that is forbidden during a capture, unless the thread's mode allows it.
CUresult check_no_capture(void);
CUresult invalidate_capture(struct stream *stream);

// memory.c
CUdeviceptr allocate(const struct call *call, size_t bytes, unsigned kind);
// Returns the memory behind a range of addresses, or null if the GPU cannot reach all of it.
void *resolve(CUdeviceptr address, size_t bytes);
void free_memory(const struct context *context);

// kernels.c
const struct CUfunc_st *find_kernel(const char *name);

#endif
