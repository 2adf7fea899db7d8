// Moves each cell halfway to 1, and logs how far the first has still to go.
#include <gpulog.h>

extern "C" __global__ void relax(gpulog_t log, float *m, int step) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  m[i] += 0.5f * (1 - m[i]);
  if (i == 0) GPULOG_INFO(log, "step=%d torque=%g", step, 1 - m[i]);
}
