#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <gpulog.h>

#include <vector>

#include "../../c/types.hpp"
#include "common.cuh"

__global__ void all_types(gpulog_t log) {
  log_types(log);
  GPULOG_INFO(log, "half %g %g %g", __float2half(1.5f), __float2bfloat16(-2.5f), __floats2half2_rn(0.25f, 65504));
  GPULOG_INFO(log, "vectors %g %d %u %lld", make_float4(1, 2, 3, 4), make_char3(-1, 2, 3), blockDim,
              make_longlong2(-5, 6));
}

__global__ void where(gpulog_t log) {
  if (threadIdx.x % 3 == 1) {
    GPULOG_INFO(log, "%u %u", blockIdx, threadIdx);
  } else if (threadIdx.y != 2) {
    GPULOG_WARN(log, "%u %u", blockIdx, threadIdx);
  }
}

enum Ending { WAIT, ILLEGAL, TRAP };

__global__ void then(gpulog_t log, Ending ending, volatile int *flag) {
  const int i = threadIdx.x;
  GPULOG_INFO(log, "residual %g at %d", 0.5 * i, i);
  __syncthreads();
  if (ending == ILLEGAL) *(volatile int *)8 = 0;
  if (ending == TRAP) __trap();
  for (int ms = 0; !*flag && ms < 60000; ms++) spin_for(1000000);
}

static void end_with(Ending ending) {
  int *flag;
  CHECK(cudaMallocHost(&flag, sizeof *flag));
  *flag = 0;
  then<<<1, 256>>>(gpulog_open(), ending, flag);
  if (ending != WAIT) EXPECT(cudaDeviceSynchronize() != cudaSuccess);
  pause_at("running");
  if (ending == WAIT) EXPECT(cudaStreamQuery(nullptr) == cudaErrorNotReady);
  *flag = 1;
  cudaDeviceSynchronize();
}

// Each record can be checked on its own, and `written` is counted outside the library.
__global__ void flood(gpulog_t log, unsigned launch, u64 *written) {
  const u64 id = (u64)launch << 32 | (blockIdx.x * blockDim.x + threadIdx.x), check = id * 0x9e3779b97f4a7c15ULL;
  const u64 copies[] = {check, check, check};
  switch (launch % 4 ? 0 : check >> 62) {
    case 0:
      GPULOG_INFO(log, "%llu %llu", id, check);
      break;
    case 1:
      GPULOG_WARN(log, "%llu %llu %llu", id, check, gpulog::list(copies, id % 4));
      break;
    case 2:
      GPULOG_ERROR(log, "%llu %llu", id, check);
      break;
    default:
      return;
  }
  atomicAdd(written, 1);
}

static void soak() {
  const gpulog_t log = gpulog_open();
  u64 *written = zeros<u64>(1);
  const cudaStream_t streams[] = {new_stream(), new_stream(), new_stream(), new_stream()};
  unsigned launch = 0;
  for (const double end = seconds() + argument(0); seconds() < end || !launch;) {
    for (int i = 0; i < 20; i++) flood<<<64, 173, 0, streams[i % 3 + launch % 2]>>>(log, launch++, written);
    CHECK(cudaDeviceSynchronize());
  }
  printf("%llu\n", fetch(written));
}

__global__ void chatter(gpulog_t log) { GPULOG_INFO(log, "chatter %d", (int)threadIdx.x); }
__global__ void siren(gpulog_t log) { GPULOG_ERROR(log, "alarm"); }

__global__ void gates(gpulog_t log, const float *big) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  GPULOG_DEBUG(log, "debug");
  GPULOG_EVERY_N(log, INFO, 100, "every");
  GPULOG_FIRST_N(log, WARN, 45, "first");
  GPULOG_ASSERT(log, i % 500 != 7, "i=%d", i);
  GPULOG_VALUE(log, "value", i == 3 ? NAN : i == 4 ? INFINITY : 2.f);
  GPULOG_COUNTER(log, "counter", 3);
  if (i == 0) GPULOG_GAUGE(log, "gauge", -1.5);
  if (i < 5) GPULOG_INFO(log, "%g", gpulog::list(big, 1000));
  GPULOG_TIMER(log, "section");
  spin_for(200000);
}

// A gate splits each warp, and its parts rejoin somewhere in the sites that follow.
__global__ void rejoin(gpulog_t log) {
  GPULOG_EVERY_N(log, INFO, 20, "gate");
  GPULOG_VALUE(log, "a", 1.f);
  GPULOG_COUNTER(log, "b", 2);
  GPULOG_INFO(log, "c %d", 3);
}

