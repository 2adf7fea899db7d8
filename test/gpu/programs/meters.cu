// A program that takes readings with meters.
#include <gpulog.h>

#include <atomic>
#include <thread>

#include "common.cuh"

// Draws power.
extern "C" __global__ void burn(float *out) {
  float x = threadIdx.x;
  float y = 1;
  for (int i = 0; i < 200000; i++) {
    x = x * 0.999f + y;
    y = y * 0.998f + x * 1e-3f;
  }
  out[threadIdx.x] = x + y;
}

// Takes five readings of a 10 ms kernel inside a caller's trace. It prints the seconds of the whole and of the last.
static void timed() {
  const cudaStream_t stream = new_stream();
  gpulog::Meter request("request");
  gpulog::Meter kernel("kernel", GPULOG_DEVICE_TIME);
  spin<<<1, 1, 0, stream>>>(1);  // loads the kernel
  request.parent("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01");
  {
    gpulog::Scope request_scope(request);
    request.attribute("user", "a\nb");
    for (int step = 0; step < 5; step++) {
      kernel.step(step);
      gpulog::Scope kernel_scope(kernel, stream);
      spin<<<1, 1, 0, stream>>>(10 * MILLISECOND);
    }
  }
  printf("%g %g\n", request.read(), kernel.read(GPULOG_DEVICE_TIME));
}

static void burn_for(double duration, float *out) {
  const double end = seconds() + duration;
  while (seconds() < end) {
    burn<<<1056, 256>>>(out);
    cudaDeviceSynchronize();
  }
}

// Takes a reading that is too short for the energy counter, and then prints the joules of 5 s of steady load.
static void energy() {
  float *out = zeros<float>(256);
  gpulog::Meter meter("load", GPULOG_GPU_ENERGY);
  meter.start();
  burn_for(0.05, out);
  meter.stop();
  try {
    meter.read(GPULOG_GPU_ENERGY);
    EXPECT(false);
  } catch (const gpulog::Error &error) {
    EXPECT(error.status == GPULOG_TOO_SHORT);
  }

  burn_for(1.5, out);  // until the power is steady
  meter.start();
  burn_for(5, out);
  meter.stop();
  printf("%g\n", meter.read(GPULOG_GPU_ENERGY));
  burn_for(1, out);
}

static void keep_capturing(cudaStream_t stream, const std::atomic<bool> &done) {
  while (!done) {
    capture(stream, [&] {
      enqueue_tiny(1, stream);
      usleep(50000);
    });
  }
}

// Readings finish in the background while another thread captures graphs. A last one is itself inside a capture.
static void captured() {
  const cudaStream_t stream = new_stream();
  const cudaStream_t other_stream = new_stream();
  enqueue_tiny(1, stream);  // loads both kernels before any capture
  spin<<<1, 1, 0, stream>>>(1);
  std::atomic<bool> done{false};
  std::thread other([&] { keep_capturing(other_stream, done); });

  gpulog_meter *meter;
  double value;
  CHECK(gpulog_meter_create(&meter, "beside", GPULOG_DEVICE_TIME));
  for (int i = 0; i < 500; i++) {
    CHECK(gpulog_meter_start(meter, stream));
    spin<<<1, 1, 0, stream>>>(10 * MICROSECOND);
    CHECK(gpulog_meter_stop(meter));
    if (i % 100 == 0) CHECK(gpulog_meter_read(meter, GPULOG_DEVICE_TIME, &value));
    usleep(1000);
  }
  done = true;
  other.join();

  capture(stream, [&] {
    CHECK(gpulog_meter_start(meter, stream));
    enqueue_tiny(1, stream);
    CHECK(gpulog_meter_stop(meter));
  });
  EXPECT(gpulog_meter_read(meter, GPULOG_DEVICE_TIME, &value) == GPULOG_NOT_MEASURED);
}

// Uses a meter after its stream, and then its context, have been destroyed. It prints each stage, in case one crashes.
static void destroyed() {
  gpulog_meter *meter;
  double value;
  CHECK(gpulog_meter_create(&meter, "misuse", GPULOG_DEVICE_TIME));
  EXPECT(gpulog_meter_stop(meter) == GPULOG_MISUSE);
  const cudaStream_t stream = new_stream();
  CHECK(gpulog_meter_start(meter, stream));
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaStreamDestroy(stream));

  puts("stop");
  EXPECT(gpulog_meter_stop(meter) == GPULOG_CUDA_FAILED);
  EXPECT(gpulog_meter_read(meter, GPULOG_DEVICE_TIME, &value) == GPULOG_CUDA_FAILED);

  puts("start");
  EXPECT(gpulog_meter_start(meter, stream) == GPULOG_CUDA_FAILED);
  CHECK(gpulog_meter_start(meter, nullptr));
  CHECK(gpulog_meter_stop(meter));

  puts("reset");
  CHECK(cudaDeviceReset());
  usleep(300000);  // the library's thread meets the last reading, whose context has gone
  CHECK(gpulog_meter_start(meter, nullptr));
  CHECK(gpulog_meter_stop(meter));
  CHECK(gpulog_meter_read(meter, GPULOG_DEVICE_TIME, &value));
  CHECK(cudaGetLastError());
}

int main(int argc, char **argv) {
  flush_each_line();
  run_scenario(argc, argv, {{"timed", timed}, {"energy", energy}, {"captured", captured}, {"destroyed", destroyed}});
}
