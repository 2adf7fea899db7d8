// XID events. Each time that the script sets a GPU's `xid`, that GPU reports it once.
#include "nvml.h"

enum { NO_INSTANCE = 0xffffffff };

struct nvmlEventSet_st {
  int unused;
};

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t *set) {
  ENTER();
  *set = fake_zeroed(sizeof **set);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetFree(nvmlEventSet_t set) {
  ENTER();
  for (int i = 0; i < MOST_GPUS; i++) {
    if (devices[i].xid_events == set) devices[i].xid_events = NULL;
  }
  free(set);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long types, nvmlEventSet_t set) {
  ENTER_DEVICE(device);
  if (types & nvmlEventTypeXidCriticalError) device->xid_events = set;
  return NVML_SUCCESS;
}

static bool take_event(nvmlEventSet_t set, nvmlEventData_t *event) {
  for (nvmlDevice_t device = devices; device < devices + MOST_GPUS; device++) {
    const int64_t code = device_setting(device, "xid", 0);
    if (device->xid_events != set || !code) continue;
    set_device_setting(device, "xid", 0);
    *event = (nvmlEventData_t){
        .device = device,
        .eventType = nvmlEventTypeXidCriticalError,
        .eventData = (unsigned long long)code,
        .gpuInstanceId = (unsigned)device_setting(device, "xid_instance", NO_INSTANCE),
        .computeInstanceId = NO_INSTANCE,
    };
    return true;
  }
  return false;
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t set, nvmlEventData_t *event, unsigned milliseconds) {
  ENTER();
  const int64_t deadline = fake_now() + milliseconds * MILLISECOND;
  while (!take_event(set, event)) {
    if (fake_now() >= deadline) return NVML_ERROR_TIMEOUT;
    fake_sleep(10 * MILLISECOND);
    fake_reread_script_file();
  }
  return NVML_SUCCESS;
}
