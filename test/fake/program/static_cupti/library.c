// A library with the marks that linking libcupti_static.a leaves: two imports, a kernel's name, and a destructor.
#include <dlfcn.h>
#include <stdlib.h>

#include "../program.h"

__attribute__((weak)) int acc_get_device_type(void);

const void *const marks[] = {acc_get_device_type, dlmopen, "__CuptiCnpEntryExitHeplerKernel"};

static void destroy(void) {}

__attribute__((constructor)) static void construct(void) { atexit(destroy); }

SCENARIO(beside_static_cupti) {
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 10);
}
