// A program whose kernels use the device log.
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <gpulog.h>

#include "../../c/types.hpp"
#include "../../c/vectors.hpp"
#include "common.cuh"

__global__ void all_types(gpulog_t log) {
  log_types(log);
  GPULOG_INFO(log, "half %g %g %g", __float2half(1.5f), __float2bfloat16(-2.5f), __floats2half2_rn(0.25f, 65504));
  GPULOG_INFO(log, "vectors %g %d %u %lld", make_float4(1, 2, 3, 4), make_char3(-1, 2, 3), blockDim,
              make_longlong2(-5, 6));
}

static void types() { all_types<<<1, 1>>>(gpulog_open()); }

static void own() {
  types();
  CHECK(cudaDeviceSynchronize());
  check_own_log();
}

// Threads of divergent, partial warps log who they are.
__global__ void where(gpulog_t log) {
  if (threadIdx.x % 3 == 1) {
    GPULOG_INFO(log, "%u %u", blockIdx, threadIdx);
  } else if (threadIdx.y != 2) {
    GPULOG_WARN(log, "%u %u", blockIdx, threadIdx);
  }
}

enum Ending { WAIT, ILLEGAL, TRAP };

// Logs, and then faults, or runs until the host sets `released`.
__global__ void then(gpulog_t log, Ending ending, volatile int *released) {
  const int i = threadIdx.x;
  GPULOG_INFO(log, "residual %g at %d", 0.5 * i, i);
  __syncthreads();
  if (ending == ILLEGAL) *(volatile int *)8 = 0;
  if (ending == TRAP) __trap();
  for (int ms = 0; !*released && ms < 60000; ms++) spin_for(MILLISECOND);
}

static void end_with(Ending ending) {
  int *released;
  CHECK(cudaMallocHost(&released, sizeof *released));
  *released = 0;
  then<<<1, 256>>>(gpulog_open(), ending, released);
  if (ending != WAIT) EXPECT(cudaDeviceSynchronize() != cudaSuccess);

  pause_at("running");
  if (ending == WAIT) EXPECT(cudaStreamQuery(nullptr) == cudaErrorNotReady);
  *released = 1;
  cudaDeviceSynchronize();
}

