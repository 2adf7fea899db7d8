// The device log beside printf. Results go to standard error, and printf's own output to /dev/null.
#include <gpulog.h>

#include "timing.cuh"

constexpr int MI = 1 << 20;

__global__ void with_log(gpulog_t log, float x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  GPULOG_INFO(log, "%g %d %g", x * i, i, x + i);
}

__global__ void with_printf(float x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  printf("%g %d %g\n", x * i, i, x + i);
}

// printf's time includes the synchronisation, since only that delivers its output.
static double printf_rate() {
  CHECK(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 256 * MI));
  return interleaved(2, {[] {
                       const double start = seconds();
                       with_printf<<<MI / 256, 256>>>(0.5f);
                       CHECK(cudaDeviceSynchronize());
                       return MI / (seconds() - start) / 1e6;
                     }})[0];
}

static void burst() {
  const double theirs = printf_rate();
  const gpulog_t log = gpulog_open();
  const double ours =
      MI / interleaved(9, {[&] { return on_device([&] { with_log<<<MI / 256, 256>>>(log, 0.5f); }); }})[0];
  fprintf(stderr, "burst: %.0f M records/s; printf %.2f M/s; %.0fx\n", ours, theirs, ours / theirs);
}

static void paced() {
  const double theirs = printf_rate(), rate = argument(0) * theirs * 1e6;
  const gpulog_t log = gpulog_open();
  const double start = seconds();
  double written = 0;
  for (double now = start; now < start + 10; now = seconds()) {
    if (written > rate * (now - start)) continue;
    with_log<<<128, 256>>>(log, 0.5f);
    written += 128 * 256;
  }
  CHECK(cudaDeviceSynchronize());
  const double ours = written / (seconds() - start) / 1e6;
  fprintf(stderr, "paced: %.0f records at %.0f M/s; printf %.2f M/s; %.0fx\n", written, ours, theirs, ours / theirs);
}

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
  cudaFuncAttributes a;
  CHECK(cudaFuncGetAttributes(&a, stream<S>));
  return a.numRegs;
}

static void streaming() {
  const int n = 12 * MI;
  float4 *x = zeros<float4>(n), *y = zeros<float4>(n);
  const gpulog_t log = gpulog_open();
  auto timed = [&](auto kernel) {
    return [=] { return on_device([=] { kernel<<<n / 256, 256>>>(log, y, x, n / 1024); }); };
  };
  const auto us = interleaved(201, {timed(stream<NONE>), timed(stream<OFF>), timed(stream<ON>)});
  fprintf(stderr, "streaming: %.1f us; a site that is off %+.2f%%; 1,024 records %+.2f%%; registers %d, %d, %d\n",
          us[0], 100 * (us[1] / us[0] - 1), 100 * (us[2] / us[0] - 1), registers<NONE>(), registers<OFF>(),
          registers<ON>());
}

template <bool Printf>
__global__ void alone(gpulog_t log, long long *cycles) {
  const long long start = clock64();
  for (int i = 0; i < 64; i++) {
    if (Printf) printf("%g %d %g\n", 0.5f * i, i, 1.5f + i);
    if (!Printf) GPULOG_INFO(log, "%g %d %g", 0.5f * i, i, 1.5f + i);
  }
  *cycles = (clock64() - start) / 64;
}

static void single() {
  long long *cycles = zeros<long long>(1);
  auto timed = [&](auto kernel) {
    return [=] { return kernel<<<1, 1>>>(gpulog_open(), cycles), (double)fetch(cycles); };
  };
  const auto c = interleaved(21, {timed(alone<false>), timed(alone<true>)});
  fprintf(stderr, "one thread: %.0f cycles; printf %.0f; %.0fx\n", c[0], c[1], c[1] / c[0]);
}

int main(int argc, char **argv) {
  EXPECT(freopen("/dev/null", "w", stdout));
  EXPECT(argc > 1);
  arguments = argv + 2;
  std::map<std::string, void (*)()>{{"burst", burst}, {"paced", paced}, {"streaming", streaming}, {"single", single}}
      .at(argv[1])();
}
