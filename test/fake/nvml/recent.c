// The functions that release 510, the oldest that the exporter takes, lacks.
#include "nvml.h"

enum { VERSION_SHIFT = 24, FABRIC_VERSION_WITH_SUMMARY = 3 };

nvmlReturn_t nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t device, nvmlGpuFabricInfoV_t *fabric) {
  ENTER_DEVICE(device);
  if (fabric->version >> VERSION_SHIFT == FABRIC_VERSION_WITH_SUMMARY) {
    const int64_t summary = device_setting(device, "fabric_summary", UNSET);
    if (summary == UNSET) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    fabric->healthSummary = (unsigned char)summary;
  }
  fabric->state = (unsigned char)device_setting(device, "fabric_state", 0);
  fabric->status = (nvmlReturn_t)device_setting(device, "fabric_status", NVML_SUCCESS);
  fabric->healthMask = (unsigned)device_setting(device, "fabric_mask", 0);
  fabric->cliqueId = (unsigned)device_setting(device, "fabric_clique", 0);
  memset(fabric->clusterUuid, (int)fabric->cliqueId, sizeof fabric->clusterUuid);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetSramEccErrorStatus(nvmlDevice_t device, nvmlEccSramErrorStatus_t *status) {
  ENTER_DEVICE(device);
  return read_setting(device, "sram_exceeded", &status->bThresholdExceeded);
}
