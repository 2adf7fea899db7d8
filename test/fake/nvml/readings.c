// The readings that the fake has.
#include "nvml.h"

#define GIB (1ULL << 30)
#define ENERGY_STEP (100 * MILLISECOND)  // the counter moves ten times a second

static int64_t watts(nvmlDevice_t device) { return device_setting(device, "watts", 300); }

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory) {
  ENTER_DEVICE(device);
  memory->total = 80 * GIB;
  memory->reserved = 1 * GIB;
  memory->used = 9 * GIB;
  memory->free = 70 * GIB;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *milliwatts) {
  ENTER_DEVICE(device);
  *milliwatts = (unsigned)watts(device) * 1000;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, unsigned sensor, unsigned *celsius) {
  ENTER_DEVICE(device);
  *celsius = (unsigned)device_setting(device, "celsius", 40);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long *millijoules) {
  ENTER_DEVICE(device);
  const int64_t last_step = fake_now() / ENERGY_STEP * ENERGY_STEP;
  const int64_t at_steady_power = watts(device) * (last_step / MILLISECOND);
  *millijoules = (unsigned long long)device_setting(device, "millijoules", at_steady_power);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *utilization) {
  ENTER_DEVICE(device);
  if (device_setting(device, "mig", UNSET) != UNSET) return NVML_ERROR_NOT_SUPPORTED;
  utilization->memory = 0;
  return read_setting(device, "utilization", &utilization->gpu);
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned *lanes) {
  ENTER_DEVICE(device);
  return read_setting(device, "pcie_lanes", lanes);
}

nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t device, unsigned *lanes) {
  ENTER_DEVICE(device);
  return read_setting(device, "pcie_max_lanes", lanes);
}

// Each link has a number of errors that shows which link and which counter was asked for.
nvmlReturn_t nvmlDeviceGetNvLinkErrorCounter(nvmlDevice_t device, unsigned link, unsigned counter,
                                             unsigned long long *errors) {
  ENTER_DEVICE(device);
  if (link >= device_setting(device, "links", 0)) return NVML_ERROR_INVALID_ARGUMENT;
  if (!device_setting(device, "echo", 0)) return NVML_ERROR_NOT_SUPPORTED;
  *errors = 100 * (counter + 1) + link;
  return NVML_SUCCESS;
}
