// Executable graphs.
#include "driver.h"

static CUresult instantiate(const struct call *call, CUgraphExec *executable, CUgraph graph) {
  static uint32_t created;
  if (!graph) return CUDA_ERROR_INVALID_VALUE;
  *executable = fake_zeroed(sizeof **executable);
  (*executable)->graph = *graph;
  (*executable)->id = ++created;
  if (tracer) tracer->graph_instantiated(call, *executable);
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
  const cuGraphInstantiateWithFlags_params parameters = {executable, graph, flags};
  BEGIN(cuGraphInstantiateWithFlags, CONTEXT, .parameters = &parameters);
  return END(instantiate(&call, executable, graph));
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *options) {
  const cuGraphInstantiateWithParams_params parameters = {executable, graph, options};
  BEGIN(cuGraphInstantiateWithParams, CONTEXT, .parameters = &parameters);
  return END(instantiate(&call, executable, graph));
}

// Stands for a call that a later driver may add, whose id no library knows.
__attribute__((visibility("default"))) CUresult fake_instantiate_by_unknown_call(CUgraphExec *executable,
                                                                                 CUgraph graph) {
  enum { CUPTI_DRIVER_TRACE_CBID_unknown = 1000 };
  BEGIN(unknown, CONTEXT);
  return END(instantiate(&call, executable, graph));
}

static CUresult launch(const struct call *call, CUgraphExec executable, CUstream handle) {
  struct stream *stream;
  TRY(find_stream(call, handle, &stream));
  if (!executable) return CUDA_ERROR_INVALID_VALUE;
  if (stream->capture) return invalidate_capture(stream);

  const size_t count = executable->graph.count;
  if (count == 0) return CUDA_SUCCESS;
  struct work *nodes[MOST_NODES];
  for (size_t i = 0; i < count; i++) {
    nodes[i] = new_work(call, stream, &executable->graph.nodes[i]);
    nodes[i]->graph = executable->id;
  }
  if (tracer) tracer->graph_launched(executable, nodes);
  for (size_t i = 0; i < count; i++) enqueue(nodes[i]);

  // The nodes follow each other with no gap, however long it took to queue them.
  for (size_t i = 1; i < count; i++) nodes[i]->queued = nodes[0]->queued;

  const int64_t extra_time = fake_setting("driver.graph_launch_us", 0) * MICROSECOND;
  if (extra_time) fake_sleep(extra_time);
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  const cuGraphLaunch_params parameters = {executable, stream};
  BEGIN(cuGraphLaunch, CONTEXT, .parameters = &parameters);
  return END(launch(&call, executable, stream));
}

__attribute__((visibility("default"))) CUresult cuGraphLaunch_ptsz(CUgraphExec executable, CUstream stream) {
  const cuGraphLaunch_params parameters = {executable, stream};
  BEGIN(cuGraphLaunch_ptsz, CONTEXT, .parameters = &parameters);
  return END(launch(&call, executable, stream));
}

// CUDA 13.2 gives this call an id, but declares neither it nor its parameters. The fake takes them
// to begin as those of cuGraphLaunch do.
__attribute__((visibility("default"))) CUresult cuGraphLaunchWithArguments(CUgraphExec executable, CUstream stream) {
  const cuGraphLaunch_params parameters = {executable, stream};
  BEGIN(cuGraphLaunchWithArguments, CONTEXT, .parameters = &parameters);
  return END(launch(&call, executable, stream));
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  BEGIN(cuGraphExecDestroy, DRIVER);
  for (size_t i = 0; i < MOST_NODES; i++) fake_release(executable->last_traced[i]);
  free(executable);
  return END(CUDA_SUCCESS);
}

CUresult cuGraphDestroy(CUgraph graph) {
  BEGIN(cuGraphDestroy, DRIVER);
  free(graph);
  return END(CUDA_SUCCESS);
}
