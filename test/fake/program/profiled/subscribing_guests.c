// Guests that subscribe to callbacks. Most launch 20 kernels in all.
#include "profiler.h"

static int launches;

// It enables its callback in each of the three ways, and turns all off between them. The memory is
// known to be mapped only from a callback that the injected library needs for itself.
SCENARIO(subscriber) {
  const struct gpu gpu = open_gpu(0);
  CUpti_SubscriberHandle subscriber, second;
  CHECK(cuptiSubscribe(&subscriber, count_launches, &launches));
  report("second", cuptiSubscribe(&second, count_launches, &launches));

  CHECK(enable_launch_callback(subscriber));
  run_empty(&gpu, 1);
  CHECK(cuptiEnableAllDomains(0, subscriber));
  run_empty(&gpu, 8);

  CHECK(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API));
  run_empty(&gpu, 2);
  CHECK(cuptiEnableDomain(0, subscriber, CUPTI_CB_DOMAIN_DRIVER_API));
  allocate_mapped(MIB);

  CHECK(cuptiEnableAllDomains(1, subscriber));
  run_empty(&gpu, 4);
  CHECK(cuptiUnsubscribe(subscriber));
  run_empty(&gpu, 5);
  allocate_mapped(MIB);
  report("callbacks", launches);
}

static void count_any_call(void *count, unsigned domain, uint32_t id, const void *info) {
  __atomic_fetch_add((int *)count, 1, __ATOMIC_RELAXED);
}

// The injected library has this callback on too.
SCENARIO(subscriber_to_shared_callback) {
  const struct gpu gpu = open_gpu(0);
  const uint32_t id = CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc;
  int calls = 0;
  CUpti_SubscriberHandle subscriber;
  CHECK(cuptiSubscribe(&subscriber, count_any_call, &calls));
  allocate_mapped(MIB);
  report("before it is enabled", calls);

  CHECK(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id));
  allocate_mapped(MIB);
  CHECK(cuptiEnableCallback(0, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id));
  allocate_mapped(MIB);
  report("entries and exits", calls);
  CHECK(cuptiUnsubscribe(subscriber));
  run_empty(&gpu, 20);
}

SCENARIO(subscriber_after_finalize) {
  const struct gpu gpu = open_gpu(0);
  CUpti_SubscriberHandle subscriber;
  CHECK(cuptiSubscribe(&subscriber, count_launches, &launches));
  CHECK(enable_launch_callback(subscriber));
  run_empty(&gpu, 3);
  CHECK(cuptiFinalize());
  run_empty(&gpu, 10);

  CHECK(cuptiSubscribe(&subscriber, count_launches, &launches));
  CHECK(enable_launch_callback(subscriber));
  run_empty(&gpu, 7);
  CHECK(cuptiUnsubscribe(subscriber));
  report("callbacks", launches);
}

// Profiles the kernels between two graph launches, and detaches as NVIDIA's manual says to: on a call's return.
static void profile_between_graphs(void *calls, unsigned domain, uint32_t id, const void *info) {
  enum { FIRST_ENTRY = 1, SECOND_RETURN = 4 };
  int *count = calls;
  ++*count;
  if (*count == FIRST_ENTRY) start_profiling(KERNELS_KIND);
  if (*count != SECOND_RETURN) return;
  CHECK(cuptiActivityFlushAll(FORCED));
  CHECK(cuptiFinalize());
}

SCENARIO(subscriber_that_calls_from_callbacks) {
  const struct gpu gpu = open_gpu(0);
  CUgraphExec graph = make_graph(&gpu);
  run_empty(&gpu, 5);
  int calls = 0;
  CUpti_SubscriberHandle subscriber;
  CHECK(cuptiSubscribe(&subscriber, profile_between_graphs, &calls));
  CHECK(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch));

  run_graph(&gpu, graph, 1);
  run_empty(&gpu, 10);
  run_graph(&gpu, graph, 2);
  run_empty(&gpu, 5);
  report("callbacks", calls);
  report("kernels", take_seen().timed_kernels);
  CHECK(cuGraphExecDestroy(graph));
}

static CUptiResult subscribe_v2(CUpti_SubscriberHandle *subscriber, bool allow_others) {
  __typeof__(&cuptiSubscribe_v2) subscribe = function_in("libcupti.so.13", "cuptiSubscribe_v2");
  CUpti_SubscriberParams options = {.structSize = sizeof options, .allowMultipleSubscribers = allow_others};
  return subscribe(subscriber, count_launches, &launches, &options);
}

// As XLA does, it falls back to the first interface.
SCENARIO(subscriber_that_allows_others) {
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 5);
  CUpti_SubscriberHandle subscriber;
  const CUptiResult result = subscribe_v2(&subscriber, true);
  report("second interface", result);
  if (result != CUPTI_SUCCESS) CHECK(cuptiSubscribe(&subscriber, count_launches, &launches));

  CHECK(enable_launch_callback(subscriber));
  start_profiling(KERNELS_KIND);
  run_empty(&gpu, 10);
  report("kernels", stop_profiling(KERNELS_KIND).timed_kernels);
  CHECK(cuptiUnsubscribe(subscriber));
  run_empty(&gpu, 5);
  report("callbacks", launches);
}

static void give_buffer_v2(uint8_t **buffer, size_t *size, size_t *most, CUpti_BufferCallbackRequestInfo *info) {
  give_buffer(buffer, size, most);
}

static void take_buffer_v2(uint8_t *buffer, size_t size, size_t valid, CUpti_BufferCallbackCompleteInfo *info) {
  take_buffer(NULL, 0, buffer, size, valid);
}

SCENARIO(subscriber_with_second_interface) {
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 5);
  CUpti_SubscriberHandle subscriber;
  CHECK(subscribe_v2(&subscriber, false));
  __typeof__(&cuptiActivityRegisterCallbacks_v2) register_callbacks =
      function_in("libcupti.so.13", "cuptiActivityRegisterCallbacks_v2");
  CHECK(register_callbacks(subscriber, give_buffer_v2, take_buffer_v2));

  CHECK(cuptiActivityEnable(KERNELS_KIND));
  run_empty(&gpu, 10);
  report("kernels", stop_profiling(KERNELS_KIND).timed_kernels);
  CHECK(cuptiUnsubscribe(subscriber));
}
