// Work whose time light timers have to estimate. Each reports the nanoseconds that its spins take in all.
#include "../program.h"

static int64_t spun;

// The blocks run side by side, so the time does not depend on their number.
static void spin_blocks(const struct gpu *gpu, unsigned blocks, int64_t nanoseconds) {
  CHECK(cuLaunchKernel(gpu->kernels[SPIN], blocks, 1, 1, 1, 1, 1, 0, gpu->stream, (void *[]){&nanoseconds}, NULL));
  spun += nanoseconds;
}

static void finish(const struct gpu *gpu) {
  synchronize(gpu);
  report("spun", spun);
}

// The argument says whether the host waits for each launch, or runs ahead of the GPU.
SCENARIO(long_kernels) {
  const struct gpu gpu = open_gpu(0);
  launch(&gpu, OTHER_SPIN, MILLISECOND / 2, 0, 0);
  for (int i = 0; i < 60; i++) {
    spin_blocks(&gpu, 1, (3 + i % 3) * MILLISECOND);
    launch_empty(&gpu, 10);
    if (strcmp(arguments[0], "waits") == 0) synchronize(&gpu);
  }
  finish(&gpu);
}

// The rarest size takes most of the time.
SCENARIO(one_function_at_three_sizes) {
  const struct gpu gpu = open_gpu(0);
  for (int i = 0; i < 4000; i++) {
    spin_blocks(&gpu, 1, 30 * MICROSECOND);
    if (i % 10 == 0) spin_blocks(&gpu, 8, 200 * MICROSECOND);
    if (i % 100 == 0) spin_blocks(&gpu, 64, 10 * MILLISECOND);
    if (i % 100 == 0) synchronize(&gpu);
  }
  finish(&gpu);
}

// The launches all look alike, but those in the first half of each period take nine times as long as the rest. The
// argument is the period.
SCENARIO(periodic) {
  const struct gpu gpu = open_gpu(0);
  const int period = atoi(arguments[0]);
  for (int i = 0; i < 10000; i++) {
    spin_blocks(&gpu, 1, (i % period < period / 2 ? 180 : 20) * MICROSECOND);
    if (i % 200 == 0) synchronize(&gpu);
  }
  finish(&gpu);
}

// Launches that look alike become fifty times as long.
SCENARIO(kernel_that_grows) {
  const struct gpu gpu = open_gpu(0);
  for (int i = 0; i < 3000; i++) {
    spin_blocks(&gpu, 1, (i < 2000 ? 20 : 1000) * MICROSECOND);
    if (i % 20 == 0) synchronize(&gpu);
  }
  finish(&gpu);
}

// Each finds its stream idle.
SCENARIO(short_kernels) {
  const struct gpu gpu = open_gpu(0);
  for (int i = 0; i < 2000; i++) {
    spin_blocks(&gpu, 1, 10 * MICROSECOND);
    synchronize(&gpu);
  }
  finish(&gpu);
}

// It loads no module, so a script can make the library's own fail.
SCENARIO(kernels_of_a_library) {
  CHECK(cuInit(0));
  struct gpu gpu = {0};
  CHECK(cuDevicePrimaryCtxRetain(&gpu.context, 0));
  gpu = with_new_stream(&gpu);
  CUlibrary library;
  gpu.kernels[SPIN] = load_kernel(&library, SPIN);
  for (int i = 0; i < 100; i++) spin_blocks(&gpu, 1, 100 * MICROSECOND);
  finish(&gpu);
}

SCENARIO(tiny_kernels) {
  const struct gpu gpu = open_gpu(0);
  for (int i = 0; i < 100; i++) run_empty(&gpu, 500);
}

SCENARIO(copies_of_two_sizes) {
  const struct gpu gpu = open_gpu(0);
  const struct mapped pinned = allocate_mapped(4 * MIB);
  CUdeviceptr device;
  CHECK(cuMemAlloc_v2(&device, 4 * MIB));
  for (int i = 0; i < 100; i++) {
    CHECK(cuMemcpyHtoDAsync_v2(device, pinned.words, 4 * MIB, gpu.stream));
    for (int j = 0; j < 5; j++) CHECK(cuMemcpyHtoDAsync_v2(device, pinned.words, MIB / 16, gpu.stream));
    synchronize(&gpu);
  }
}

// Each launch runs on another engine than the one before it. The argument is the bytes of each copy.
SCENARIO(short_work_of_each_kind) {
  const size_t bytes = (size_t)atoi(arguments[0]);
  const struct gpu gpu = open_gpu(0);
  const struct mapped pinned = allocate_mapped(MIB);
  CUdeviceptr device;
  CHECK(cuMemAlloc_v2(&device, 2 * MIB));
  for (int i = 0; i < 300; i++) {
    CHECK(cuMemcpyDtoHAsync_v2(pinned.words, device, bytes, gpu.stream));
    spin_blocks(&gpu, 1, 5 * MICROSECOND);
    CHECK(cuMemcpyHtoDAsync_v2(device, pinned.words, bytes, gpu.stream));
    CHECK(cuMemsetD8Async(device, 0, bytes, gpu.stream));
    CHECK(cuMemcpyDtoHAsync_v2(pinned.words, device, bytes, gpu.stream));
    CHECK(cuMemcpyDtoDAsync_v2(device, device + MIB, bytes, gpu.stream));
    synchronize(&gpu);
  }
}

// The driver may choose another engine for a stream that has nothing to do.
SCENARIO(copies_on_an_idle_stream) {
  const struct gpu gpu = open_gpu(0);
  const struct mapped pinned = allocate_mapped(MIB);
  CUdeviceptr device;
  CHECK(cuMemAlloc_v2(&device, MIB));
  for (int i = 0; i < 300; i++) {
    CHECK(cuMemcpyHtoDAsync_v2(device, pinned.words, MIB / 4, gpu.stream));
    synchronize(&gpu);
    CHECK(cuMemcpyDtoHAsync_v2(pinned.words, device, MIB / 4, gpu.stream));
    synchronize(&gpu);
  }
}

