// Launch loops for timers.py, free of Python's own cost.
#include "../../test/gpu/programs/common.cuh"

static cudaStream_t stream() {
  static const cudaStream_t s = new_stream();
  return s;
}

extern "C" void on_stream(int n) {
  for (int i = 0; i < n; i++) tiny<<<1, 1, 0, stream()>>>();
}

extern "C" void in_graphs(int n) {
  static const cudaGraphExec_t graph = capture(stream(), [] { on_stream(500); });
  for (int i = 0; i < n / 500; i++) CHECK(cudaGraphLaunch(graph, stream()));
}
