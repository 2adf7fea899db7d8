// Meters of device time and GPU energy. Statuses are reported as the numbers of enum gpulog_status.
#include <gpulog/host.h>

#include "../program.h"

static gpulog_meter *new_meter(const char *name, unsigned what) {
  gpulog_meter *meter;
  CHECK(gpulog_meter_create(&meter, name, what));
  return meter;
}

static int read_status(gpulog_meter *meter, unsigned what) { return gpulog_meter_read(meter, what, &(double){0}); }

// Takes a reading with nothing in it, and returns the first status that is not GPULOG_OK.
static int take_reading(gpulog_meter *meter, CUstream stream, unsigned what) {
  int status = gpulog_meter_start(meter, stream);
  if (status == GPULOG_OK) status = gpulog_meter_stop(meter);
  return status == GPULOG_OK ? read_status(meter, what) : status;
}

// All of the reading is queued behind a gate, so the host's pace has no part in it.
SCENARIO(device_time) {
  const struct gpu gpu = open_gpu(0);
  const struct mapped gate = allocate_mapped(sizeof(uint64_t));
  gpulog_meter *meter = new_meter("step", GPULOG_DEVICE_TIME);
  CHECK(take_reading(meter, gpu.stream, GPULOG_DEVICE_TIME));
  run_empty(&gpu, 1);

  close_gate(&gpu, gate);
  CHECK(gpulog_meter_start(meter, gpu.stream));
  CHECK(gpulog_meter_step(meter, 12));
  launch_spin(&gpu, 8 * MILLISECOND);
  CHECK(gpulog_meter_stop(meter));
  sleep_ms(150);  // lets the collector find it unfinished
  open_gate(gate);

  double seconds;
  CHECK(gpulog_meter_read(meter, GPULOG_DEVICE_TIME, &seconds));
  report("nanoseconds", (int64_t)(seconds * SECOND + 0.5));
  gpulog_meter_destroy(meter);
}

// The meter has to start CUDA itself, and to make the context again after a reset.
SCENARIO(meter_on_default_stream) {
  gpulog_meter *meter = new_meter("step", GPULOG_DEVICE_TIME);
  report("with no context", take_reading(meter, NULL, GPULOG_DEVICE_TIME));
  CHECK(cuDevicePrimaryCtxReset_v2(0));
  report("after a reset", take_reading(meter, NULL, GPULOG_DEVICE_TIME));
  gpulog_meter_destroy(meter);
}

// Takes more readings than there are events for. They may run out for a moment, but must come back.
SCENARIO(many_readings) {
  const struct gpu gpu = open_gpu(0);
  gpulog_meter *meter = new_meter("step", GPULOG_DEVICE_TIME);
  int readings = 0;
  while (readings < 20000) {
    for (int i = 0; i < 499; i++) {
      CHECK(gpulog_meter_start(meter, gpu.stream));
      CHECK(gpulog_meter_stop(meter));
    }
    UNTIL(take_reading(meter, gpu.stream, GPULOG_DEVICE_TIME) == GPULOG_OK) sleep_ms(10);
    readings += 500;
  }
  report("readings", readings);
  gpulog_meter_destroy(meter);
}

SCENARIO(readings_behind_long_kernel) {
  const struct gpu gpu = open_gpu(0);
  const struct mapped gate = allocate_mapped(sizeof(uint64_t));
  gpulog_meter *meter = new_meter("step", GPULOG_DEVICE_TIME);
  close_gate(&gpu, gate);
  for (int i = 0; i < 16400; i++) {
    CHECK(gpulog_meter_start(meter, gpu.stream));
    CHECK(gpulog_meter_stop(meter));
  }
  report("device time", read_status(meter, GPULOG_DEVICE_TIME));
  report("host time", read_status(meter, GPULOG_HOST_TIME));
  gpulog_meter_destroy(meter);
}

// The fake's counter stands still until the kernel is over, and then moves by 360 J.
SCENARIO(gpu_energy) {
  const struct gpu gpu = open_gpu(0);
  script("gpu0.millijoules=1000000");
  gpulog_meter *meter = new_meter("step", GPULOG_GPU_ENERGY);
  report("short reading", take_reading(meter, gpu.stream, GPULOG_GPU_ENERGY));

  CHECK(gpulog_meter_start(meter, gpu.stream));
  launch_spin(&gpu, 1200 * MILLISECOND);
  synchronize(&gpu);
  script("gpu0.millijoules=1360000");
  sleep_ms(50);  // readings that are close together share one look at the counter
  CHECK(gpulog_meter_stop(meter));

  double joules;
  CHECK(gpulog_meter_read(meter, GPULOG_GPU_ENERGY, &joules));
  report("millijoules", (int64_t)(joules * 1000 + 0.5));
  gpulog_meter_destroy(meter);
}

