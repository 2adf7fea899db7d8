// Memory of each kind.
#include "../program.h"

static CUmemGenericAllocationHandle create_physical(unsigned location, size_t bytes) {
  const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {.type = location}};
  CUmemGenericAllocationHandle handle;
  CHECK(cuMemCreate(&handle, bytes, &properties, 0));
  return handle;
}

// Maps two pieces of 2 MiB side by side, as an expandable allocator does.
static CUdeviceptr map_4_mib(unsigned location) {
  CUdeviceptr range;
  CHECK(cuMemAddressReserve(&range, 4 * MIB, 0, 0, 0));
  CHECK(cuMemMap(range, 2 * MIB, 0, create_physical(location, 2 * MIB), 0));
  CHECK(cuMemMap(range + 2 * MIB, 2 * MIB, 0, create_physical(location, 2 * MIB), 0));
  return range;
}

// Holds 84 MiB on the device, 8 MiB pinned and 7 MiB mapped, and then only 16, 0 and 1.
SCENARIO(memory) {
  const struct gpu gpu = open_gpu(0);
  CUdeviceptr device, pooled, managed;
  CHECK(cuMemAlloc_v2(&device, 64 * MIB));
  CHECK(cuMemAllocAsync(&pooled, 16 * MIB, gpu.stream));
  const CUdeviceptr range = map_4_mib(CU_MEM_LOCATION_TYPE_DEVICE);

  void *pinned;
  CHECK(cuMemHostAlloc(&pinned, 8 * MIB, 0));

  void *registered = aligned_alloc(4096, 2 * MIB);
  CHECK(cuMemHostRegister_v2(registered, 2 * MIB, CU_MEMHOSTREGISTER_DEVICEMAP));
  CHECK(cuMemAllocManaged(&managed, 4 * MIB, CU_MEM_ATTACH_GLOBAL));
  allocate_mapped(MIB);
  run_empty(&gpu, 1);
  wait_for_test("allocated");

  CHECK(cuMemFree_v2(device));
  CHECK(cuMemUnmap(range, 4 * MIB));
  CHECK(cuMemFreeHost(pinned));
  CHECK(cuMemHostUnregister(registered));
  free(registered);
  CHECK(cuMemFree_v2(managed));
  wait_for_test("freed");

  CHECK(cuMemFreeAsync(pooled, gpu.stream));
  run_empty(&gpu, 1);
  wait_for_test("pool emptied");
}

SCENARIO(mapped_memory) {
  static void *registered;
  registered = aligned_alloc(4096, 2 * MIB);
  open_gpu(0);
  allocate_mapped(MIB);
  CHECK(cuMemHostRegister_v2(registered, 2 * MIB, CU_MEMHOSTREGISTER_DEVICEMAP));
}

// Remaps 4 MiB of the host's more often than any queue of changes is long.
SCENARIO(remapped_host_memory) {
  const struct gpu gpu = open_gpu(0);
  for (int i = 0; i < 1000; i++) CHECK(cuMemUnmap(map_4_mib(CU_MEM_LOCATION_TYPE_HOST_NUMA), 4 * MIB));
  run_empty(&gpu, 1);
}

// A context's end frees its memory, and CUPTI has no records of that.
SCENARIO(resets) {
  for (int i = 0; i < 3; i++) {
    const struct gpu gpu = open_gpu(0);
    CUdeviceptr memory;
    CHECK(cuMemAlloc_v2(&memory, 32 * MIB));
    run_empty(&gpu, 10);
    CHECK(cuDevicePrimaryCtxReset_v2(0));
  }
}

SCENARIO(destroyed_contexts) {
  for (int i = 0; i < 3; i++) {
    const struct gpu gpu = open_new_context();
    CUdeviceptr memory;
    CHECK(cuMemAlloc_v2(&memory, 32 * MIB));
    run_empty(&gpu, 10);
    CHECK(cuCtxDestroy_v2(gpu.context));
  }
}
