// A guest that comes and goes while other threads launch, and so turns light timers exact and back.
#include "profiler.h"

static bool stopping;
static int rounds;

static void *launch_rounds(void *gpu) {
  const struct gpu own = with_new_stream(gpu);
  CUgraphExec graph = make_graph(&own);
  while (!__atomic_load_n(&stopping, __ATOMIC_ACQUIRE)) {
    for (int i = 0; i < 10; i++) launch(&own, SHAPED, 0, 0, 0);
    run_graph(&own, graph, 1);
    __atomic_fetch_add(&rounds, 1, __ATOMIC_RELAXED);
  }
  CHECK(cuGraphExecDestroy(graph));
  return NULL;
}

// In each round a thread launches ten kernels and a graph. Launches are slow, so that switches come inside them.
SCENARIO(guest_beside_threads) {
  struct gpu gpu = open_gpu(0);
  script("driver.idle_launch_us=50");
  const pthread_t threads[] = {start_thread(launch_rounds, &gpu), start_thread(launch_rounds, &gpu)};
  int fewest = 10;
  for (int i = 0; i < 10; i++) {
    sleep_ms(10);
    start_profiling(KERNELS_KIND);
    run_empty(&gpu, 10);
    const int kernels = stop_profiling(KERNELS_KIND).timed_kernels;
    if (kernels < fewest) fewest = kernels;
  }
  __atomic_store_n(&stopping, true, __ATOMIC_RELEASE);
  for (int i = 0; i < 2; i++) CHECK(pthread_join(threads[i], NULL));
  report("fewest kernels", fewest);
  report("rounds", rounds);
}

static void *launch_shaped(void *shared) {
  const struct gpu *gpu = shared;
  CHECK(cuCtxSetCurrent(gpu->context));
  launch(gpu, SHAPED, 0, 0, 0);
  return NULL;
}

// One launch begins before the guest starts, gets a record, and waits for room in the queue until the guest has
// flushed.
SCENARIO(guest_within_one_launch) {
  struct gpu gpu = open_gpu(0);
  const struct mapped gate = allocate_mapped(sizeof(uint64_t));
  close_gate(&gpu, gate);
  script("cuLaunchKernel=block");
  const pthread_t thread = start_thread(launch_shaped, &gpu);
  wait_for_call("cuLaunchKernel");

  start_profiling(KERNELS_KIND);
  script("driver.queue_limit=1 cuLaunchKernel=0");
  UNTIL(take_seen().kernels > 0) {
    sleep_ms(10);
    CHECK(cuptiActivityFlushAll(FORCED));
  }
  stop_profiling(KERNELS_KIND);

  script("driver.queue_limit=1000");
  open_gate(gate);
  CHECK(pthread_join(thread, NULL));
  synchronize(&gpu);
}

static void *set_memory(void *shared) {
  const struct gpu *gpu = shared;
  CHECK(cuCtxSetCurrent(gpu->context));
  CUdeviceptr device;
  CHECK(cuMemAlloc_v2(&device, MIB));
  CHECK(cuMemsetD8Async(device, 0, MIB, gpu->stream));
  synchronize(gpu);
  return NULL;
}

// The guest starts while light timers get ready to time a memset, so CUPTI records their primer.
SCENARIO(guest_before_a_primer) {
  const struct gpu gpu = open_gpu(0);
  struct gpu other = with_new_stream(&gpu);
  script("cuEventCreate=block");
  const pthread_t thread = start_thread(set_memory, &other);
  wait_for_call("cuEventCreate");

  start_profiling(KERNELS_KIND);
  run_empty(&gpu, 10);
  script("cuEventCreate=0");
  CHECK(pthread_join(thread, NULL));
  stop_profiling(KERNELS_KIND);
}
