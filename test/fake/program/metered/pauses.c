// gpulog_pause. The counts of kernels are powers of two, so that their sum shows which were timed.
#include <gpulog/host.h>

#include "../program.h"

SCENARIO(pause_and_resume) {
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 1);
  gpulog_pause(1);
  run_empty(&gpu, 2);
  CUdeviceptr memory;
  CHECK(cuMemAlloc_v2(&memory, 32 * MIB));
  gpulog_pause(0);
  run_empty(&gpu, 4);
}

SCENARIO(pause_before_cuda) {
  gpulog_pause(1);
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 1);
  gpulog_pause(0);
  run_empty(&gpu, 2);
}

// The graph is made during the pause, and still has to be safe to time as a whole afterwards.
SCENARIO(graph_made_while_paused) {
  const struct gpu gpu = open_gpu(0);
  gpulog_pause(1);
  CUgraphExec graph = make_graph(&gpu);
  run_graph(&gpu, graph, 1);
  gpulog_pause(0);
  run_graph(&gpu, graph, 2);
  CHECK(cuGraphExecDestroy(graph));
}
