// The floor under any kernel tracer: an injected library that has CUPTI record kernels, and discards them.
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

enum { BUFFER = 256 << 10, CONCURRENT_KERNEL = 10 };

static void request(uint8_t **buffer, size_t *size, size_t *most) {
  *buffer = malloc(*size = BUFFER);
  *most = 0;
}

static void complete(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t valid) {
  (void)context, (void)stream, (void)size, (void)valid;
  free(buffer);
}

int InitializeInjection(void) {
  void *cupti = dlopen("libcupti.so.13", RTLD_LAZY);
  if (!cupti) cupti = dlopen("/usr/local/cuda/extras/CUPTI/lib64/libcupti.so", RTLD_LAZY);
  if (!cupti) cupti = dlopen("/usr/local/cuda/lib64/libcupti.so", RTLD_LAZY);
  int (*callbacks)(void *, void *) = dlsym(cupti, "cuptiActivityRegisterCallbacks"),
                                (*enable)(int) = dlsym(cupti, "cuptiActivityEnable");
  if (!cupti || callbacks(request, complete) || enable(CONCURRENT_KERNEL)) abort();
  return 1;
}
