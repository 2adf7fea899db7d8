// Kernels whose analyses are known by construction. With PROBES they have their author's probes,
// and without, their PTX goes through `gpu-exporter instrument`. Each takes 4 blocks of 64 threads.
#ifndef PROBES
#define GPULOG_DISABLE
#endif
#include <gpulog.h>

#define KERNEL(name) extern "C" __global__ void name(float *out, const float *in, int n, gpulog_t log)
#define BEGIN                                                 \
  const gpulog_t p = GPULOG_SAMPLE(log);                      \
  const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t; \
  GPULOG_PROBE_BLOCK(p, "top")

template <int Stride>
__device__ __forceinline__ void gather(float *out, const float *in, gpulog_t log) {
  BEGIN;
  GPULOG_PROBE_LOAD(p, &in[i * Stride]);
  GPULOG_PROBE_STORE(p, &out[i]);
  GPULOG_PROBE_FLOPS(p, 1);
  out[i] = in[i * Stride] + 1;
}
KERNEL(stride1) { gather<1>(out, in, log); }
KERNEL(stride2) { gather<2>(out, in, log); }
KERNEL(stride32) { gather<32>(out, in, log); }

template <int Stride>
__device__ __forceinline__ void banked(float *out, const float *in, gpulog_t log) {
  __shared__ float s[64 * Stride];
  BEGIN;
  GPULOG_PROBE_STORE(p, &s[t * Stride]);
  s[t * Stride] = in[i];
  GPULOG_PROBE_BARRIER(p);
  __syncthreads();
  GPULOG_PROBE_LOAD(p, &s[(63 - t) * Stride]);
  out[i] = s[(63 - t) * Stride];
}
KERNEL(banks1) { banked<1>(out, in, log); }
KERNEL(banks2) { banked<2>(out, in, log); }
KERNEL(banks32) { banked<32>(out, in, log); }

KERNEL(racy) {
  __shared__ volatile float s[64];
  BEGIN;
  GPULOG_PROBE_STORE(p, &s[t]);
  s[t] = in[i];
  GPULOG_PROBE_LOAD(p, &s[63 - t]);
  out[i] = s[63 - t] == 12345;
}

KERNEL(half_warp) {
  BEGIN;
  GPULOG_PROBE_BRANCH(p, t % 32 < 16);
  if (t % 32 < 16) {
    GPULOG_PROBE_BLOCK(p, "half");
    out[i] = in[i] * 3;
  }
}

KERNEL(arithmetic) {
  BEGIN;
  GPULOG_PROBE_LOAD(p, &in[i]);
  float x = in[i];
#pragma unroll
  for (int k = 0; k < 1000; k++) x = fmaf(x, 0.5f, 1);
  GPULOG_PROBE_FLOPS(p, 2000);
  GPULOG_PROBE_STORE(p, &out[i]);
  out[i] = x;
}

// n is 256, so the last thread reads one past the end of what was declared.
KERNEL(overrun) {
  BEGIN;
  GPULOG_PROBE_BOUNDS(p, "out", out, 4 * n);
  GPULOG_PROBE_BOUNDS(p, "in", in, 4 * n);
  GPULOG_PROBE_WATCH(p, "start of out", out, 8);
  GPULOG_PROBE_LOAD(p, &in[i + 1]);
  GPULOG_PROBE_STORE(p, &out[i]);
  out[i] = in[i + 1];
}
