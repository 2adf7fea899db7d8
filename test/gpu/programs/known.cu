// Kernels whose analyses are known by construction. With PROBES they have their author's probes, and without, their PTX
// goes through `gpu-exporter instrument`. launch.cu gives each 4 blocks of 64 threads.
#ifndef PROBES
#define GPULOG_DISABLE
#endif
#include <gpulog.h>

constexpr int BLOCK_THREADS = 64;
constexpr int LAST_THREAD = BLOCK_THREADS - 1;

#define KERNEL(name) extern "C" __global__ void name(float *out, const float *in, int n, gpulog_t log)

// Declares `probes`, and the thread's index in its block and in the grid. It is a macro so that each kernel has sites
// of its own.
#define BEGIN                                     \
  const gpulog_t probes = GPULOG_SAMPLE(log);     \
  const int thread = threadIdx.x;                 \
  const int i = blockIdx.x * blockDim.x + thread; \
  GPULOG_PROBE_BLOCK(probes, "top")

// The longer the stride, the more sectors a warp's loads touch.
template <int Stride>
__device__ __forceinline__ void gather(float *out, const float *in, gpulog_t log) {
  BEGIN;
  GPULOG_PROBE_LOAD(probes, &in[i * Stride]);
  GPULOG_PROBE_STORE(probes, &out[i]);
  GPULOG_PROBE_FLOPS(probes, 1);
  out[i] = in[i * Stride] + 1;
}
KERNEL(stride1) { gather<1>(out, in, log); }
KERNEL(stride2) { gather<2>(out, in, log); }
KERNEL(stride32) { gather<32>(out, in, log); }

// Reverses a block's values through shared memory. Stride lanes of a warp meet in each bank.
template <int Stride>
__device__ __forceinline__ void banked(float *out, const float *in, gpulog_t log) {
  __shared__ float s[BLOCK_THREADS * Stride];
  BEGIN;
  GPULOG_PROBE_STORE(probes, &s[thread * Stride]);
  s[thread * Stride] = in[i];
  GPULOG_PROBE_BARRIER(probes);
  __syncthreads();
  GPULOG_PROBE_LOAD(probes, &s[(LAST_THREAD - thread) * Stride]);
  out[i] = s[(LAST_THREAD - thread) * Stride];
}
KERNEL(banks1) { banked<1>(out, in, log); }
KERNEL(banks2) { banked<2>(out, in, log); }
KERNEL(banks32) { banked<32>(out, in, log); }

// Reads the other warp's values with no barrier. The output is 0 whoever wins.
KERNEL(racy) {
  __shared__ volatile float s[BLOCK_THREADS];
  BEGIN;
  GPULOG_PROBE_STORE(probes, &s[thread]);
  s[thread] = in[i];
  GPULOG_PROBE_LOAD(probes, &s[LAST_THREAD - thread]);
  out[i] = s[LAST_THREAD - thread] == 12345;
}

KERNEL(half_warp) {
  BEGIN;
  GPULOG_PROBE_BRANCH(probes, thread % 32 < 16);
  if (thread % 32 < 16) {
    GPULOG_PROBE_BLOCK(probes, "half");
    out[i] = in[i] * 3;
  }
}

KERNEL(arithmetic) {
  BEGIN;
  GPULOG_PROBE_LOAD(probes, &in[i]);
  float x = in[i];
#pragma unroll
  for (int k = 0; k < 1000; k++) x = fmaf(x, 0.5f, 1);
  GPULOG_PROBE_FLOPS(probes, 2000);
  GPULOG_PROBE_STORE(probes, &out[i]);
  out[i] = x;
}

// n is 256, so the last thread reads one past the end of what was declared.
KERNEL(overrun) {
  BEGIN;
  GPULOG_PROBE_BOUNDS(probes, "out", out, 4 * n);
  GPULOG_PROBE_BOUNDS(probes, "in", in, 4 * n);
  GPULOG_PROBE_WATCH(probes, "start of out", out, 8);
  GPULOG_PROBE_LOAD(probes, &in[i + 1]);
  GPULOG_PROBE_STORE(probes, &out[i]);
  out[i] = in[i + 1];
}
