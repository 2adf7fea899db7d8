// The processes on a GPU or an instance.
#include "nvml.h"

// Gives the number of processes, and fails if the caller has room for fewer.
static nvmlReturn_t count_processes(nvmlDevice_t device, unsigned *count) {
  const unsigned room = *count;
  *count = device_setting(device, "pid", 0) ? (unsigned)device_setting(device, "processes", 1) : 0;
  return *count > room ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned *count, nvmlProcessInfo_t *infos) {
  ENTER_DEVICE(device);
  TRY(count_processes(device, count));
  for (unsigned i = 0; i < *count; i++) {
    infos[i] = (nvmlProcessInfo_t){
        .pid = (unsigned)device_setting(device, "pid", 0) + i,
        .usedGpuMemory = (unsigned long long)device_setting(device, "process_mib", 100) << 20,
    };
  }
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetProcessUtilization(nvmlDevice_t device, nvmlProcessUtilizationSample_t *samples,
                                             unsigned *count, unsigned long long since) {
  ENTER_DEVICE(device);
  unsigned utilization;
  TRY(read_setting(device, "utilization", &utilization));
  if (!utilization) return NVML_ERROR_NOT_FOUND;
  TRY(count_processes(device, count));
  for (unsigned i = 0; i < *count; i++) {
    samples[i] = (nvmlProcessUtilizationSample_t){
        .pid = (unsigned)device_setting(device, "pid", 0) + i,
        .timeStamp = (unsigned long long)(fake_clock(CLOCK_REALTIME) / MICROSECOND),
        .smUtil = utilization / *count,
    };
  }
  return NVML_SUCCESS;
}
