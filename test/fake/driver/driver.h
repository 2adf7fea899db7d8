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

// Defines a function that puts work on a stream, and its twin for programs that were built for the per-thread stream.
// Each fills in its parameters from the last arguments, and returns `body(&call, &parameters)`.
#define TWINS(name, suffix, signature, launched, body, ...)                \
  TWIN(name, name##_params, false, signature, launched, body, __VA_ARGS__) \
  __attribute__((visibility("default"))) TWIN(name##suffix, name##_params, true, signature, launched, body, __VA_ARGS__)
#define TWIN(name, type, is_per_thread, signature, launched, body, ...)                                 \
  CUresult name signature {                                                                             \
    const type parameters = {__VA_ARGS__};                                                              \
    BEGIN(name, CONTEXT, .parameters = &parameters, .per_thread = is_per_thread, .function = launched); \
    return END(body(&call, &parameters));                                                               \
  }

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
void wait_for_context(const struct context *context);
void destroy_streams(const struct context *context);

// work.c
struct work *new_work(const struct call *call, struct stream *stream, const struct work *plan);
// Blocks while the stream's queue is full. The work may have ended, and be gone, when it returns.
void enqueue(struct work *work);
// Makes the stream's later work wait for some work.
void order_after(struct stream *stream, struct work *earlier);
// Comes before each launch, and may take time.
CUresult prepare_launch(struct stream *stream);
// Adds work to a stream, or to the graph that the stream is capturing.
CUresult submit(const struct call *call, CUstream handle, const struct work *plan);
void wait_for_work(struct work *work);

// capture.c
CUresult capture_node(struct stream *stream, const struct work *plan);
// For a call that is forbidden during a capture, unless the thread's mode allows it.
CUresult check_no_capture(void);
CUresult invalidate_capture(struct stream *stream);
// For work on the legacy stream, which would have to wait for the capture of a blocking stream.
CUresult check_no_implicit_capture(const struct stream *stream);

// nodes.c
uint32_t new_graph_id(void);
CUresult add_node(CUgraph graph, const struct work *plan);

// memory.c
CUdeviceptr allocate(const struct call *call, size_t bytes, unsigned kind);
// Returns the allocation that holds all of a range of addresses, or null.
const struct allocation *find_allocation(CUdeviceptr address, size_t bytes);
// Returns the memory behind a range of addresses, or null if the GPU cannot reach all of it.
void *resolve(CUdeviceptr address, size_t bytes);
void free_memory(const struct context *context);

// places.c
struct side {
  unsigned type;  // CU_MEMORYTYPE_
  const void *host;
  CUdeviceptr device;
  CUarray array;
  size_t x, y, z, pitch, rows;
};
// Works out where the sides of a copy are, and its direction.
void place_copy(struct work *plan, struct side to, struct side from);

// kernels.c
struct kernel {
  const char *name;
  unsigned argument_count;
  bool spins;  // for as many nanoseconds as its first argument says
  unsigned static_shared, stack_bytes;
  CUresult (*effect)(const struct work *work);
};
const struct kernel *find_kernel(const char *name);

// functions.c
// Returns the handle of a module's kernel in a context, or with no context that of a library's kernel.
CUfunction function_handle(CUmodule module, const struct kernel *kernel, const struct context *context);
void forget_functions(CUmodule module);
// Returns null for a handle that is not live.
const struct kernel *kernel_of(CUfunction function);
// Takes either kind of handle, and gives the loaded function of the call's context.
CUresult load_function(const struct call *call, CUfunction *function);

#endif
