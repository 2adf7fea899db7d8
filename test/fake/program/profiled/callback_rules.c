// What CUPTI does with subscribers and callbacks, with nothing injected.
#include <dirent.h>

#include "profiler.h"

SCENARIO(rule_one_subscriber) {
  const struct gpu gpu = open_gpu(0);
  int launches = 0;
  CUpti_SubscriberHandle first, second;
  CHECK(cuptiSubscribe(&first, count_launches, &launches));
  report("second", cuptiSubscribe(&second, count_launches, &launches));
  run_empty(&gpu, 5);
  CHECK(enable_launch_callback(first));
  run_empty(&gpu, 10);
  report("launches while enabled", launches);

  CHECK(cuptiUnsubscribe(first));
  report("after the first has left", cuptiSubscribe(&second, count_launches, &launches));
  CHECK(cuptiUnsubscribe(second));
}

static int count_threads(void) {
  DIR *tasks = opendir("/proc/self/task");
  EXPECT(tasks);
  int count = 0;
  while (readdir(tasks)) count++;
  closedir(tasks);
  return count;
}

static void *wait_for_ever(void *unused) {
  pause();
  return NULL;
}

SCENARIO(rule_first_client_starts_a_thread) {
  open_gpu(0);
  start_thread(wait_for_ever, NULL);  // a sanitizer starts a thread of its own with the program's first
  const int before = count_threads();
  CHECK(cuptiGetVersion(&(uint32_t){0}));
  CHECK(cuptiGetTimestamp(&(uint64_t){0}));
  report("by questions", count_threads() - before);

  CUpti_SubscriberHandle subscriber;
  CHECK(cuptiSubscribe(&subscriber, count_launches, NULL));
  const int subscribed = count_threads();
  report("any by subscribing", subscribed > before);  // a real CUPTI starts a second if a context is open
  CHECK(cuptiActivityRegisterCallbacks(give_buffer, take_buffer));
  report("more by registering", count_threads() - subscribed);
  CHECK(cuptiUnsubscribe(subscriber));
}

SCENARIO(rule_finalize_ends_everything) {
  const struct gpu gpu = open_gpu(0);
  int launches = 0;
  CUpti_SubscriberHandle subscriber;
  CHECK(cuptiSubscribe(&subscriber, count_launches, &launches));
  CHECK(enable_launch_callback(subscriber));
  start_profiling(KERNELS_KIND);
  run_empty(&gpu, 5);
  CHECK(cuptiActivityFlushAll(FORCED));
  CHECK(cuptiFinalize());

  report("subscribing again", cuptiSubscribe(&subscriber, count_launches, &launches));
  CHECK(cuptiActivityRegisterCallbacks(give_buffer, take_buffer));
  run_empty(&gpu, 10);
  CHECK(cuptiActivityFlushAll(FORCED));
  report("kernels", take_seen().kernels);
  report("callbacks", launches);
  CHECK(cuptiUnsubscribe(subscriber));
}

static void report_callback(void *context, unsigned domain, uint32_t id, const void *info) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    const CUpti_ResourceData *resource = info;
    report("the ending context is named", resource->context == context);
    report("and has an id", cuCtxGetId(resource->context, &(unsigned long long){0}) == CUDA_SUCCESS);
    return;
  }
  const CUpti_CallbackData *call = info;
  if (call->callbackSite != CUPTI_API_EXIT) return;
  const cuMemHostAlloc_params *parameters = call->functionParams;
  report(call->functionName, *(const CUresult *)call->functionReturnValue);
  report("bytes", (int64_t)parameters->bytesize);
  report("flags", parameters->Flags);
  report("has memory", *parameters->pp != NULL);
}

SCENARIO(rule_callbacks_pass_parameters) {
  const struct gpu gpu = open_new_context();
  CUpti_SubscriberHandle subscriber;
  CHECK(cuptiSubscribe(&subscriber, report_callback, gpu.context));
  CHECK(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc));
  CHECK(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING));
  allocate_mapped(4096);
  CHECK(cuCtxDestroy_v2(gpu.context));
  CHECK(cuptiUnsubscribe(subscriber));
}

static void launch_from_callback(void *gpu, unsigned domain, uint32_t id, const void *info) {
  static int callbacks;
  const CUpti_CallbackData *call = info;
  report("callbacks", ++callbacks);
  if (callbacks == 1) {
    report("the kernel is named", strcmp(call->symbolName, "shaped") == 0);
    *call->correlationData = 5;
    launch_empty(gpu, 1);
  } else if (callbacks == 4) {
    report("kept from the entry", (int64_t)*call->correlationData);
  }
}

SCENARIO(rule_callbacks_nest) {
  struct gpu gpu = open_gpu(0);
  CUlibrary library;
  gpu.kernels[SHAPED] = load_kernel(&library, SHAPED);
  CUpti_SubscriberHandle subscriber;
  CHECK(cuptiSubscribe(&subscriber, launch_from_callback, &gpu));
  CHECK(enable_launch_callback(subscriber));
  start_profiling(KERNELS_KIND);
  launch(&gpu, SHAPED, 0, 0, 0);
  synchronize(&gpu);
  report("records", stop_profiling(KERNELS_KIND).kernels);
  CHECK(cuptiUnsubscribe(subscriber));
}
