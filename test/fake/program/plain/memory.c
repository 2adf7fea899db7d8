// Memory that belongs to a context, of each kind.
#include "../../api/memory.h"
#include "../program.h"

enum { UNSIGNED_BYTES = 1 };  // a format of arrays

static CUDA_ARRAY3D_DESCRIPTOR array_of(size_t mebibytes) {
  return (CUDA_ARRAY3D_DESCRIPTOR){
      .Width = 1024 * mebibytes, .Height = 1024, .Format = UNSIGNED_BYTES, .NumChannels = 1};
}

static void create_array(size_t mebibytes) {
  const CUDA_ARRAY3D_DESCRIPTOR descriptor = array_of(mebibytes);
  CUarray array;
  CHECK(cuArray3DCreate_v2(&array, &descriptor));
}

// Destroy it before its context. If not, driver 580 uses freed memory when it makes the next, with or without CUPTI.
static CUmipmappedArray create_mipmap(size_t mebibytes) {
  const CUDA_ARRAY3D_DESCRIPTOR descriptor = array_of(mebibytes);
  CUmipmappedArray array;
  CHECK(cuMipmappedArrayCreate(&array, &descriptor, 1));
  return array;
}

// Holds 84 MiB on the device, 10 MiB pinned and 7 MiB mapped, and then only 16, 0 and 1.
SCENARIO(memory) {
  const struct gpu gpu = open_gpu(0);
  CUdeviceptr device, pitched, managed;
  size_t pitch;
  CHECK(cuMemAlloc_v2(&device, 64 * MIB));
  CHECK(cuMemAllocPitch_v2(&pitched, &pitch, 1000, 16 * 1024, 4));
  CUmipmappedArray array = create_mipmap(4);

  void *pinned, *also_pinned;
  CHECK(cuMemHostAlloc(&pinned, 8 * MIB, 0));
  CHECK(cuMemAllocHost_v2(&also_pinned, 2 * MIB));

  void *registered = aligned_alloc(4096, 2 * MIB);
  CHECK(cuMemHostRegister_v2(registered, 2 * MIB, CU_MEMHOSTREGISTER_DEVICEMAP));
  CHECK(cuMemAllocManaged(&managed, 4 * MIB, CU_MEM_ATTACH_GLOBAL));
  allocate_mapped(MIB);
  run_empty(&gpu, 1);
  wait_for_test("allocated");

  CHECK(cuMipmappedArrayDestroy(array));
  CHECK(cuMemFreeAsync(device, gpu.stream));
  CHECK(cuMemFreeHost(pinned));
  CHECK(cuMemFreeHost(also_pinned));
  CHECK(cuMemHostUnregister(registered));
  free(registered);
  CHECK(cuMemFree_v2(managed));
  synchronize(&gpu);
  wait_for_test("freed");

  CHECK(cuStreamBeginCapture_v2(gpu.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  EXPECT(cuMemFree_v2(pitched) == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  EXPECT(cuStreamEndCapture(gpu.stream, &(CUgraph){0}) == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  allocate_mapped(MIB);
  wait_for_test("failed to free");

  CHECK(cuMemFree_v2(pitched));
  wait_for_test("freed after all");
}

// The array's record comes after the callback of the allocation that takes its place.
SCENARIO(array_then_allocation) {
  open_gpu(0);
  CUdeviceptr memory;
  CHECK(cuMipmappedArrayDestroy(create_mipmap(32)));
  CHECK(cuMemAlloc_v2(&memory, 16 * MIB));
}

// It allocates from a pool until the library has switched the records of memory off.
SCENARIO(array_beside_a_busy_pool) {
  const struct gpu gpu = open_gpu(0);
  script("cuptiActivityDisable=0");
  for (int i = 0; i < 20000; i++) {
    CUdeviceptr memory;
    CHECK(cuMemAllocAsync(&memory, 4096, gpu.stream));
    CHECK(cuMemFreeAsync(memory, gpu.stream));
  }
  wait_for_call("cuptiActivityDisable");
  create_array(64);
}

SCENARIO(mapped_memory) {
  static void *registered;
  registered = aligned_alloc(4096, 2 * MIB);
  open_gpu(0);
  allocate_mapped(MIB);
  CHECK(cuMemHostRegister_v2(registered, 2 * MIB, CU_MEMHOSTREGISTER_DEVICEMAP));
}

// A context's end frees its memory, and CUPTI has no records of that.
SCENARIO(resets) {
  for (int i = 0; i < 3; i++) {
    const struct gpu gpu = open_gpu(0);
    CUdeviceptr memory;
    CHECK(cuMemAlloc_v2(&memory, 24 * MIB));
    create_array(8);
    run_empty(&gpu, 10);
    CHECK(cuDevicePrimaryCtxReset_v2(0));
  }
}

SCENARIO(destroyed_contexts) {
  for (int i = 0; i < 3; i++) {
    const struct gpu gpu = open_new_context();
    CUdeviceptr memory;
    CHECK(cuMemAlloc_v2(&memory, 24 * MIB));
    create_array(8);
    run_empty(&gpu, 10);
    CHECK(cuCtxDestroy_v2(gpu.context));
  }
}
