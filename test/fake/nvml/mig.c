// MIG. A GPU instance's handle is that of its first compute instance.
#include "nvml.h"

enum { SLICES = 7, GB_IN_A_SLICE = 10, PROFILE_ID_OF_ONE_SLICE = 19 };

static struct nvmlDevice_st instances[MOST_GPUS][SLICES];

static unsigned slices(nvmlDevice_t instance) { return (unsigned)device_setting(instance, "slices", 1); }

static unsigned compute_slices(nvmlDevice_t instance) {
  return (unsigned)device_setting(instance, "compute_slices", slices(instance));
}

static unsigned instance_id(nvmlDevice_t instance) {
  return (unsigned)device_setting(instance, "instance", instance->index + 1);
}

// Returns null if the GPU has no such compute instance.
static nvmlDevice_t instance_at(nvmlDevice_t gpu, unsigned index) {
  if (index >= SLICES || index >= device_setting(gpu, "mig", 0)) return NULL;
  nvmlDevice_t instance = &instances[gpu->index][index];
  *instance = (struct nvmlDevice_st){.index = (int)index, .parent = gpu};
  return instance;
}

void name_instance(nvmlDevice_t instance, char name[LONGEST_SETTING]) {
  const unsigned all = slices(instance);
  const unsigned own = compute_slices(instance);
  if (own == all) {
    snprintf(name, LONGEST_SETTING, GPU_NAME " MIG %ug.%ugb", all, all * GB_IN_A_SLICE);
  } else {
    snprintf(name, LONGEST_SETTING, GPU_NAME " MIG %uc.%ug.%ugb", own, all, all * GB_IN_A_SLICE);
  }
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending) {
  ENTER_DEVICE(device);
  *current = device_setting(device, "mig", UNSET) != UNSET;
  *pending = *current;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned *count) {
  ENTER_DEVICE(device);
  *count = SLICES;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index, nvmlDevice_t *instance) {
  ENTER_DEVICE(device);
  *instance = instance_at(device, index);
  return *instance ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned *id) {
  ENTER_DEVICE(device);
  if (!device->parent) return NVML_ERROR_NOT_SUPPORTED;
  *id = instance_id(device);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetAttributes_v2(nvmlDevice_t device, nvmlDeviceAttributes_t *attributes) {
  ENTER_DEVICE(device);
  if (!device->parent) return NVML_ERROR_NOT_SUPPORTED;
  *attributes = (nvmlDeviceAttributes_t){
      .gpuInstanceSliceCount = slices(device),
      .computeInstanceSliceCount = compute_slices(device),
  };
  return NVML_SUCCESS;
}

// Only the profile of the whole GPU is described.
nvmlReturn_t nvmlDeviceGetGpuInstanceById(nvmlDevice_t device, unsigned id, nvmlGpuInstance_t *instance) {
  ENTER_DEVICE(device);
  for (unsigned i = 0; i < SLICES; i++) {
    nvmlDevice_t candidate = instance_at(device, i);
    if (!candidate || instance_id(candidate) != id) continue;
    *instance = (nvmlGpuInstance_t)candidate;
    return NVML_SUCCESS;
  }
  return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlGpuInstanceGetInfo(nvmlGpuInstance_t instance, nvmlGpuInstanceInfo_t *info) {
  nvmlDevice_t device = (nvmlDevice_t)instance;
  ENTER_DEVICE(device);
  *info = (nvmlGpuInstanceInfo_t){
      .device = device->parent,
      .id = instance_id(device),
      .profileId = (unsigned)device_setting(device, "profile_id", PROFILE_ID_OF_ONE_SLICE),
      .placement = {.start = (unsigned)device_setting(device, "start", device->index), .size = slices(device)},
  };
  return NVML_SUCCESS;
}
