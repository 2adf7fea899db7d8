// Meters beside what a program would do without them.
#include <gpulog.h>

#include "timing.cuh"

template <class F>
static std::function<double()> nanoseconds(int n, F f) {
  return [=] {
    CHECK(cudaDeviceSynchronize());
    usleep(20000);  // for the exporter and the collector to catch up
    const double start = seconds();
    for (int i = 0; i < n; i++) f();
    return (seconds() - start) * 1e9 / n;
  };
}

int main() {
  const cudaStream_t s = new_stream();
  cudaEvent_t events[1000];
  for (auto &e : events) CHECK(cudaEventCreate(&e));
  gpulog::Meter host("host"), device("device", GPULOG_DEVICE_TIME);
  int next = 0;
  const auto ns = interleaved(31, {nanoseconds(20000, [&] { gpulog::Scope scope(host); }),
                                   nanoseconds(500, [&] { gpulog::Scope scope(device, s); }),
                                   nanoseconds(500,
                                               [&] {
                                                 cudaEventRecord(events[next++ % 1000], s);
                                                 cudaEventRecord(events[next++ % 1000], s);
                                               }),
                                   nanoseconds(20000, [] { seconds(), seconds(); })});
  printf("host meter: %.0f ns; two clock readings %.0f ns; GPU meter: %.0f ns; two event records %.0f ns; %.2fx\n",
         ns[0], ns[3], ns[1], ns[2], ns[1] / ns[2]);
}
