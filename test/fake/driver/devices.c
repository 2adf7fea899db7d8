// What the driver says about a GPU.
#include "driver.h"

// Those of an H100.
static const struct {
  unsigned attribute;
  int value;
} attributes[] = {
    {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1980000},
    {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
    {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2619000},
    {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120},
    {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 50 << 20},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 228 << 10},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
    {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 1024},
};

CUresult check_device(CUdevice device) {
  const bool exists = device >= 0 && device < fake_gpu_count();
  return exists ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetCount(int *count) {
  BEGIN(cuDeviceGetCount, DRIVER);
  *count = fake_gpu_count();
  return END(CUDA_SUCCESS);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  BEGIN(cuDeviceGetName, DRIVER);
  REQUIRE(check_device(device));
  snprintf(name, (size_t)size, "%s", GPU_NAME);
  return END(CUDA_SUCCESS);
}

CUresult cuDeviceGetAttribute(int *value, unsigned attribute, CUdevice device) {
  BEGIN(cuDeviceGetAttribute, DRIVER);
  REQUIRE(check_device(device));
  for (size_t i = 0; i < COUNT(attributes); i++) {
    if (attributes[i].attribute != attribute) continue;
    *value = attributes[i].value;
    return END(CUDA_SUCCESS);
  }
  return END(CUDA_ERROR_INVALID_VALUE);
}

// The first version names the whole GPU, even for a MIG instance.
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
  BEGIN(cuDeviceGetUuid, DRIVER);
  REQUIRE(check_device(device));
  fake_gpu_uuid(device, (uint8_t *)uuid->bytes);
  return END(CUDA_SUCCESS);
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
  BEGIN(cuDeviceGetUuid_v2, DRIVER);
  REQUIRE(check_device(device));
  fake_gpu_uuid(device, (uint8_t *)uuid->bytes);
  if (fake_setting("driver.mig", 0)) uuid->bytes[0] = 0x11;
  return END(CUDA_SUCCESS);
}
