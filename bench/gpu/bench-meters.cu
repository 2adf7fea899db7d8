// Meters beside what a program would do without them.
#include <gpulog.h>

#include "timing.cuh"

constexpr int HOST_CALLS = 20000;
constexpr int DEVICE_CALLS = 500;
constexpr int EVENTS = 2 * DEVICE_CALLS;

// Measures the mean nanoseconds of some calls of a function.
template <class Function>
static Measure nanoseconds(int calls, Function function) {
  return [=] {
    CHECK(cudaDeviceSynchronize());
    usleep(20000);  // for the exporter and the library's thread to catch up
    const double start = seconds();
    for (int i = 0; i < calls; i++) function();
    return (seconds() - start) * 1e9 / calls;
  };
}

int main() {
  const cudaStream_t stream = new_stream();
  cudaEvent_t events[EVENTS];
  for (auto &event : events) event = new_event();
  int next_event = 0;
  gpulog::Meter host("host");
  gpulog::Meter device("device", GPULOG_DEVICE_TIME);

  const Measure host_meter = nanoseconds(HOST_CALLS, [&] { gpulog::Scope scope(host); });
  const Measure device_meter = nanoseconds(DEVICE_CALLS, [&] { gpulog::Scope scope(device, stream); });
  const Measure two_events = nanoseconds(DEVICE_CALLS, [&] {
    cudaEventRecord(events[next_event], stream);
    cudaEventRecord(events[next_event + 1], stream);
    next_event = (next_event + 2) % EVENTS;
  });
  const Measure two_clocks = nanoseconds(HOST_CALLS, [] {
    seconds();
    seconds();
  });

  enum { HOST_METER, DEVICE_METER, TWO_EVENTS, TWO_CLOCKS };
  const auto ns = interleaved(31, {host_meter, device_meter, two_events, two_clocks});
  printf("host meter: %.0f ns; two clock readings %.0f ns; GPU meter: %.0f ns; two event records %.0f ns; %.2fx\n",
         ns[HOST_METER], ns[TWO_CLOCKS], ns[DEVICE_METER], ns[TWO_EVENTS], ns[DEVICE_METER] / ns[TWO_EVENTS]);
}
