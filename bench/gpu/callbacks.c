// The least that counting launches through CUPTI can cost: an injected library whose callback does nothing.
#include <stdint.h>

#include "load_cupti.h"

enum { DRIVER_CALLS = 1 };  // CUPTI's domain

// CUPTI's ids of cuLaunchKernel, cuGraphLaunch and cuLaunchKernelEx.
static const uint32_t launch_calls[] = {307, 514, 652};

static void on_call(void *data, int domain, uint32_t id, const void *info) {
  (void)data;
  (void)domain;
  (void)id;
  (void)info;
}

// The driver calls this when CUDA_INJECTION64_PATH names the library.
int InitializeInjection(void) {
  void *cupti = load_cupti();
  int (*subscribe)(void **, void *, void *) = dlsym(cupti, "cuptiSubscribe");
  int (*enable)(uint32_t, void *, int, uint32_t) = dlsym(cupti, "cuptiEnableCallback");
  void *subscriber;
  if (subscribe(&subscriber, on_call, NULL)) abort();
  for (size_t i = 0; i < sizeof launch_calls / sizeof *launch_calls; i++) {
    if (enable(1, subscriber, DRIVER_CALLS, launch_calls[i])) abort();
  }
  return 1;
}
