// Loops that leave the device idle for one reason each, and functions whose names the stacks must hold.
#include "../program.h"

#define LOOP_FOR (3 * SECOND)

// Keeps a function in the stack: it is neither inlined, nor left by a jump.
#define NAMED __attribute__((noinline, noclone, optimize("no-optimize-sibling-calls")))

static void compute_for(int64_t nanoseconds) {
  const int64_t end = monotonic_time() + nanoseconds;
  while (monotonic_time() < end) continue;
}

NAMED static void launch_step(const struct gpu *gpu, int64_t nanoseconds) { launch_spin(gpu, nanoseconds); }
NAMED static void read_result(const struct gpu *gpu) { synchronize(gpu); }

// Each of these returns how long its kernels take.

static int64_t starved(const struct gpu *gpu) {
  launch_step(gpu, 5 * MILLISECOND);
  sleep_ms(25);
  return 5 * MILLISECOND;
}

static int64_t synchronising(const struct gpu *gpu) {
  launch_step(gpu, 10 * MICROSECOND);
  read_result(gpu);
  compute_for(50 * MICROSECOND);
  return 10 * MICROSECOND;
}

static int64_t launch_bound(const struct gpu *gpu) {
  launch_step(gpu, 10 * MICROSECOND);
  compute_for(50 * MICROSECOND);
  return 10 * MICROSECOND;
}

// The host pauses and synchronises too, but the device has work meanwhile.
static int64_t healthy(const struct gpu *gpu) {
  for (int i = 0; i < 10; i++) launch_step(gpu, 25 * MILLISECOND);
  sleep_ms(100);
  read_result(gpu);
  return 250 * MILLISECOND;
}

// No record tells of this kernel until it has ended.
static int64_t long_kernel(const struct gpu *gpu) {
  launch_step(gpu, 4 * SECOND);
  read_result(gpu);
  return 4 * SECOND;
}

// The argument names the step. The pause at the end is no idle time, since no launch follows it.
SCENARIO(idle) {
  static const struct {
    const char *name;
    int64_t (*run)(const struct gpu *gpu);
  } steps[] = {
      {"starved", starved}, {"synchronising", synchronising}, {"launch_bound", launch_bound},
      {"healthy", healthy}, {"long_kernel", long_kernel},
  };
  size_t chosen = 0;
  while (strcmp(steps[chosen].name, arguments[0]) != 0) chosen++;

  const struct gpu gpu = open_gpu(0);
  const int64_t began = monotonic_time();
  int64_t busy = 0;
  int64_t count = 0;
  for (; monotonic_time() - began < LOOP_FOR; count++) busy += steps[chosen].run(&gpu);
  report("elapsed", monotonic_time() - began);
  report("busy", busy);
  report("steps", count);
  sleep_ms(1500);
}

NAMED static void capture_spin(const struct gpu *gpu) { launch_spin(gpu, 100 * MICROSECOND); }
NAMED static void capture_spin_again(const struct gpu *gpu) { launch_spin(gpu, 300 * MICROSECOND); }
NAMED static void replay(const struct gpu *gpu, CUgraphExec graph) { run_graph(gpu, graph, 1); }

// A graph has the same kernel twice, from two functions.
SCENARIO(captured_stacks) {
  const struct gpu gpu = open_gpu(0);
  begin_capture(&gpu);
  capture_spin(&gpu);
  capture_spin_again(&gpu);
  CUgraphExec graph = make_executable(end_capture(&gpu));
  for (int i = 0; i < 400; i++) {
    replay(&gpu, graph);
    sleep_ms(5);
  }
}

SCENARIO(pageable_and_pinned) {
  const struct gpu gpu = open_gpu(0);
  CUdeviceptr on_device;
  CHECK(cuMemAlloc_v2(&on_device, MIB));
  void *pageable = calloc(1, MIB);
  const struct mapped pinned = allocate_mapped(MIB);
  for (int i = 0; i < 3; i++) CHECK(cuMemcpyHtoDAsync_v2(on_device, pageable, MIB, gpu.stream));
  for (int i = 0; i < 5; i++) CHECK(cuMemcpyHtoDAsync_v2(on_device, pinned.words, MIB, gpu.stream));
  for (int i = 0; i < 7; i++) CHECK(cuMemcpyDtoHAsync_v2(pageable, on_device, 4, gpu.stream));
  synchronize(&gpu);
  free(pageable);
}
