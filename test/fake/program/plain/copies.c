// Copies and memsets by every call. Each of a direction moves another power of two of bytes, so that a wrong sum shows
// which was missed.
#include "../program.h"

#define ROOM (16 * MIB)

enum direction { HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE, MEMSET, DIRECTIONS };

static struct gpu gpu;
static CUdeviceptr device, other;
static char *pinned;
static char pageable[ROOM];
static int calls[DIRECTIONS];

enum { FIRST_BYTES = 16 };

static size_t next_bytes(enum direction direction) { return (size_t)FIRST_BYTES << calls[direction]++; }

static void allocate_all(void) {
  gpu = open_gpu(0);
  CHECK(cuMemAlloc_v2(&device, ROOM));
  CHECK(cuMemAlloc_v2(&other, ROOM));
  CHECK(cuMemHostAlloc((void **)&pinned, ROOM, 0));
}

static void copy_by_named_direction(void) {
  CHECK(cuMemcpyHtoD_v2(device, pageable, next_bytes(HOST_TO_DEVICE)));
  CHECK(cuMemcpyHtoDAsync_v2(device, pinned, next_bytes(HOST_TO_DEVICE), gpu.stream));
  CHECK(TWIN_OF(cuMemcpyHtoD_v2, _ptds)(device, pinned, next_bytes(HOST_TO_DEVICE)));
  CHECK(TWIN_OF(cuMemcpyHtoDAsync_v2, _ptsz)(device, pageable, next_bytes(HOST_TO_DEVICE), NULL));

  CHECK(cuMemcpyDtoH_v2(pageable, device, next_bytes(DEVICE_TO_HOST)));
  CHECK(cuMemcpyDtoHAsync_v2(pinned, device, next_bytes(DEVICE_TO_HOST), gpu.stream));
  CHECK(TWIN_OF(cuMemcpyDtoH_v2, _ptds)(pinned, device, next_bytes(DEVICE_TO_HOST)));
  CHECK(TWIN_OF(cuMemcpyDtoHAsync_v2, _ptsz)(pageable, device, next_bytes(DEVICE_TO_HOST), NULL));

  CHECK(cuMemcpyDtoD_v2(other, device, next_bytes(DEVICE_TO_DEVICE)));
  CHECK(cuMemcpyDtoDAsync_v2(other, device, next_bytes(DEVICE_TO_DEVICE), gpu.stream));
  CHECK(TWIN_OF(cuMemcpyDtoD_v2, _ptds)(other, device, next_bytes(DEVICE_TO_DEVICE)));
  CHECK(TWIN_OF(cuMemcpyDtoDAsync_v2, _ptsz)(other, device, next_bytes(DEVICE_TO_DEVICE), NULL));
  CHECK(cuMemcpyPeerAsync(other, gpu.context, device, gpu.context, next_bytes(DEVICE_TO_DEVICE), gpu.stream));
}

// Only the addresses say which way these go.
static void copy_by_address(enum direction direction, CUdeviceptr to, CUdeviceptr from) {
  CHECK(cuMemcpy(to, from, next_bytes(direction)));
  CHECK(TWIN_OF(cuMemcpyAsync, _ptsz)(to, from, next_bytes(direction), NULL));

  const size_t width = next_bytes(direction) / 4;
  const CUDA_MEMCPY2D rows = {
      .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
      .srcDevice = from,
      .srcPitch = 2 * width,
      .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
      .dstDevice = to,
      .dstPitch = width,
      .WidthInBytes = width,
      .Height = 4,
  };
  CHECK(cuMemcpy2DAsync_v2(&rows, gpu.stream));
}

enum { ARRAY_SIDE = 128 };

static void copy_through_array(void) {
  CUarray array;
  const CUDA_ARRAY3D_DESCRIPTOR floats = {ARRAY_SIDE, ARRAY_SIDE, ARRAY_SIDE, CU_AD_FORMAT_FLOAT, 1, 0};
  CHECK(cuArray3DCreate_v2(&array, &floats));

  const size_t width = ARRAY_SIDE * sizeof(float);
  const CUDA_MEMCPY3D in = {
      .srcMemoryType = CU_MEMORYTYPE_HOST,
      .srcHost = pinned,
      .srcPitch = width,
      .srcHeight = 8,
      .dstMemoryType = CU_MEMORYTYPE_ARRAY,
      .dstArray = array,
      .WidthInBytes = width,
      .Height = 8,
      .Depth = next_bytes(HOST_TO_DEVICE) / width / 8,
  };
  CHECK(cuMemcpy3DAsync_v2(&in, gpu.stream));

  const CUDA_MEMCPY3D out = {
      .srcMemoryType = CU_MEMORYTYPE_ARRAY,
      .srcArray = array,
      .dstMemoryType = CU_MEMORYTYPE_DEVICE,
      .dstDevice = device,
      .dstPitch = width,
      .dstHeight = 2,
      .WidthInBytes = width,
      .Height = 2,
      .Depth = next_bytes(DEVICE_TO_DEVICE) / width / 2,
  };
  CHECK(TWIN_OF(cuMemcpy3DAsync_v2, _ptsz)(&out, gpu.stream));
}

