// A launch loop for workloads.py, free of Python's own cost.
#include "../../test/gpu/programs/common.cuh"

extern "C" void on_stream(int kernels) {
  static const cudaStream_t stream = new_stream();
  enqueue_tiny(kernels, stream);
}
