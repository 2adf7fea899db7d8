// A tiled stencil, with its author's probes.
#include <gpulog.h>

constexpr int TILE = 1024;
constexpr int HALO = 2;  // elements past the tile's end that it reads
constexpr int BLOCK_THREADS = 256;

__device__ __forceinline__ void smooth(float *out, const float *in, gpulog_t probes) {
  __shared__ float tile[TILE + HALO];
  const int thread = threadIdx.x;
  in += blockIdx.x * TILE;
  out += blockIdx.x * TILE;
  GPULOG_PROBE_BLOCK(probes, "top");

#pragma unroll
  for (int k = thread; k < thread + TILE; k += BLOCK_THREADS) {
    GPULOG_PROBE_LOAD(probes, &in[k]);
    GPULOG_PROBE_STORE(probes, &tile[k]);
    tile[k] = in[k];
  }
  GPULOG_PROBE_BRANCH(probes, thread < HALO);
  if (thread < HALO) tile[TILE + thread] = in[TILE + thread];
  GPULOG_PROBE_BARRIER(probes);
  __syncthreads();

#pragma unroll
  for (int k = thread; k < thread + TILE; k += BLOCK_THREADS) {
    GPULOG_PROBE_LOAD(probes, &tile[k + 1]);
    GPULOG_PROBE_STORE(probes, &out[k]);
    out[k] = 0.25f * tile[k] + 0.5f * tile[k + 1] + 0.25f * tile[k + 2];
  }
}

extern "C" __global__ void plain(float *out, const float *in, gpulog_t) { smooth(out, in, nullptr); }

extern "C" __global__ void probed(float *out, const float *in, gpulog_t log) { smooth(out, in, GPULOG_SAMPLE(log)); }

// Blocks that are not probed run a copy with no probes. The bounds keep the plain kernel's occupancy.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, 8) split(float *out, const float *in, gpulog_t log) {
  GPULOG_PROBED(log, [=](gpulog_t probes) { smooth(out, in, probes); });
}
