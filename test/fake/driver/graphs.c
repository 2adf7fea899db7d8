// Executable graphs.
#include "driver.h"

static void flatten(CUgraph to, const struct CUgraph_st *from) {
  for (size_t i = 0; i < from->count; i++) {
    if (from->nodes[i].child) {
      flatten(to, from->nodes[i].child);
    } else {
      add_node(to, &from->nodes[i]);
    }
  }
}

static CUresult instantiate(const struct call *call, CUgraphExec *executable, CUgraph graph) {
  if (!graph) return CUDA_ERROR_INVALID_VALUE;
  *executable = fake_zeroed(sizeof **executable);
  flatten(&(*executable)->graph, graph);
  (*executable)->graph.id = new_graph_id();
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

CUresult cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *info) {
  const cuGraphExecUpdate_v2_params parameters = {executable, graph, info};
  BEGIN(cuGraphExecUpdate_v2, DRIVER, .parameters = &parameters);
  struct CUgraph_st updated = {.id = executable->graph.id};
  flatten(&updated, graph);
  if (updated.count != executable->graph.count) return END(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  executable->graph = updated;
  *info = (CUgraphExecUpdateResultInfo){0};
  return END(CUDA_SUCCESS);
}

static CUresult launch(const struct call *call, const cuGraphLaunch_params *p) {
  CUgraphExec executable = p->hGraph;
  struct stream *stream;
  TRY(find_stream(call, p->hStream, &stream));
  if (!executable) return CUDA_ERROR_INVALID_VALUE;
  if (stream->capture) return invalidate_capture(stream);
  TRY(prepare_launch(stream));

  const size_t count = executable->graph.count;
  if (count == 0) return CUDA_SUCCESS;
  struct work *nodes[MOST_NODES];
  for (size_t i = 0; i < count; i++) {
    nodes[i] = new_work(call, stream, &executable->graph.nodes[i]);
    nodes[i]->graph = executable->graph.id;
    nodes[i]->node = (uint64_t)executable->graph.id << 32 | i;
  }
  if (tracer) tracer->graph_launched(executable, nodes);

  // The nodes follow each other with no gap, however long it takes to queue them.
  const int64_t now = fake_now();
  for (size_t i = 0; i < count; i++) {
    nodes[i]->queued = now;
    enqueue(nodes[i]);
  }

  const int64_t extra_time = fake_setting("driver.graph_launch_us", 0) * MICROSECOND;
  if (extra_time) fake_sleep(extra_time);
  return CUDA_SUCCESS;
}

TWINS(cuGraphLaunch, _ptsz, (CUgraphExec executable, CUstream stream), NULL, launch, executable, stream)

// CUDA 13.2 gives this call an id, but declares neither it nor its parameters. The fake takes them
// to begin as those of cuGraphLaunch do.
__attribute__((visibility("default"))) CUresult cuGraphLaunchWithArguments(CUgraphExec executable, CUstream stream) {
  const cuGraphLaunch_params parameters = {executable, stream};
  BEGIN(cuGraphLaunchWithArguments, CONTEXT, .parameters = &parameters);
  return END(launch(&call, &parameters));
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  const cuGraphExecDestroy_params parameters = {executable};
  BEGIN(cuGraphExecDestroy, DRIVER, .parameters = &parameters);
  for (size_t i = 0; i < MOST_NODES; i++) fake_release(executable->last_traced[i]);
  free(executable);
  return END(CUDA_SUCCESS);
}
