// Guests that take activity records. Most launch 5 kernels, profile 10, and launch 5 more.
#include "../nvtx.h"
#include "profiler.h"

static struct gpu open_and_run_five(void) {
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 5);
  return gpu;
}

static struct seen profile_ten(const struct gpu *gpu, unsigned kind) {
  start_profiling(kind);
  run_empty(gpu, 10);
  return stop_profiling(kind);
}

// It asks for kernels alone, so the records of its allocation and its memset are not for it.
SCENARIO(guest) {
  const struct gpu gpu = open_and_run_five();
  start_profiling(KERNELS_KIND);
  CUdeviceptr memory;
  CHECK(cuMemAlloc_v2(&memory, MIB));
  CHECK(cuMemsetD8Async(memory, 0, MIB, gpu.stream));
  run_empty(&gpu, 10);
  const struct seen seen = stop_profiling(KERNELS_KIND);
  report("kernels", seen.timed_kernels);
  report("other records", seen.other_records);
  run_empty(&gpu, 5);
}

#define BY_DLSYM(function) ((__typeof__(&function))function_in("libcupti.so.13", #function))

SCENARIO(guest_by_dlsym) {
  const struct gpu gpu = open_and_run_five();
  CHECK(BY_DLSYM(cuptiActivityRegisterCallbacks)(give_buffer, take_buffer));
  CHECK(BY_DLSYM(cuptiActivityEnable)(KERNELS_KIND));
  run_empty(&gpu, 10);
  CHECK(BY_DLSYM(cuptiActivityDisable)(KERNELS_KIND));
  CHECK(BY_DLSYM(cuptiActivityFlushAll)(FORCED));
  report("kernels", take_seen().timed_kernels);
  run_empty(&gpu, 5);
}

SCENARIO(guest_twice) {
  const struct gpu gpu = open_gpu(0);
  report("first", profile_ten(&gpu, KERNELS_KIND).timed_kernels);
  run_empty(&gpu, 5);
  start_profiling(KERNELS_KIND);
  run_empty(&gpu, 5);
  report("second", stop_profiling(KERNELS_KIND).timed_kernels);
}

// The argument is the size of its buffers.
SCENARIO(guest_with_buffers_of) {
  const struct gpu gpu = open_and_run_five();
  buffer_bytes = strtoul(arguments[0], NULL, 10);
  report("kernels", profile_ten(&gpu, KERNELS_KIND).timed_kernels);
  run_empty(&gpu, 5);
}

SCENARIO(guest_that_dumps) {
  const struct gpu gpu = open_and_run_five();
  CHECK(cuptiActivityRegisterCallbacks(give_buffer, take_buffer));
  CHECK(cuptiActivityEnableAndDump(CUPTI_ACTIVITY_KIND_CONTEXT));
  report("kernels", profile_ten(&gpu, KERNELS_KIND).timed_kernels);
  stop_profiling(CUPTI_ACTIVITY_KIND_CONTEXT);
  run_empty(&gpu, 5);
}

SCENARIO(guest_with_bad_arguments) {
  const struct gpu gpu = open_and_run_five();
  report("no callbacks", cuptiActivityRegisterCallbacks(NULL, NULL));
  report("no clock", cuptiActivityRegisterTimestampCallback(NULL));
  report("no handle", cuptiSubscribe(NULL, count_launches, NULL));
  report("unknown kind", cuptiActivityEnable(1000));
  report("kernels", profile_ten(&gpu, KERNELS_KIND).timed_kernels);
  run_empty(&gpu, 5);
}

// A spin of 20 ms comes before, during and after the profile.
SCENARIO(guest_with_own_clock) {
  const struct gpu gpu = open_gpu(0);
  launch_spin(&gpu, 20 * MILLISECOND);
  for (int i = 0; i < 2; i++) CHECK(cuptiActivityRegisterTimestampCallback(fast_clock));
  synchronize(&gpu);

  start_profiling(KERNELS_KIND);
  launch_spin(&gpu, 20 * MILLISECOND);
  synchronize(&gpu);
  const struct seen seen = stop_profiling(KERNELS_KIND);
  report("kernels", seen.timed_kernels);
  report("nanoseconds", (int64_t)(seen.end - seen.start) / TICKS_PER_NANOSECOND);

  launch_spin(&gpu, 20 * MILLISECOND);
  synchronize(&gpu);
}

// The graph is launched 10 times before the profile, 10 times in it, and 10 times after.
SCENARIO(guest_with_graphs) {
  const struct gpu gpu = open_gpu(0);
  CUgraphExec graph = make_graph(&gpu);
  run_graph(&gpu, graph, 10);

  start_profiling(KERNELS_KIND);
  CUgraphExec made_meanwhile = make_graph(&gpu);
  run_graph(&gpu, graph, 10);
  const struct seen seen = stop_profiling(KERNELS_KIND);
  report("nodes", seen.nodes);
  report("graphs", seen.graphs);

  run_graph(&gpu, made_meanwhile, 10);
  CHECK(cuGraphExecDestroy(graph));
  CHECK(cuGraphExecDestroy(made_meanwhile));
}

