// The table of calls that put work in a stream, and what reads a launch out of each.
#include "cupti/private.h"

struct launch_call {
  read_launch_fn *read;  // null for a rare call
  uint8_t stream_word;
  bool per_thread;  // its default stream is the thread's own
  bool known;
};

static bool describe_kernel(struct gl_launch *launch, void *function, const struct launch_shape *shape) {
  launch->function = function;
  launch->work.kind = GL_KERNEL;
  launch->work.shared = shape->shared;
  for (size_t i = 0; i < COUNT(shape->grid); i++) {
    launch->work.grid[i] = shape->grid[i];
    launch->work.block[i] = (uint16_t)shape->block[i];
  }
  return function;
}

static bool gl_read_kernel(const void *parameters, struct gl_launch *launch) {
  const struct kernel_parameters *kernel = parameters;
  return describe_kernel(launch, kernel->function, &kernel->shape);
}

static bool gl_read_configured(const void *parameters, struct gl_launch *launch) {
  const struct configured_parameters *kernel = parameters;
  if (!kernel->configuration) return false;
  launch->stream = kernel->configuration->stream;
  return describe_kernel(launch, kernel->function, &kernel->configuration->shape);
}

static bool gl_read_graph(const void *parameters, struct gl_launch *launch) {
  const struct graph_launch_parameters *graph = parameters;
  launch->work.kind = GL_GRAPH;
  launch->work.graph = gl_graph_launched(graph->graph);
  return graph->graph;
}

#define CALL(name, id, suffix, twin_id, reader, stream)                      \
  [id] = {.read = gl_read_##reader, .stream_word = (stream), .known = true}, \
  [twin_id] = {.read = gl_read_##reader, .stream_word = (stream), .per_thread = true, .known = true},
#define RARE_CALL(name, id) [id] = {.known = true},

// By the id of a callback.
static const struct launch_call calls[DRIVER_CALLS] = {
    GL_LAUNCH_CALLS(CALL) GL_LATER_LAUNCH_CALLS(CALL)                      //
    GL_RARE_LAUNCH_CALLS(RARE_CALL) GL_LATER_RARE_LAUNCH_CALLS(RARE_CALL)  //
};

bool gl_is_launch_call(uint32_t id) { return id < DRIVER_CALLS && calls[id].known; }
bool gl_is_rare_launch_call(uint32_t id) { return !calls[id].read; }

bool gl_read_launch(uint32_t id, const struct driver_call *call, struct gl_launch *launch) {
  const struct launch_call *row = &calls[id];
  void *const *words = call->parameters;
  *launch = (struct gl_launch){
      .work = {.correlation = call->correlation, .context = call->context_id},
      .stream = row->stream_word ? words[row->stream_word] : NULL,
      .context = call->context,
      .context_id = call->context_id,
      .synchronous = !row->stream_word,
  };
  if (!row->read(call->parameters, launch)) return false;
  if (launch->work.kind == GL_KERNEL) launch->name = call->kernel_name;  // it is valid for no other call
  if (!launch->stream && row->per_thread) launch->stream = (void *)CUDA_PER_THREAD_STREAM;
  return true;
}
