// The calls that expandable allocators use. They only hand out numbers: no work can use this memory.
//
// CUPTI has a record when a mapping is given access, and another when that mapping ends. They name no context.
#include "memory.h"

enum { GRANULE = 2 << 20, MOST_HANDLES = 64, MOST_MAPPINGS = 64 };

// A handle is an index, and is used again once nothing refers to it.
static struct physical {
  CUmemLocation location;
  int references;
} memories[MOST_HANDLES];

static struct mapping {
  CUdeviceptr address;  // 0 in a free place
  size_t bytes;
  CUmemGenericAllocationHandle handle;
  bool accessible;
} mappings[MOST_MAPPINGS];

static CUresult check_size(size_t bytes) {
  const bool whole_granules = bytes > 0 && bytes % GRANULE == 0;
  return whole_granules ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult check_handle(CUmemGenericAllocationHandle handle) {
  return handle < MOST_HANDLES && memories[handle].references ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult new_handle(CUmemGenericAllocationHandle *handle, CUmemLocation location) {
  for (*handle = 1; *handle < MOST_HANDLES; ++*handle) {
    if (memories[*handle].references) continue;
    memories[*handle] = (struct physical){.location = location, .references = 1};
    return CUDA_SUCCESS;
  }
  return CUDA_ERROR_OUT_OF_MEMORY;
}

static struct mapping *mapping_at(CUdeviceptr address) {
  for (size_t i = 0; i < MOST_MAPPINGS; i++) {
    if (mappings[i].address == address) return &mappings[i];
  }
  return NULL;
}

static void record(const struct call *call, struct mapping mapping, bool released) {
  const CUmemLocation location = memories[mapping.handle].location;
  struct context none = {.id = UINT32_MAX, .device = location.id};
  const struct allocation allocation = {
      .address = mapping.address, .bytes = mapping.bytes, .kind = memory_kind_at(location), .context = &none};
  if (tracer) tracer->memory_changed(call, allocation, released);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes, const CUmemAllocationProp *properties,
                     unsigned long long flags) {
  const cuMemCreate_params parameters = {handle, bytes, properties, flags};
  BEGIN(cuMemCreate, DRIVER, .parameters = &parameters);
  REQUIRE(check_size(bytes));
  if (properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE) REQUIRE(check_device(properties->location.id));
  return END(new_handle(handle, properties->location));
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  const cuMemRelease_params parameters = {handle};
  BEGIN(cuMemRelease, DRIVER, .parameters = &parameters);
  REQUIRE(check_handle(handle));
  memories[handle].references--;
  return END(CUDA_SUCCESS);
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address) {
  const cuMemRetainAllocationHandle_params parameters = {handle, address};
  BEGIN(cuMemRetainAllocationHandle, DRIVER, .parameters = &parameters);
  const struct mapping *mapping = mapping_at((uintptr_t)address);
  if (!mapping) return END(CUDA_ERROR_INVALID_VALUE);
  *handle = mapping->handle;
  memories[*handle].references++;
  return END(CUDA_SUCCESS);
}

// What it gives is no descriptor, and is good only in this process.
CUresult cuMemExportToShareableHandle(void *shared, CUmemGenericAllocationHandle handle, unsigned type,
                                      unsigned long long flags) {
  BEGIN(cuMemExportToShareableHandle, DRIVER);
  REQUIRE(check_handle(handle));
  *(int *)shared = (int)handle;
  return END(CUDA_SUCCESS);
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *shared, unsigned type) {
  BEGIN(cuMemImportFromShareableHandle, DRIVER);
  REQUIRE(check_handle((uintptr_t)shared));
  return END(new_handle(handle, memories[(uintptr_t)shared].location));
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
  REQUIRE(check_handle(handle));
  REQUIRE(check_size(bytes));
  struct mapping *mapping = mapping_at(0);
  if (!mapping) return END(CUDA_ERROR_OUT_OF_MEMORY);
  *mapping = (struct mapping){.address = address, .bytes = bytes, .handle = handle};
  memories[handle].references++;
  return END(CUDA_SUCCESS);
}

// Visits the adjacent mappings that make up a range.
static CUresult each_mapping(const struct call *call, CUdeviceptr address, size_t bytes,
                             void (*visit)(const struct call *call, struct mapping *mapping)) {
  for (const CUdeviceptr end = address + bytes; address < end;) {
    struct mapping *mapping = mapping_at(address);
    if (!mapping || mapping->bytes > end - address) return CUDA_ERROR_INVALID_VALUE;
    address += mapping->bytes;
    visit(call, mapping);
  }
  return CUDA_SUCCESS;
}

static void give_access(const struct call *call, struct mapping *mapping) {
  if (!mapping->accessible) record(call, *mapping, false);
  mapping->accessible = true;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *accesses, size_t count) {
  BEGIN(cuMemSetAccess, DRIVER);
  return END(each_mapping(&call, address, bytes, give_access));
}

static void unmap(const struct call *call, struct mapping *mapping) {
  if (mapping->accessible) record(call, *mapping, true);
  memories[mapping->handle].references--;
  mapping->address = 0;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  const cuMemUnmap_params parameters = {address, bytes};
  BEGIN(cuMemUnmap, DRIVER, .parameters = &parameters);
  return END(each_mapping(&call, address, bytes, unmap));
}
