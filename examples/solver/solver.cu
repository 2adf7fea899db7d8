// An explicit heat-equation solver whose time step grows until it is unstable and goes NaN.
#include <gpulog.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

constexpr int N = 1 << 20;  // cells, in a ring
constexpr int BLOCK_THREADS = 256;
constexpr int BLOCKS = N / BLOCK_THREADS;

extern "C" __global__ void diffuse(gpulog_t log, const float *u, float *next, float rate, int step) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float change = rate * (u[(i + N - 1) % N] - 2 * u[i] + u[(i + 1) % N]);
  next[i] = u[i] + change;

  if (i % (N / 8) == 0) GPULOG_VALUE(log, "residual", fabsf(change));
  if (i == 0) GPULOG_EVERY_N(log, INFO, 200, "step=%d rate=%.3f residual=%g", step, rate, fabsf(change));
  const bool went_bad = !isfinite(next[i]) && isfinite(u[i]);
  if (went_bad) GPULOG_FIRST_N(log, ERROR, 4, "cell=%d went to %g at step=%d", i, next[i], step);
}

// Starts with hot and cold stripes.
extern "C" __global__ void heat(float *u) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  u[i] = i % 1024 < 512;
}

int main(int argc, char **argv) {
  const int steps = argc > 1 ? atoi(argv[1]) : 1000;
  const gpulog_t log = gpulog_open();
  float *u;
  float *next;
  cudaMalloc(&u, N * sizeof *u);
  cudaMalloc(&next, N * sizeof *next);

  heat<<<BLOCKS, BLOCK_THREADS>>>(u);
  for (int step = 0; step < steps; step++) {
    const float rate = 0.2f + 0.6f * step / steps;  // stable up to 0.5
    diffuse<<<BLOCKS, BLOCK_THREADS>>>(log, u, next, rate, step);
    std::swap(u, next);
  }

  const cudaError_t error = cudaDeviceSynchronize();
  printf("%d steps: %s\n", steps, cudaGetErrorString(error));
  return error != cudaSuccess;
}
