// The calls that expandable allocators use. CUPTI has callbacks for them and no records, so they
// only hand out numbers: no work can use this memory.
#include "driver.h"

enum { GRANULE = 2 << 20 };

static CUmemGenericAllocationHandle last_handle;

static CUresult check_size(size_t bytes) {
  const bool whole_granules = bytes > 0 && bytes % GRANULE == 0;
  return whole_granules ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes, const CUmemAllocationProp *properties,
                     unsigned long long flags) {
  const cuMemCreate_params parameters = {handle, bytes, properties, flags};
  BEGIN(cuMemCreate, DRIVER, .parameters = &parameters);
  REQUIRE(check_size(bytes));
  if (properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE) REQUIRE(check_device(properties->location.id));
  *handle = ++last_handle;
  return END(CUDA_SUCCESS);
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr wanted,
                             unsigned long long flags) {
  static CUdeviceptr next = 1ULL << 59;
  BEGIN(cuMemAddressReserve, DRIVER);
  REQUIRE(check_size(bytes));
  *address = next;
  next += bytes;
  return END(CUDA_SUCCESS);
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
  const cuMemMap_params parameters = {address, bytes, offset, handle, flags};
  BEGIN(cuMemMap, DRIVER, .parameters = &parameters);
  if (handle == 0 || handle > last_handle) return END(CUDA_ERROR_INVALID_VALUE);
  return END(check_size(bytes));
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  const cuMemUnmap_params parameters = {address, bytes};
  BEGIN(cuMemUnmap, DRIVER, .parameters = &parameters);
  return END(check_size(bytes));
}
