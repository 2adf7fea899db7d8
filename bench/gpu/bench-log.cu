// The device log beside printf. Results go to standard error, and printf's own output to /dev/null.
#include <gpulog.h>

#include "timing.cuh"

constexpr int BLOCK_THREADS = 256;
constexpr int BURST_RECORDS = 1 << 20;
constexpr int BURST_BLOCKS = BURST_RECORDS / BLOCK_THREADS;

__global__ void with_log(gpulog_t log, float x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  GPULOG_INFO(log, "%g %d %g", x * i, i, x + i);
}

__global__ void with_printf(float x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  printf("%g %d %g\n", x * i, i, x + i);
}

// Returns millions of lines a second. The time includes the synchronisation and the formatting, since only they deliver
// printf's output.
static double printf_rate() {
  CHECK(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 256 * MIB));
  return median_of(2, [] {
    const double elapsed = wall_seconds([] { with_printf<<<BURST_BLOCKS, BLOCK_THREADS>>>(0.5f); });
    return BURST_RECORDS / elapsed / 1e6;
  });
}

// One kernel logs as fast as it can. Its time is the kernel's own, without the reader's.
static void burst() {
  const double theirs = printf_rate();
  const gpulog_t log = gpulog_open();
  const auto launch = [&] { with_log<<<BURST_BLOCKS, BLOCK_THREADS>>>(log, 0.5f); };
  const double microseconds = median_of(9, [&] { return device_microseconds(launch); });
  const double ours = BURST_RECORDS / microseconds;
  fprintf(stderr, "burst: %.0f M records/s; printf %.2f M/s; %.0fx\n", ours, theirs, ours / theirs);
}

// Logs for 10 s, held to the argument's multiple of printf's rate. The result is whether the reader keeps up.
static void paced() {
  constexpr int blocks = 128;
  const double theirs = printf_rate();
  const double records_a_second = argument() * theirs * 1e6;
  const gpulog_t log = gpulog_open();

  const double start = seconds();
  double written = 0;
  for (double now = start; now < start + 10; now = seconds()) {
    const bool is_ahead = written > records_a_second * (now - start);
    if (is_ahead) continue;
    with_log<<<blocks, BLOCK_THREADS>>>(log, 0.5f);
    written += blocks * BLOCK_THREADS;
  }
  CHECK(cudaDeviceSynchronize());

  const double ours = written / (seconds() - start) / 1e6;
  fprintf(stderr, "paced: %.0f records at %.0f M/s; printf %.2f M/s; %.0fx\n", written, ours, theirs, ours / theirs);
}

// Whether a kernel has no site, one below the log's level, or one that logs.
enum Site { NONE, OFF, ON };

template <Site S>
__global__ void stream(gpulog_t log, float4 *y, const float4 *x, int every) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 v = x[i];
  y[i] = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w);
  if (S == OFF) GPULOG_DEBUG(log, "%g %d %g", v.x, i, v.y);
  if (S == ON && i % every == 0) GPULOG_INFO(log, "%g %d %g", v.x, i, v.y);
}

template <Site S>
static int registers() {
  cudaFuncAttributes attributes;
  CHECK(cudaFuncGetAttributes(&attributes, stream<S>));
  return attributes.numRegs;
}

// What a site costs a kernel that is bound by memory.
static void streaming() {
  constexpr int elements = 12 << 20;
  constexpr int records = 1024;
  float4 *x = zeros<float4>(elements);
  float4 *y = zeros<float4>(elements);
  const gpulog_t log = gpulog_open();
  const auto time_of = [&](auto kernel) -> Measure {
    const auto launch = [=] { kernel<<<elements / BLOCK_THREADS, BLOCK_THREADS>>>(log, y, x, elements / records); };
    return [=] { return device_microseconds(launch); };
  };

  const auto us = interleaved(201, {time_of(stream<NONE>), time_of(stream<OFF>), time_of(stream<ON>)});
  fprintf(stderr, "streaming: %.1f us; a site that is off %+.2f%%; 1,024 records %+.2f%%; registers %d, %d, %d\n",
          us[NONE], percent_more(us[OFF], us[NONE]), percent_more(us[ON], us[NONE]), registers<NONE>(),
          registers<OFF>(), registers<ON>());
}

template <bool Printf>
__global__ void alone(gpulog_t log, long long *cycles) {
  constexpr int records = 64;
  const long long start = clock64();
  for (int i = 0; i < records; i++) {
    if (Printf) printf("%g %d %g\n", 0.5f * i, i, 1.5f + i);
    if (!Printf) GPULOG_INFO(log, "%g %d %g", 0.5f * i, i, 1.5f + i);
  }
  *cycles = (clock64() - start) / records;
}

// The cycles that one thread spends on a record.
static void single() {
  long long *result = zeros<long long>(1);
  const auto cycles_of = [&](auto kernel) -> Measure {
    return [=] {
      kernel<<<1, 1>>>(gpulog_open(), result);
      return (double)fetch(result);
    };
  };

  const auto cycles = interleaved(21, {cycles_of(alone<false>), cycles_of(alone<true>)});
  const double ours = cycles[0];
  const double theirs = cycles[1];
  fprintf(stderr, "one thread: %.0f cycles; printf %.0f; %.0fx\n", ours, theirs, theirs / ours);
}

int main(int argc, char **argv) {
  EXPECT(freopen("/dev/null", "w", stdout));
  run_scenario(argc, argv, {{"burst", burst}, {"paced", paced}, {"streaming", streaming}, {"single", single}});
}
