// A transpose with its author's probes. Its tile has no padding, so reading a column hits one bank.
#include <gpulog.h>

#include <cstdio>

constexpr int N = 4096;
constexpr int TILE = 32;
constexpr int BLOCK_THREADS = TILE * TILE;

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, 2) transpose(gpulog_t log, const float *in, float *out) {
  GPULOG_PROBED(log, [=](gpulog_t probes) {
    __shared__ float tile[TILE][TILE];
    const int x = threadIdx.x;
    const int y = threadIdx.y;
    const float *from = &in[(blockIdx.y * TILE + y) * N + blockIdx.x * TILE + x];
    float *to = &out[(blockIdx.x * TILE + y) * N + blockIdx.y * TILE + x];

    GPULOG_PROBE_LOAD(probes, from);
    GPULOG_PROBE_STORE(probes, &tile[y][x]);
    tile[y][x] = *from;
    GPULOG_PROBE_BARRIER(probes);
    __syncthreads();

    GPULOG_PROBE_LOAD(probes, &tile[x][y]);
    GPULOG_PROBE_STORE(probes, to);
    *to = tile[x][y];
  });
}

int main() {
  float *in;
  float *out;
  cudaMalloc(&in, sizeof(float) * N * N);
  cudaMalloc(&out, sizeof(float) * N * N);

  const gpulog_t log = gpulog_open();
  const dim3 grid(N / TILE, N / TILE);
  const dim3 block(TILE, TILE);
  for (int i = 0; i < 10; i++) transpose<<<grid, block>>>(log, in, out);

  const cudaError_t error = cudaDeviceSynchronize();
  puts(cudaGetErrorString(error));
  return error != cudaSuccess;
}
