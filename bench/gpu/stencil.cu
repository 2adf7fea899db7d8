// A tiled stencil, with its author's probes.
#include <gpulog.h>

__device__ __forceinline__ void smooth(float *out, const float *in, gpulog_t p) {
  __shared__ float tile[1024 + 2];
  const int t = threadIdx.x;
  in += blockIdx.x * 1024, out += blockIdx.x * 1024;
  GPULOG_PROBE_BLOCK(p, "top");
#pragma unroll
  for (int k = t; k < t + 1024; k += 256) {
    GPULOG_PROBE_LOAD(p, &in[k]);
    GPULOG_PROBE_STORE(p, &tile[k]);
    tile[k] = in[k];
  }
  GPULOG_PROBE_BRANCH(p, t < 2);
  if (t < 2) tile[1024 + t] = in[1024 + t];
  GPULOG_PROBE_BARRIER(p);
  __syncthreads();
#pragma unroll
  for (int k = t; k < t + 1024; k += 256) {
    GPULOG_PROBE_LOAD(p, &tile[k + 1]);
    GPULOG_PROBE_STORE(p, &out[k]);
    out[k] = 0.25f * tile[k] + 0.5f * tile[k + 1] + 0.25f * tile[k + 2];
  }
}

extern "C" __global__ void plain(float *out, const float *in, gpulog_t) { smooth(out, in, nullptr); }

extern "C" __global__ void probed(float *out, const float *in, gpulog_t log) { smooth(out, in, GPULOG_SAMPLE(log)); }

// Blocks that are not sampled get a copy with no probes, and the cap keeps the plain kernel's occupancy.
extern "C" __global__ void __launch_bounds__(256, 8) split(float *out, const float *in, gpulog_t log) {
  GPULOG_PROBED(log, [=](gpulog_t p) { smooth(out, in, p); });
}
