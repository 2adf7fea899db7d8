// A solver that logs from its kernel for so many steps. Near the end its time step grows too large, and it goes NaN.
#include <gpulog.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

constexpr size_t CELLS = size_t{1} << 32;  // in a ring
constexpr int BLOCK_THREADS = 256;
constexpr int BLOCKS = CELLS / BLOCK_THREADS;
constexpr size_t WATCHED = 512;  // a cell at the edge of a stripe
constexpr int UNSTABLE_STEPS = 150;

extern "C" __global__ void diffuse(gpulog_t log, const float *u, float *next, float rate, int step) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const float change = rate * (u[(i - 1) % CELLS] - 2 * u[i] + u[(i + 1) % CELLS]);
  next[i] = u[i] + change;
  if (i != WATCHED) return;

  GPULOG_TIMER(log, "checks");
  GPULOG_VALUE(log, "residual", fabsf(change));
  GPULOG_GAUGE(log, "rate", rate);
  GPULOG_COUNTER(log, "steps", 1);
  if (step % 200 == 0) GPULOG_INFO(log, "step=%d residual=%g", step, fabsf(change));
  if (!isfinite(next[i]) && isfinite(u[i])) GPULOG_ERROR(log, "a cell went to %g at step=%d", next[i], step);
}

// Starts with hot and cold stripes.
extern "C" __global__ void stripe(float *u) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  u[i] = i % 1024 < 512;
}

int main(int, char **argv) {
  const int steps = atoi(argv[1]);
  const gpulog_t log = gpulog_open();
  float *u;
  float *next;
  cudaMalloc(&u, CELLS * sizeof *u);
  cudaMalloc(&next, CELLS * sizeof *next);

  stripe<<<BLOCKS, BLOCK_THREADS>>>(u);
  for (int step = 0; step < steps; step++) {
    const float rate = step < steps - UNSTABLE_STEPS ? 0.25f : 0.9f;  // stable up to 0.5
    diffuse<<<BLOCKS, BLOCK_THREADS>>>(log, u, next, rate, step);
    std::swap(u, next);
    if (step % 10 == 9) cudaDeviceSynchronize();
  }

  const cudaError_t error = cudaDeviceSynchronize();
  printf("%d steps: %s\n", steps, cudaGetErrorString(error));
  return error != cudaSuccess;
}