static void set_by_every_call(void) {
  CHECK(cuMemsetD8_v2(device, 1, next_bytes(MEMSET)));
  CHECK(TWIN_OF(cuMemsetD8_v2, _ptds)(device, 1, next_bytes(MEMSET)));
  CHECK(cuMemsetD8Async(device, 1, next_bytes(MEMSET), gpu.stream));
  CHECK(TWIN_OF(cuMemsetD8Async, _ptsz)(device, 1, next_bytes(MEMSET), NULL));
  CHECK(cuMemsetD32Async(device, 1, next_bytes(MEMSET) / 4, gpu.stream));
  CHECK(TWIN_OF(cuMemsetD32Async, _ptsz)(device, 1, next_bytes(MEMSET) / 4, NULL));
  CHECK(cuMemsetD2D8Async(device, 4096, 1, next_bytes(MEMSET) / 8, 8, gpu.stream));
  CHECK(TWIN_OF(cuMemsetD2D8Async, _ptsz)(device, 4096, 1, next_bytes(MEMSET) / 8, 8, NULL));
}

static void finish_and_report(void) {
  static const char *const names[] = {"host_to_device", "device_to_host", "device_to_device", "memset"};
  CHECK(cuCtxSynchronize());
  for (int i = 0; i < DIRECTIONS; i++) {
    if (calls[i]) report(names[i], (int64_t)next_bytes(i) - FIRST_BYTES);
  }
}

SCENARIO(every_copy_call) {
  allocate_all();
  copy_by_named_direction();
  copy_by_address(HOST_TO_DEVICE, device, (uintptr_t)pageable);
  copy_by_address(HOST_TO_DEVICE, device, (uintptr_t)pinned);
  copy_by_address(DEVICE_TO_HOST, (uintptr_t)pageable, device);
  copy_by_address(DEVICE_TO_HOST, (uintptr_t)pinned, device);
  copy_by_address(DEVICE_TO_DEVICE, other, device);
  copy_through_array();
  set_by_every_call();
  CHECK(cuMemcpyAsync(other, device, 0, gpu.stream));
  finish_and_report();
}

// One call makes two copies to the device, and with the argument "mixed" one in each of two more directions.
SCENARIO(batch_of_copies) {
  allocate_all();
  CUdeviceptr to[] = {device, device + MIB, (uintptr_t)pinned + MIB, other + MIB};
  CUdeviceptr from[] = {(uintptr_t)pinned, (uintptr_t)pinned, other, other};
  const enum direction directions[] = {HOST_TO_DEVICE, HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE};
  const size_t count = strcmp(arguments[0], "mixed") == 0 ? 4 : 2;
  size_t bytes[4];
  for (size_t i = 0; i < count; i++) bytes[i] = next_bytes(directions[i]);
  CUmemcpyAttributes attributes = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};

  // Drivers before CUDA 13 lack it, so it is not linked.
  CHECK(TWIN_OF(cuMemcpyBatchAsync_v2, )(to, from, bytes, count, &attributes, &(size_t){0}, 1, gpu.stream));
  finish_and_report();
}

// Copies between all kinds of memory. Their directions are whatever CUPTI says.
SCENARIO(copies_between_all_kinds) {
  allocate_all();
  CUdeviceptr managed;
  CHECK(cuMemAllocManaged(&managed, ROOM, CU_MEM_ATTACH_GLOBAL));
  const CUdeviceptr kinds[] = {(uintptr_t)pageable, (uintptr_t)pinned, device, managed};
  for (int i = 0; i < 16; i++) CHECK(cuMemcpyAsync(kinds[i % 4] + ROOM / 2, kinds[i / 4], 1U << i, gpu.stream));
  synchronize(&gpu);
}
