// Guests that CUPTI cannot be shared with. Each profiles 10 kernels.
#include "profiler.h"

// The serial kind of kernel record cannot be on beside the concurrent one. One graph is from before
// the injected library steps aside, and one from after.
SCENARIO(serial_guest) {
  const struct gpu gpu = open_gpu(0);
  CUgraphExec before = make_graph(&gpu);
  run_empty(&gpu, 5);

  start_profiling(CUPTI_ACTIVITY_KIND_KERNEL);
  run_empty(&gpu, 10);
  report("kernels", stop_profiling(CUPTI_ACTIVITY_KIND_KERNEL).timed_kernels);

  CUgraphExec after = make_graph(&gpu);
  run_graph(&gpu, before, 3);
  run_graph(&gpu, after, 3);
  CHECK(cuGraphExecDestroy(before));
  CHECK(cuGraphExecDestroy(after));

  int launches = 0;
  CUpti_SubscriberHandle subscriber;
  CHECK(cuptiSubscribe(&subscriber, count_launches, &launches));
  CHECK(enable_launch_callback(subscriber));
  run_empty(&gpu, 2);
  CHECK(cuptiUnsubscribe(subscriber));
  report("callbacks", launches);
  CHECK(cuptiFinalize());
}

// It subscribes only to hold CUPTI, as Mosaic GPU does, so it has no callback.
SCENARIO(serial_guest_with_null_callback) {
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 5);
  CUpti_SubscriberHandle subscriber, second;
  CHECK(cuptiSubscribe(&subscriber, NULL, NULL));
  report("second", cuptiSubscribe(&second, count_launches, NULL));

  start_profiling(CUPTI_ACTIVITY_KIND_KERNEL);
  run_empty(&gpu, 10);
  report("kernels", stop_profiling(CUPTI_ACTIVITY_KIND_KERNEL).timed_kernels);
  report("unsubscribing", cuptiUnsubscribe(subscriber));
}

SCENARIO(guest_for_one_context) {
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 5);
  CHECK(cuptiActivityRegisterCallbacks(give_buffer, take_buffer));
  CHECK(cuptiActivityEnableContext(gpu.context, KERNELS_KIND));
  run_empty(&gpu, 10);
  CHECK(cuptiActivityDisableContext(gpu.context, KERNELS_KIND));
  run_empty(&gpu, 5);
  CHECK(cuptiActivityFlushAll(FORCED));
  report("kernels", take_seen().timed_kernels);
}

SCENARIO(guest_that_registered_first) {
  start_profiling(KERNELS_KIND);
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 10);
  report("kernels", stop_profiling(KERNELS_KIND).timed_kernels);
}

SCENARIO(guest_that_subscribed_first) {
  int launches = 0;
  CUpti_SubscriberHandle subscriber;
  CHECK(cuptiSubscribe(&subscriber, count_launches, &launches));
  CHECK(enable_launch_callback(subscriber));

  const struct gpu gpu = open_gpu(0);
  start_profiling(KERNELS_KIND);
  run_empty(&gpu, 10);
  report("kernels", stop_profiling(KERNELS_KIND).timed_kernels);
  report("callbacks", launches);
  CHECK(cuptiUnsubscribe(subscriber));
}
