// A library with the marks that linking libcupti_static.a leaves: two imports, a kernel's name, and a destructor.
#include <dlfcn.h>

#include "../program.h"

__attribute__((weak)) int acc_get_device_type(void);

const void *const marks[] = {acc_get_device_type, dlmopen, "__CuptiCnpEntryExitHeplerKernel"};

// What a C++ compiler does for a global object.
extern void *__dso_handle;
int __cxa_atexit(void (*destructor)(void *), void *object, void *library);

static void destroy(void *object) {}

__attribute__((constructor)) static void construct(void) { __cxa_atexit(destroy, NULL, &__dso_handle); }

SCENARIO(beside_static_cupti) {
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 10);
}