SCENARIO(guest_with_external_ids) {
  const struct gpu gpu = open_and_run_five();
  nvtx_initialize();
  start_profiling(KERNELS_KIND);
  CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION));
  CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_DRIVER));

  nvtx_push("range");
  CHECK(cuptiActivityPushExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, EXTERNAL_ID));
  run_empty(&gpu, 10);
  CHECK(cuptiActivityPopExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, &(uint64_t){0}));
  nvtx_pop();

  CHECK(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_DRIVER));
  CHECK(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION));
  const struct seen seen = stop_profiling(KERNELS_KIND);
  report("linked kernels", seen.linked_kernels);
  report("foreign ids", seen.foreign_ids);
  run_empty(&gpu, 5);
}

// It ends with cuptiFinalize alone, which is all that some profilers call.
SCENARIO(guest_that_finalizes) {
  const struct gpu gpu = open_and_run_five();
  start_profiling(KERNELS_KIND);
  run_empty(&gpu, 10);
  CHECK(cuptiActivityFlushAll(FORCED));
  CHECK(cuptiFinalize());
  run_empty(&gpu, 5);
  report("kernels", take_seen().timed_kernels);
}

static void set_per_thread_buffers(uint8_t on) {
  CHECK(cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, &(size_t){sizeof on}, &on));
}

// XLA turns the attribute on before a profile, and Kineto turns it off after one.
SCENARIO(guest_that_sets_attributes) {
  const struct gpu gpu = open_and_run_five();
  size_t bytes = 4 * MIB;
  CHECK(cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE, &(size_t){sizeof bytes}, &bytes));
  set_per_thread_buffers(1);
  report("kernels", profile_ten(&gpu, KERNELS_KIND).timed_kernels);
  set_per_thread_buffers(0);
  run_empty(&gpu, 5);

  bytes = 0;
  CHECK(cuptiActivityGetAttribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE, &(size_t){sizeof bytes}, &bytes));
  report("device buffer MiB", (int64_t)(bytes / MIB));
}

SCENARIO(guest_that_counts_drops) {
  const struct gpu gpu = open_and_run_five();
  start_profiling(KERNELS_KIND);
  script("cupti.drop=7");
  run_empty(&gpu, 10);
  const struct seen seen = stop_profiling(KERNELS_KIND);
  size_t since = 0;
  CHECK(cuptiActivityGetNumDroppedRecords(NULL, 0, &since));
  report("kernels", seen.kernels);
  report("dropped", (int64_t)(seen.dropped + since));
  run_empty(&gpu, 5);
}

static void call_cupti_once(void) {
  static bool called;
  if (__atomic_exchange_n(&called, true, __ATOMIC_ACQ_REL)) return;
  CHECK(cuptiActivityDisable(KERNELS_KIND));
  CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET));
  CHECK(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_MEMSET));
  CHECK(cuptiActivityRegisterCallbacks(give_buffer, take_buffer));
  CHECK(cuptiActivityFlushAll(0));
  CUpti_SubscriberHandle subscriber;
  CHECK(cuptiSubscribe(&subscriber, count_launches, NULL));
  CHECK(cuptiUnsubscribe(subscriber));
  report("calls returned", true);
}

// The argument is the size of its buffers, which decides whether one comes back before the flush.
SCENARIO(guest_that_calls_from_callbacks) {
  const struct gpu gpu = open_and_run_five();
  alarm(20);
  buffer_bytes = strtoul(arguments[0], NULL, 10);
  after_buffer = call_cupti_once;
  start_profiling(KERNELS_KIND);
  launch_empty(&gpu, 10);
  synchronize(&gpu);
  CHECK(cuptiActivityFlushAll(FORCED));
  report("kernels", stop_profiling(KERNELS_KIND).timed_kernels);
  run_empty(&gpu, 5);
}

// CUPTI refuses the guest its kind, and the graph is then launched 10 times.
SCENARIO(guest_that_is_refused) {
  const struct gpu gpu = open_gpu(0);
  CUgraphExec graph = make_graph(&gpu);
  script("cupti.refused_kind=4");
  report("refused", cuptiActivityEnable(CUPTI_ACTIVITY_KIND_DRIVER) != 0);
  run_graph(&gpu, graph, 10);
  CHECK(cuGraphExecDestroy(graph));
}

static struct gpu launching_gpu;

static void *launch_once(void *graph) {
  const struct gpu gpu = with_new_stream(&launching_gpu);
  run_graph(&gpu, graph, 1);
  return NULL;
}

static void *unsubscribe(void *subscriber) {
  CHECK(cuptiUnsubscribe(subscriber));
  return NULL;
}

// A launch returns while a guest is unsubscribing. If it stayed in the gate, no profile could see nodes again.
SCENARIO(guest_that_unsubscribes_during_a_launch) {
  launching_gpu = open_gpu(0);
  CUgraphExec graph = make_graph(&launching_gpu);
  CUpti_SubscriberHandle subscriber;
  CHECK(cuptiSubscribe(&subscriber, NULL, NULL));

  script("driver.graph_launch_us=200000");
  const pthread_t launcher = start_thread(launch_once, graph);
  sleep_ms(50);
  script("cuptiEnableCallback=block");
  const pthread_t unsubscriber = start_thread(unsubscribe, subscriber);
  sleep_ms(400);
  script("cuptiEnableCallback=0 driver.graph_launch_us=0");
  pthread_join(unsubscriber, NULL);
  pthread_join(launcher, NULL);

  start_profiling(KERNELS_KIND);
  run_graph(&launching_gpu, graph, 10);
  report("nodes", stop_profiling(KERNELS_KIND).nodes);
  CHECK(cuGraphExecDestroy(graph));
}
