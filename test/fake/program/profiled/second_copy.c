// Guests that load a CUPTI of their own, from the path in the first argument, and use it as Triton's Proton does.
#include <dlfcn.h>

#include "profiler.h"

#define CALL(copy, function, ...) CHECK(((__typeof__(&function))dlsym(copy, #function))(__VA_ARGS__))

enum { NVTX_DOMAIN = 5, NVTX_PUSH = 16 };

static void *load_copy(void) {
  void *copy = dlopen(arguments[0], RTLD_LAZY | RTLD_LOCAL);
  EXPECT(copy && !dlerror());
  return copy;
}

// The fake refuses this, so it must not get that far.
static void switch_invalid_callback(void *copy, CUpti_SubscriberHandle subscriber, bool on) {
  CALL(copy, cuptiEnableCallback, on, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, 0);
}

static void profile_ten_with(void *copy, const struct gpu *gpu) {
  int launches = 0;
  CUpti_SubscriberHandle subscriber;
  CALL(copy, cuptiSubscribe, &subscriber, count_launches, &launches);
  CALL(copy, cuptiActivityEnable, KERNELS_KIND);
  CALL(copy, cuptiActivityRegisterCallbacks, give_buffer, take_buffer);
  CALL(copy, cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
  switch_invalid_callback(copy, subscriber, true);
  run_empty(gpu, 10);
  switch_invalid_callback(copy, subscriber, false);
  CALL(copy, cuptiActivityFlushAll, FORCED);
  CALL(copy, cuptiActivityDisable, KERNELS_KIND);
  CALL(copy, cuptiUnsubscribe, subscriber);
  CALL(copy, cuptiFinalize);
  report("kernels", take_seen().timed_kernels);
  report("callbacks", launches);
}

// Afterwards a profiler uses the CUPTI that the program links.
static void profile_with_both(void *copy, const struct gpu *gpu) {
  profile_ten_with(copy, gpu);
  start_profiling(KERNELS_KIND);
  run_empty(gpu, 10);
  report("kernels of the linked profiler", stop_profiling(KERNELS_KIND).timed_kernels);
}

SCENARIO(copy_loaded_later) {
  const struct gpu gpu = open_gpu(0);
  profile_with_both(load_copy(), &gpu);
}

SCENARIO(copy_loaded_first) {
  void *copy = load_copy();
  const struct gpu gpu = open_gpu(0);
  profile_with_both(copy, &gpu);
}

SCENARIO(copy_loaded_again) {
  const struct gpu gpu = open_gpu(0);
  CHECK(dlclose(load_copy()));
  profile_with_both(load_copy(), &gpu);
}

SCENARIO(copy_used_twice) {
  const struct gpu gpu = open_gpu(0);
  void *copy = load_copy();
  profile_ten_with(copy, &gpu);
  run_empty(&gpu, 10);
  profile_with_both(copy, &gpu);
}

SCENARIO(copy_left_unused) {
  const struct gpu gpu = open_gpu(0);
  uint32_t version;
  CALL(load_copy(), cuptiGetVersion, &version);
  report("it is of CUDA 12", version < 100);
  run_empty(&gpu, 20);
}

// It points NVTX at the library that it finds one of CUPTI's functions in.
SCENARIO(copy_used_for_nvtx) {
  const struct gpu gpu = open_gpu(0);
  void *copy = load_copy();
  Dl_info found;
  EXPECT(dladdr(dlsym(copy, "cuptiUnsubscribe"), &found));
  CHECK(setenv("NVTX_INJECTION64_PATH", found.dli_fname, true));

  CUpti_SubscriberHandle subscriber;
  CALL(copy, cuptiSubscribe, &subscriber, count_launches, &(int){0});
  CALL(copy, cuptiEnableCallback, 1, subscriber, NVTX_DOMAIN, NVTX_PUSH);
  report("NVTX will load CUPTI", strstr(getenv("NVTX_INJECTION64_PATH"), "/libcupti.so.13") != NULL);
  run_empty(&gpu, 20);
}
