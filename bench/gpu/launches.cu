// Launch loops for timers.py, free of Python's own cost.
#include "../../test/gpu/programs/common.cuh"

constexpr int GRAPH_KERNELS = 500;

static cudaStream_t stream() {
  static const cudaStream_t only = new_stream();
  return only;
}

extern "C" void on_stream(int kernels) { enqueue_tiny(kernels, stream()); }

extern "C" void in_graphs(int kernels) {
  static const cudaGraphExec_t graph = capture(stream(), [] { on_stream(GRAPH_KERNELS); });
  for (int i = 0; i < kernels / GRAPH_KERNELS; i++) CHECK(cudaGraphLaunch(graph, stream()));
}