// Each record can be checked on its own: `check` follows from `id`, and `id` from the thread. `written` counts the
// records outside the library. In one launch of four, the lanes of a warp go four ways.
__global__ void flood(gpulog_t log, unsigned launch, u64 *written) {
  const u64 id = (u64)launch << 32 | (blockIdx.x * blockDim.x + threadIdx.x);
  const u64 check = id * 0x9e3779b97f4a7c15ULL;
  const u64 copies[] = {check, check, check};
  const u64 way = launch % 4 ? 0 : check >> 62;
  switch (way) {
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

// Floods the log from four streams for the argument's seconds, and at least once. It prints the records written.
static void soak() {
  const gpulog_t log = gpulog_open();
  u64 *written = zeros<u64>(1);
  const cudaStream_t streams[] = {new_stream(), new_stream(), new_stream(), new_stream()};
  const double end = seconds() + argument();
  unsigned launch = 0;
  do {
    for (int i = 0; i < 20; i++) {
      const cudaStream_t stream = streams[i % 3 + launch % 2];
      flood<<<64, 173, 0, stream>>>(log, launch, written);
      launch++;
    }
    CHECK(cudaDeviceSynchronize());
  } while (seconds() < end);
  printf("%llu\n", fetch(written));
}

__global__ void chatter(gpulog_t log) { GPULOG_INFO(log, "chatter %d", (int)threadIdx.x); }
__global__ void siren(gpulog_t log) { GPULOG_ERROR(log, "alarm"); }

// Overfills the ring, and then logs 256 errors.
static void full() {
  chatter<<<4096, 256>>>(gpulog_open());
  siren<<<8, 32>>>(gpulog_open());
}

__device__ float value_of(int thread) {
  if (thread == 3) return NAN;
  if (thread == 4) return INFINITY;
  return 2;
}

// Uses each thing that can keep a call from giving a record, and each kind of number.
__global__ void gates(gpulog_t log, const float *big) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  GPULOG_DEBUG(log, "debug");
  GPULOG_EVERY_N(log, INFO, 100, "every");
  GPULOG_FIRST_N(log, WARN, 45, "first");
  GPULOG_ASSERT(log, i % 500 != 7, "i=%d", i);
  GPULOG_VALUE(log, "value", value_of(i));
  GPULOG_COUNTER(log, "counter", 3);
  if (i == 0) GPULOG_GAUGE(log, "gauge", -1.5);
  if (i < 5) GPULOG_INFO(log, "%g", gpulog::list(big, 1000));
  GPULOG_TIMER(log, "section");
  spin_for(200 * MICROSECOND);
}

// The first site splits each warp, and its parts rejoin somewhere in the sites that follow.
__global__ void rejoin(gpulog_t log) {
  GPULOG_EVERY_N(log, INFO, 20, "gate");
  GPULOG_VALUE(log, "a", 1.f);
  GPULOG_COUNTER(log, "b", 2);
  GPULOG_INFO(log, "c %d", 3);
}

static void rejoin_often() {
  for (int i = 0; i < 100; i++) rejoin<<<4, 250>>>(gpulog_open());
}

__device__ gpulog_t bound;

__global__ void by_symbol(int n) {
  GPULOG_DEBUG(bound, "debug %d", n);
  GPULOG_INFO(bound, "info %d", n);
}

static void log_by_symbol(int n) {
  by_symbol<<<1, 1>>>(n);
  CHECK(cudaDeviceSynchronize());
}

static CUcontext new_context() {
  CUcontext context;
#if CUDA_VERSION >= 13000
  CHECK(cuCtxCreate(&context, nullptr, 0, 0));
#else
  CHECK(cuCtxCreate(&context, 0, 0));
#endif
  return context;
}

// Logs from two primary contexts in turn, and then from one of its own.
static void contexts() {
  for (int n = 0; n < 2; n++) {
    CHECK(GPULOG_BIND(bound));
    log_by_symbol(n);
    CHECK(cudaDeviceReset());
  }

  const CUcontext own_context = new_context();
  CHECK(GPULOG_BIND(bound));
  log_by_symbol(2);
  CHECK(cuCtxDestroy(own_context));

  gpulog_set_level(GPULOG_LEVEL_ERROR);  // it must not touch the contexts that have gone
}

// Logs before and after the test changes the level.
static void level() {
  CHECK(GPULOG_BIND(bound));
  for (int n = 0; n < 2; n++) {
    log_by_symbol(n);
    pause_at("waiting");
  }
}

extern "C" __global__ void checked(gpulog_t log, int launch) {
  GPULOG_ASSERT(log, launch != 3210, "launch=%d", launch);
}

// One launch of many fails. Each has its number as its bytes of shared memory, by which the test knows its span.
static void one_error() {
  for (int launch = 0; launch < 5000; launch++) checked<<<1, 1, launch>>>(gpulog_open(), launch);
}

// One replay fails. It also takes longer, by which the test knows its span.
extern "C" __global__ void replayed(gpulog_t log, int *replay) {
  constexpr int failing = 3000;
  ++*replay;
  spin_for(*replay == failing ? 1500 * MICROSECOND : 500 * MICROSECOND);
  GPULOG_ASSERT(log, *replay != failing, "replay=%d", *replay);
}

static void graph() {
  const cudaStream_t stream = new_stream();
  int *replay = zeros<int>(1);
  const cudaGraphExec_t three_kernels = capture(stream, [&] {
    enqueue_tiny(1, stream);
    replayed<<<1, 1, 0, stream>>>(gpulog_open(), replay);  // opening the log must not break the capture
    spin<<<1, 1, 0, stream>>>(200 * MICROSECOND);
  });
  for (int i = 0; i < 4500; i++) {
    CHECK(cudaGraphLaunch(three_kernels, stream));
    CHECK(cudaStreamSynchronize(stream));
  }
}

__global__ void store(TestVector *frame) {
  gpulog_store(frame->ring, VECTOR_RING_WORDS, frame->pos, frame->kind, frame->body, frame->words);
}

static void vectors() {
  TestVector *frame;
  CHECK(cudaMallocHost(&frame, sizeof *frame));
  while (read_vector(*frame)) {
    store<<<1, 1>>>(frame);
    CHECK(cudaDeviceSynchronize());
    print_seal(*frame);
  }
}

int main(int argc, char **argv) {
  const Scenarios scenarios = {
      {"types", types},
      {"own", own},
      {"where", [] { where<<<dim3(2, 3, 2), dim3(7, 5, 3)>>>(gpulog_open()); }},
      {"wait", [] { end_with(WAIT); }},
      {"illegal", [] { end_with(ILLEGAL); }},
      {"trap", [] { end_with(TRAP); }},
      {"soak", soak},
      {"full", full},
      {"gates", [] { gates<<<4, 250>>>(gpulog_open(), zeros<float>(1000)); }},
      {"rejoin", rejoin_often},
      {"contexts", contexts},
      {"level", level},
      {"one-error", one_error},
      {"graph", graph},
      {"vectors", vectors},
  };
  flush_each_line();
  run_scenario(argc, argv, scenarios);
  cudaDeviceSynchronize();
}
