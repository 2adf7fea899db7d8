// The part of NVML that we use. test/agent/abi.cpp compares it with the real header.
#ifndef GPULOG_METER_API_H
#define GPULOG_METER_API_H

// Each function without its "nvml", and its parameters. All return 0 on success.
#define GL_NVML_FUNCTIONS(F)                               \
  F(Init_v2, (void))                                       \
  F(DeviceGetHandleByUUID, (const char *uuid, void **gpu)) \
  F(DeviceGetTotalEnergyConsumption, (void *gpu, unsigned long long *millijoules))

#endif