// The first copy is that of PyTorch's item().
SCENARIO(short_copies_that_wait) {
  const struct gpu gpu = open_gpu(0);
  const struct mapped pinned = allocate_mapped(MIB);
  CUdeviceptr device;
  CHECK(cuMemAlloc_v2(&device, MIB));
  for (int i = 0; i < 300; i++) {
    float item;
    spin_blocks(&gpu, 1, 5 * MICROSECOND);
    CHECK(cuMemcpyDtoHAsync_v2(&item, device, sizeof item, gpu.stream));
    CHECK(cuMemcpyHtoD_v2(device, pinned.words, MIB / 32));
  }
}

// The arguments are the bytes of each copy, whether its call is "synchronous", and how many go each way.
// It reports the time of the calls in each direction.
SCENARIO(pageable_copies) {
  const size_t bytes = (size_t)atoi(arguments[0]);
  const bool synchronous = strcmp(arguments[1], "synchronous") == 0;
  const struct gpu gpu = open_gpu(0);
  char *pageable = memset(malloc(bytes), 1, bytes);
  CUdeviceptr device;
  CHECK(cuMemAlloc_v2(&device, bytes));
  int64_t to_device = 0;
  int64_t to_host = 0;
  for (int left = atoi(arguments[2]); left > 0; left--) {
    const int64_t began = monotonic_time();
    CHECK(synchronous ? cuMemcpyHtoD_v2(device, pageable, bytes)
                      : cuMemcpyHtoDAsync_v2(device, pageable, bytes, gpu.stream));
    const int64_t between = monotonic_time();
    CHECK(synchronous ? cuMemcpyDtoH_v2(pageable, device, bytes)
                      : cuMemcpyDtoHAsync_v2(pageable, device, bytes, gpu.stream));
    to_device += between - began;
    to_host += monotonic_time() - between;
  }
  report("host_to_device", to_device);
  report("device_to_host", to_host);
  for (size_t i = 0; i < bytes; i++) EXPECT(pageable[i] == 1);
  free(pageable);
}

// The streams work side by side, and then both are idle for as long.
SCENARIO(two_streams_at_once) {
  const struct gpu gpu = open_gpu(0);
  const struct gpu other = with_new_stream(&gpu);
  for (int i = 0; i < 50; i++) {
    for (int j = 0; j < 24; j++) {
      spin_blocks(&gpu, 1, 700 * MICROSECOND);
      spin_blocks(&other, 1, 700 * MICROSECOND);
    }
    synchronize(&gpu);
    synchronize(&other);
    sleep_ms(16);
  }
}

// Twenty spins run, and fifty never do. The argument says what they are queued behind: a fault or a long kernel.
SCENARIO(launches_that_never_run) {
  const struct gpu gpu = open_gpu(0);
  const struct mapped gate = allocate_mapped(sizeof(uint64_t));
  for (int i = 0; i < 20; i++) spin_blocks(&gpu, 1, 3 * MILLISECOND);
  finish(&gpu);
  sleep_ms(400);  // a fault takes the samples that have not been read with it

  const bool faults = strcmp(arguments[0], "fault") == 0;
  close_gate(&gpu, gate);
  if (faults) launch(&gpu, FAULT, 0, 0, 0);
  for (int i = 0; i < 50; i++) launch_spin(&gpu, 3 * MILLISECOND);
  if (faults) {
    open_gate(gate);
    EXPECT(cuStreamSynchronize(gpu.stream));
  }
  sleep_ms(400);
}

enum { THREADS = 4, LAUNCHES_EACH = 1000 };

static void *spin_on_shared_stream(void *shared) {
  const struct gpu *gpu = shared;
  CHECK(cuCtxSetCurrent(gpu->context));
  for (int i = 0; i < LAUNCHES_EACH; i++) launch_spin(gpu, 100 * MICROSECOND);
  return NULL;
}

// The queue is full, so each launch lasts long enough for another thread's to come between the events of a sample.
SCENARIO(threads_on_one_stream) {
  struct gpu gpu = open_gpu(0);
  script("driver.queue_limit=64");
  run_on_threads(THREADS, spin_on_shared_stream, &gpu);
  spun = THREADS * LAUNCHES_EACH * 100 * MICROSECOND;
  finish(&gpu);
}

static void *spin_on_idle_stream(void *shared) {
  const struct gpu own = with_new_stream(shared);
  for (int i = 0; i < LAUNCHES_EACH; i++) {
    launch_spin(&own, 100 * MICROSECOND);
    synchronize(&own);
  }
  return NULL;
}

// Launches are slow, so the samples of several threads overlap.
SCENARIO(threads_on_idle_streams) {
  struct gpu gpu = open_gpu(0);
  script("driver.idle_launch_us=100");
  run_on_threads(THREADS, spin_on_idle_stream, &gpu);
  spun = THREADS * LAUNCHES_EACH * 100 * MICROSECOND;
  finish(&gpu);
}

// The host is held up in three launches in a row, as when its container is throttled.
SCENARIO(host_held_up) {
  const struct gpu gpu = open_gpu(0);
  for (int i = 0; i < 2000; i++) {
    if (i == 0) script("driver.idle_launch_us=15000");
    if (i == 3) script("driver.idle_launch_us=100");
    spin_blocks(&gpu, 1, 100 * MICROSECOND);
    synchronize(&gpu);
  }
  finish(&gpu);
}
