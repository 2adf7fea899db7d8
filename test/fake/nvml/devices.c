// Initialisation, and finding and naming the GPUs.
#include "nvml.h"

struct nvmlDevice_st devices[MOST_GPUS];
static int users;

nvmlReturn_t check_call(const char *function) {
  fake_reread_script_file();
  TRY(fake_scripted(function));
  return users ? NVML_SUCCESS : NVML_ERROR_UNINITIALIZED;
}

static void name_setting(nvmlDevice_t device, const char *name, char setting[LONGEST_SETTING]) {
  if (device->parent) {
    snprintf(setting, LONGEST_SETTING, "gpu%d.mig%d.%s", device->parent->index, device->index, name);
  } else {
    snprintf(setting, LONGEST_SETTING, "gpu%d.%s", device->index, name);
  }
}

int64_t device_setting(nvmlDevice_t device, const char *name, int64_t fallback) {
  char setting[LONGEST_SETTING];
  name_setting(device, name, setting);
  return fake_setting(setting, fallback);
}

void set_device_setting(nvmlDevice_t device, const char *name, int64_t value) {
  char setting[LONGEST_SETTING];
  name_setting(device, name, setting);
  fake_set(setting, value);
}

nvmlReturn_t read_setting(nvmlDevice_t device, const char *name, unsigned *value) {
  const int64_t setting = device_setting(device, name, UNSET);
  if (setting == UNSET) return NVML_ERROR_NOT_SUPPORTED;
  *value = (unsigned)setting;
  return NVML_SUCCESS;
}

nvmlReturn_t check_device(nvmlDevice_t device) {
  if (!device) return NVML_ERROR_INVALID_ARGUMENT;
  if (device->parent) return check_device(device->parent);
  if (device_setting(device, "forbidden", 0)) return NVML_ERROR_NO_PERMISSION;
  if (device_setting(device, "lost", 0)) return NVML_ERROR_GPU_IS_LOST;
  return NVML_SUCCESS;
}

static nvmlReturn_t copy_text(char *to, unsigned size, const char *text) {
  if (strlen(text) >= size) return NVML_ERROR_INSUFFICIENT_SIZE;
  memcpy(to, text, strlen(text) + 1);
  return NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t result) {
  switch (result) {
    case NVML_SUCCESS:
      return "Success";
    case NVML_ERROR_NOT_SUPPORTED:
      return "Not Supported";
    case NVML_ERROR_NO_PERMISSION:
      return "Insufficient Permissions";
    case NVML_ERROR_GPU_IS_LOST:
      return "GPU is lost";
    default:
      return "Unknown Error";
  }
}

nvmlReturn_t nvmlInit_v2(void) {
  LOCK_UNTIL_RETURN();
  fake_reread_script_file();
  TRY(fake_scripted(__func__));
  for (int i = 0; i < MOST_GPUS; i++) devices[i].index = i;
  users++;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown(void) {
  ENTER();
  users--;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned size) {
  ENTER();
  const int release = (int)fake_setting("nvml.driver", 58000);
  snprintf(version, size, "%d.%02d", release / 100, release % 100);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetNVMLVersion(char *version, unsigned size) {
  ENTER();
  return copy_text(version, size, "13.580.00");
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int *version) {
  ENTER();
  *version = 13000;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetProcessName(unsigned pid, char *name, unsigned size) {
  ENTER();
  return copy_text(name, size, "program");
}

// The count includes the GPUs that are lost or forbidden.
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) {
  ENTER();
  *count = (unsigned)fake_gpu_count();
  return NVML_SUCCESS;
}

static nvmlReturn_t open_device(unsigned index, nvmlDevice_t *device) {
  TRY(check_device(&devices[index]));
  *device = &devices[index];
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device) {
  ENTER();
  if (index >= (unsigned)fake_gpu_count()) return NVML_ERROR_INVALID_ARGUMENT;
  return open_device(index, device);
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device) {
  ENTER();
  for (int i = 0; i < fake_gpu_count(); i++) {
    char text[UUID_TEXT_BYTES];
    fake_gpu_uuid_text(i, text);
    if (strcmp(text, uuid) == 0) return open_device((unsigned)i, device);
  }
  return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned size) {
  ENTER_DEVICE(device);
  char text[UUID_TEXT_BYTES];
  if (device->parent) {
    snprintf(text, sizeof text, "MIG-%d-%d", device->parent->index, device->index);
  } else {
    fake_gpu_uuid_text(device->index, text);
  }
  return copy_text(uuid, size, text);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned size) {
  ENTER_DEVICE(device);
  char text[LONGEST_SETTING] = GPU_NAME;
  if (device->parent) name_instance(device, text);
  return copy_text(name, size, text);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci) {
  ENTER_DEVICE(device);
  *pci = (nvmlPciInfo_t){.bus = (unsigned)device->index + 1};
  snprintf(pci->busId, sizeof pci->busId, "00000000:%02X:00.0", pci->bus);
  return NVML_SUCCESS;
}
