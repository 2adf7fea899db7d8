// Memory that is created and mapped in separate steps.
#include "../../api/memory.h"
#include "../program.h"

static CUmemGenericAllocationHandle create(unsigned location, size_t bytes) {
  const bool on_device = location == CU_MEM_LOCATION_TYPE_DEVICE;
  const CUmemAllocationProp properties = {
      .type = CU_MEM_ALLOCATION_TYPE_PINNED,
      .requestedHandleTypes = on_device ? CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR : 0,
      .location = {.type = location},
  };
  CUmemGenericAllocationHandle handle;
  CHECK(cuMemCreate(&handle, bytes, &properties, 0));
  return handle;
}

static CUdeviceptr reserve(size_t bytes) {
  CUdeviceptr range;
  CHECK(cuMemAddressReserve(&range, bytes, 0, 0, 0));
  return range;
}

static void map(CUdeviceptr address, size_t bytes, CUmemGenericAllocationHandle handle) {
  const CUmemAccessDesc access = {{.type = CU_MEM_LOCATION_TYPE_DEVICE}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CHECK(cuMemMap(address, bytes, 0, handle, 0));
  CHECK(cuMemSetAccess(address, bytes, &access, 1));
}

static CUmemGenericAllocationHandle import(CUmemGenericAllocationHandle handle) {
  int descriptor;
  CUmemGenericAllocationHandle imported;
  CHECK(cuMemExportToShareableHandle(&descriptor, handle, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
  CHECK(cuMemImportFromShareableHandle(&imported, (void *)(intptr_t)descriptor,
                                       CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
  return imported;
}

// Each step also frees or creates some other memory, so that the test can tell that it has been seen.
SCENARIO(physical_memory) {
  const size_t bytes = 64 * MIB;
  open_gpu(0);
  const CUdeviceptr range = reserve(3 * bytes);
  CUmemGenericAllocationHandle handle = create(CU_MEM_LOCATION_TYPE_DEVICE, bytes);
  wait_for_test("created");

  const CUmemGenericAllocationHandle imported = import(handle);
  map(range, bytes, handle);
  map(range + bytes, bytes, imported);
  map(range + 2 * bytes, bytes, handle);
  const CUmemGenericAllocationHandle other = create(CU_MEM_LOCATION_TYPE_DEVICE, 2 * MIB);
  wait_for_test("mapped three times");

  CHECK(cuMemRelease(handle));
  CHECK(cuMemRelease(imported));
  CHECK(cuMemRelease(other));
  wait_for_test("released while mapped");

  CHECK(cuMemRetainAllocationHandle(&handle, (void *)range));
  CHECK(cuMemUnmap(range, 3 * bytes));
  create(CU_MEM_LOCATION_TYPE_DEVICE, 4 * MIB);
  wait_for_test("retained and unmapped");

  CHECK(cuMemRelease(handle));
  wait_for_test("released again");
}

// Remaps 4 MiB of the host's, in two pieces, more often than any queue of changes is long.
SCENARIO(remapped_host_memory) {
  const struct gpu gpu = open_gpu(0);
  const CUdeviceptr range = reserve(4 * MIB);
  for (int i = 0; i < 1000; i++) {
    for (size_t offset = 0; offset < 4 * MIB; offset += 2 * MIB) {
      const CUmemGenericAllocationHandle handle = create(CU_MEM_LOCATION_TYPE_HOST_NUMA, 2 * MIB);
      map(range + offset, 2 * MIB, handle);
      CHECK(cuMemRelease(handle));
    }
    CHECK(cuMemUnmap(range, 4 * MIB));
  }
  run_empty(&gpu, 1);
}