SCENARIO(energy_counter_fails_midway) {
  const struct gpu gpu = open_gpu(0);
  gpulog_meter *meter = new_meter("step", GPULOG_GPU_ENERGY);
  CHECK(gpulog_meter_start(meter, gpu.stream));
  launch_spin(&gpu, 1100 * MILLISECOND);
  synchronize(&gpu);
  script("gpu0.lost=1");
  sleep_ms(50);
  CHECK(gpulog_meter_stop(meter));
  report("energy", read_status(meter, GPULOG_GPU_ENERGY));
  gpulog_meter_destroy(meter);
}

// The first argument is a quantity, and the second a script that makes a call fail.
SCENARIO(reading_with_failure) {
  const struct gpu gpu = open_gpu(0);
  const unsigned what = (unsigned)strtoul(arguments[0], NULL, 10);
  gpulog_meter *meter = new_meter("step", what);
  script(arguments[1]);
  report("status", take_reading(meter, gpu.stream, what));
  gpulog_meter_destroy(meter);
}

// A reading from before is collected during the capture, and one is taken inside it.
SCENARIO(meter_during_capture) {
  const struct gpu gpu = open_gpu(0);
  const struct gpu beside = with_new_stream(&gpu);
  gpulog_meter *before = new_meter("before", GPULOG_DEVICE_TIME);
  gpulog_meter *inside = new_meter("inside", GPULOG_DEVICE_TIME);
  CHECK(gpulog_meter_start(before, beside.stream));
  CHECK(gpulog_meter_stop(before));

  CHECK(cuStreamBeginCapture_v2(gpu.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch_empty(&gpu, 1);
  report("inside", take_reading(inside, gpu.stream, GPULOG_DEVICE_TIME));
  sleep_ms(250);
  report("before", read_status(before, GPULOG_DEVICE_TIME));
  CUgraph graph;
  report("capture", cuStreamEndCapture(gpu.stream, &graph));

  CHECK(cuGraphDestroy(graph));
  gpulog_meter_destroy(before);
  gpulog_meter_destroy(inside);
}

SCENARIO(meter_on_destroyed_stream) {
  const struct gpu gpu = open_gpu(0);
  gpulog_meter *meter = new_meter("step", GPULOG_DEVICE_TIME);
  CHECK(gpulog_meter_start(meter, gpu.stream));
  CHECK(cuStreamDestroy_v2(gpu.stream));
  report("stop", gpulog_meter_stop(meter));
  report("start", gpulog_meter_start(meter, gpu.stream));
  gpulog_meter_destroy(meter);
}

SCENARIO(meter_in_destroyed_context) {
  const struct gpu gpu = open_new_context();
  gpulog_meter *meter = new_meter("step", GPULOG_DEVICE_TIME);
  CHECK(gpulog_meter_start(meter, gpu.stream));
  CHECK(cuCtxDestroy_v2(gpu.context));
  report("stop", gpulog_meter_stop(meter));
  report("read", read_status(meter, GPULOG_DEVICE_TIME));

  const struct gpu next = open_new_context();
  report("in the next context", take_reading(meter, next.stream, GPULOG_DEVICE_TIME));
  gpulog_meter_destroy(meter);
}

static void *destroy_meter(void *meter) {
  gpulog_meter_destroy(meter);
  return NULL;
}

// Two meters are destroyed while they run: one on its own thread, and one on another.
SCENARIO(running_meters_destroyed) {
  const struct gpu gpu = open_gpu(0);
  gpulog_meter *here = new_meter("here", GPULOG_DEVICE_TIME);
  CHECK(gpulog_meter_start(here, gpu.stream));
  gpulog_meter_destroy(here);

  gpulog_meter *elsewhere = new_meter("elsewhere", GPULOG_DEVICE_TIME);
  CHECK(gpulog_meter_start(elsewhere, gpu.stream));
  CHECK(pthread_join(start_thread(destroy_meter, elsewhere), NULL));
  synchronize(&gpu);
}

SCENARIO(reading_under_way_at_the_end) {
  const struct gpu gpu = open_gpu(0);
  gpulog_meter *meter = new_meter("step", GPULOG_DEVICE_TIME);
  CHECK(gpulog_meter_start(meter, gpu.stream));
  CHECK(gpulog_meter_stop(meter));
  _exit(0);
}

// A meter of device time is inside one of host time, and has two inside it, of which one has its name.
SCENARIO(nested_meters) {
  const struct gpu gpu = open_gpu(0);
  gpulog_meter *meters[] = {
      new_meter("outer", GPULOG_HOST_TIME),
      new_meter("step", GPULOG_DEVICE_TIME),
      new_meter("step", GPULOG_HOST_TIME),
      new_meter("inner", GPULOG_HOST_TIME),
  };
  const int count = sizeof meters / sizeof *meters;
  for (int i = 0; i < count; i++) CHECK(gpulog_meter_start(meters[i], gpu.stream));
  launch_spin(&gpu, 8 * MILLISECOND);
  for (int i = count - 1; i >= 0; i--) gpulog_meter_destroy(meters[i]);
  synchronize(&gpu);
}