__device__ gpulog_t bound;
__global__ void by_symbol(int n) {
  GPULOG_DEBUG(bound, "debug %d", n);
  GPULOG_INFO(bound, "info %d", n);
}

static void contexts() {
  for (int n = 0; n < 2; n++) {
    CHECK(GPULOG_BIND(bound));
    by_symbol<<<1, 1>>>(n);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaDeviceReset());
  }
  CUcontext other;
#if CUDA_VERSION >= 13000
  CHECK(cuCtxCreate(&other, nullptr, 0, 0));
#else
  CHECK(cuCtxCreate(&other, 0, 0));
#endif
  CHECK(GPULOG_BIND(bound));
  by_symbol<<<1, 1>>>(2);
  CHECK(cudaDeviceSynchronize());
  CHECK(cuCtxDestroy(other));
  gpulog_set_level(GPULOG_LEVEL_ERROR);  // it must not touch the contexts that have gone
}

static void level() {
  CHECK(GPULOG_BIND(bound));
  for (int n = 0; n < 2; n++) {
    by_symbol<<<1, 1>>>(n);
    CHECK(cudaDeviceSynchronize());
    pause_at("waiting");
  }
}

// A launch's shared memory is its number, so that its span can be told.
extern "C" __global__ void checked(gpulog_t log, int launch) {
  GPULOG_ASSERT(log, launch != 3210, "launch=%d", launch);
}

// One replay fails, and takes longer, so that its span can be told.
extern "C" __global__ void replayed(gpulog_t log, int *replay) {
  spin_for(++*replay == 3000 ? 1500000 : 500000);
  GPULOG_ASSERT(log, *replay != 3000, "replay=%d", *replay);
}

static void graph() {
  const cudaStream_t s = new_stream();
  int *replay = zeros<int>(1);
  const cudaGraphExec_t g = capture(s, [&] {
    tiny<<<1, 1, 0, s>>>();
    replayed<<<1, 1, 0, s>>>(gpulog_open(), replay);  // opening the log must not break the capture
    spin<<<1, 1, 0, s>>>(200000);
  });
  for (int i = 0; i < 4500; i++) {
    CHECK(cudaGraphLaunch(g, s));
    CHECK(cudaStreamSynchronize(s));
  }
}

static void own() {
  all_types<<<1, 1>>>(gpulog_open());
  CHECK(cudaDeviceSynchronize());
  check_own_log();
}

__global__ void store(u64 *ring, u64 pos, unsigned kind, const u64 *body, u64 n) {
  gpulog_store(ring, 16, pos, kind, body, n);
}

// Reads "pos kind n body..." in hex, and writes the ring of 16 words that holds the frame.
static void vectors() {
  u64 *memory, pos, n;
  CHECK(cudaMallocHost(&memory, 32 * 8));
  for (unsigned kind; scanf("%llx %x %llx", &pos, &kind, &n) == 3; puts("")) {
    memset(memory, 0, 32 * 8);
    for (u64 i = 0; i < n; i++) EXPECT(scanf("%llx", &memory[16 + i]) == 1);
    store<<<1, 1>>>(memory, pos, kind, memory + 16, n);
    CHECK(cudaDeviceSynchronize());
    for (u64 i = 0; i < 2; i++) printf(i ? " %016llx" : "%016llx", memory[(pos + i) % 16]);
  }
}

int main(int argc, char **argv) {
  run(argc, argv,
      {
          {"types", [] { all_types<<<1, 1>>>(gpulog_open()); }},
          {"where", [] { where<<<dim3(2, 3, 2), dim3(7, 5, 3)>>>(gpulog_open()); }},
          {"wait", [] { end_with(WAIT); }},
          {"illegal", [] { end_with(ILLEGAL); }},
          {"trap", [] { end_with(TRAP); }},
          {"soak", soak},
          {"full", [] { chatter<<<4096, 256>>>(gpulog_open()), siren<<<8, 32>>>(gpulog_open()); }},
          {"gates", [] { gates<<<4, 250>>>(gpulog_open(), zeros<float>(1000)); }},
          {"rejoin",
           [] {
             for (int i = 0; i < 100; i++) rejoin<<<4, 250>>>(gpulog_open());
           }},
          {"contexts", contexts},
          {"level", level},
          {"graph", graph},
          {"own", own},
          {"vectors", vectors},
          {"one-error",
           [] {
             for (int i = 0; i < 5000; i++) checked<<<1, 1, i>>>(gpulog_open(), i);
           }},
      });
  cudaDeviceSynchronize();
}
