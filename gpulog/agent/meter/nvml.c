// A GPU's energy counter.
#include <dlfcn.h>

#include "meter/api.h"
#include "meter/private.h"

struct nvml {
  GL_NVML_FUNCTIONS(GL_FUNCTION_POINTER)
};

// A child of a fork inherits it.
static const void *functions;

static const struct nvml *nvml(void) {
  gl_assert_unlocked();
  return LOAD(functions);
}

static bool load(void) {
#define SYMBOL(name, parameters) {"nvml" #name, offsetof(struct nvml, name)},
  static const struct gl_symbol symbols[] = {GL_NVML_FUNCTIONS(SYMBOL)};
  if (nvml()) return true;
  struct nvml found;
  void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  if (!library || !gl_bind(library, symbols, COUNT(symbols), &found) || found.Init_v2()) return false;
  gl_publish(&functions, &found, sizeof found);
  return nvml();
}

bool gl_nvml_energy(void *gpu, u64 *millijoules) { return !nvml()->DeviceGetTotalEnergyConsumption(gpu, millijoules); }

void *gl_nvml_gpu(int device) {
  if (!load()) return NULL;
  char uuid[GL_UUID_TEXT];
  gl_cuda_gpu_uuid(device, uuid);
  void *gpu;
  u64 millijoules;
  if (nvml()->DeviceGetHandleByUUID(uuid, &gpu) || !gl_nvml_energy(gpu, &millijoules)) return NULL;
  return gpu;
}
