#include <gpulog.h>

#include <atomic>
#include <thread>

#include "common.cuh"

extern "C" __global__ void burn(float *out) {
  float x = threadIdx.x, y = 1;
  for (int i = 0; i < 200000; i++) x = x * 0.999f + y, y = y * 0.998f + x * 1e-3f;
  out[threadIdx.x] = x + y;
}

static void timed() {
  const cudaStream_t s = new_stream();
  gpulog::Meter request("request"), kernel("kernel", GPULOG_DEVICE_TIME);
  spin<<<1, 1, 0, s>>>(1);
  request.parent("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01");
  {
    gpulog::Scope outer(request);
    request.attribute("user", "a\nb");
    for (int step = 0; step < 5; step++) {
      kernel.step(step);
      gpulog::Scope inner(kernel, s);
      spin<<<1, 1, 0, s>>>(10000000);
    }
  }
  printf("%g %g\n", request.read(), kernel.read(GPULOG_DEVICE_TIME));
}

static void energy() {
  float *out = zeros<float>(256);
  gpulog::Meter meter("load", GPULOG_GPU_ENERGY);
  auto load = [&](double duration) {
    for (const double end = seconds() + duration; seconds() < end; cudaDeviceSynchronize()) burn<<<1056, 256>>>(out);
  };
  meter.start();
  load(0.05);
  meter.stop();
  try {
    meter.read(GPULOG_GPU_ENERGY);
    EXPECT(false);
  } catch (const gpulog::Error &e) {
    EXPECT(e.status == GPULOG_TOO_SHORT);
  }
  load(1.5);
  meter.start();
  load(5);
  meter.stop();
  printf("%g\n", meter.read(GPULOG_GPU_ENERGY));
  load(1);
}

// Readings finish in the background while another thread captures graphs in the strictest mode.
static void captured() {
  std::atomic<bool> done{false};
  gpulog_meter *meter;
  const cudaStream_t a = new_stream(), b = new_stream();
  tiny<<<1, 1, 0, a>>>();
  spin<<<1, 1, 0, a>>>(1);
  std::thread other([&] {
    while (!done) capture(b, [&] { tiny<<<1, 1, 0, b>>>(), usleep(50000); });
  });
  CHECK(gpulog_meter_create(&meter, "beside", GPULOG_DEVICE_TIME));
  double value;
  for (int i = 0; i < 500; i++, usleep(1000)) {
    CHECK(gpulog_meter_start(meter, a));
    spin<<<1, 1, 0, a>>>(10000);
    CHECK(gpulog_meter_stop(meter));
    if (i % 100 == 0) CHECK(gpulog_meter_read(meter, GPULOG_DEVICE_TIME, &value));
  }
  done = true;
  other.join();
  capture(a, [&] {
    CHECK(gpulog_meter_start(meter, a));
    tiny<<<1, 1, 0, a>>>();
    CHECK(gpulog_meter_stop(meter));
  });
  EXPECT(gpulog_meter_read(meter, GPULOG_DEVICE_TIME, &value) == GPULOG_NOT_MEASURED);
}

static void destroyed() {
  gpulog_meter *meter;
  double value;
  CHECK(gpulog_meter_create(&meter, "misuse", GPULOG_DEVICE_TIME));
  EXPECT(gpulog_meter_stop(meter) == GPULOG_MISUSE);
  const cudaStream_t s = new_stream();
  CHECK(gpulog_meter_start(meter, s));
  CHECK(cudaStreamSynchronize(s));
  CHECK(cudaStreamDestroy(s));
  puts("stop");
  EXPECT(gpulog_meter_stop(meter) == GPULOG_CUDA_FAILED);
  EXPECT(gpulog_meter_read(meter, GPULOG_DEVICE_TIME, &value) == GPULOG_CUDA_FAILED);
  puts("start");
  EXPECT(gpulog_meter_start(meter, s) == GPULOG_CUDA_FAILED);
  CHECK(gpulog_meter_start(meter, nullptr));
  CHECK(gpulog_meter_stop(meter));
  puts("reset");
  CHECK(cudaDeviceReset());
  usleep(300000);
  CHECK(gpulog_meter_start(meter, nullptr));
  CHECK(gpulog_meter_stop(meter));
  CHECK(gpulog_meter_read(meter, GPULOG_DEVICE_TIME, &value));
  CHECK(cudaGetLastError());
}

int main(int argc, char **argv) {
  return run(argc, argv, {{"timed", timed}, {"energy", energy}, {"captured", captured}, {"destroyed", destroyed}});
}
