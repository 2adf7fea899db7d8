// Memory on the device, and host memory that the device can reach.
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include "memory.h"

// Set in the addresses of device memory, so that the host crashes on using one, as it would on a real one.
#define ON_DEVICE (1ULL << 60)

enum { PITCH_ALIGNMENT = 512 };

static struct allocation *allocations;

// Takes the memory, the size and the kind from `wanted`, and maps memory if that has none.
static CUdeviceptr add(const struct call *call, struct allocation wanted) {
  if (!wanted.registered) {
    wanted.memory = mmap(NULL, wanted.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wanted.memory == MAP_FAILED) fake_crash("out of memory");
  }
  const bool on_host =
      wanted.kind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED || wanted.kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED;
  wanted.address = (uintptr_t)wanted.memory | (on_host ? 0 : ON_DEVICE);
  wanted.context = call->context;
  wanted.next = allocations;

  allocations = fake_zeroed(sizeof *allocations);
  *allocations = wanted;
  if (tracer) tracer->memory_changed(call, wanted, false);

  const int64_t extra_time = fake_setting("driver.allocation_ms", 0) * MILLISECOND;
  if (extra_time) fake_sleep(extra_time);
  return wanted.address;
}

CUdeviceptr allocate(const struct call *call, size_t bytes, unsigned kind) {
  return add(call, (struct allocation){.bytes = bytes, .kind = kind});
}

static void remove_at(struct allocation **link) {
  struct allocation *allocation = *link;
  *link = allocation->next;
  if (!allocation->registered) munmap(allocation->memory, allocation->bytes);
  free(allocation);
}

static CUresult release(const struct call *call, CUdeviceptr address) {
  struct allocation **link = &allocations;
  while (*link && (*link)->address != address) link = &(*link)->next;
  if (!*link) return CUDA_ERROR_INVALID_VALUE;

  const struct allocation released = **link;
  remove_at(link);
  if (released.pooled) return_to_pool(address, released.bytes);
  if (tracer) tracer->memory_changed(call, released, true);
  return CUDA_SUCCESS;
}

// CUPTI has no records of this. A pool's memory outlives the context.
void free_memory(const struct context *context) {
  struct allocation **link = &allocations;
  while (*link) {
    if ((*link)->context == context && !(*link)->pooled) {
      remove_at(link);
    } else {
      link = &(*link)->next;
    }
  }
}

const struct allocation *find_allocation(CUdeviceptr address, size_t bytes) {
  for (const struct allocation *a = allocations; a; a = a->next) {
    if (address >= a->address && address + bytes <= a->address + a->bytes) return a;
  }
  return NULL;
}

void *resolve(CUdeviceptr address, size_t bytes) {
  const struct allocation *allocation = find_allocation(address, bytes);
  return allocation ? allocation->memory + (address - allocation->address) : NULL;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
  const cuMemAlloc_v2_params parameters = {address, bytes};
  BEGIN(cuMemAlloc_v2, CONTEXT, .parameters = &parameters);
  REQUIRE(check_no_capture());
  *address = allocate(&call, bytes, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE);
  return END(CUDA_SUCCESS);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t rows, unsigned element_bytes) {
  const cuMemAllocPitch_v2_params parameters = {address, pitch, width, rows, element_bytes};
  BEGIN(cuMemAllocPitch_v2, CONTEXT, .parameters = &parameters);
  REQUIRE(check_no_capture());
  *pitch = round_up(width, PITCH_ALIGNMENT);
  *address = allocate(&call, *pitch * rows, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE);
  return END(CUDA_SUCCESS);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
  const cuMemAllocManaged_params parameters = {address, bytes, flags};
  BEGIN(cuMemAllocManaged, CONTEXT, .parameters = &parameters);
  REQUIRE(check_no_capture());
  *address = allocate(&call, bytes, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED);
  return END(CUDA_SUCCESS);
}

CUdeviceptr allocate_pooled(const struct call *call, size_t bytes, unsigned kind) {
  return add(call, (struct allocation){.bytes = bytes, .kind = kind, .pooled = true});
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  const cuMemFree_v2_params parameters = {address};
  BEGIN(cuMemFree_v2, CONTEXT, .parameters = &parameters);
  REQUIRE(check_no_capture());
  return END(release(&call, address));
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  const cuMemFreeAsync_params parameters = {address, stream};
  BEGIN(cuMemFreeAsync, CONTEXT, .parameters = &parameters);
  return END(release(&call, address));
}

// It has one level of one-byte elements, and its handle is its address.
CUresult cuMipmappedArrayCreate(CUmipmappedArray *array, const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels) {
  BEGIN(cuMipmappedArrayCreate, CONTEXT);
  *array = (CUmipmappedArray)allocate(&call, descriptor->Width * descriptor->Height, CUPTI_ACTIVITY_MEMORY_KIND_ARRAY);
  return END(CUDA_SUCCESS);
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray array) {
  BEGIN(cuMipmappedArrayDestroy, CONTEXT);
  return END(release(&call, (uintptr_t)array));
}

CUresult cuMemAllocHost_v2(void **memory, size_t bytes) {
  const cuMemAllocHost_v2_params parameters = {memory, bytes};
  BEGIN(cuMemAllocHost_v2, CONTEXT, .parameters = &parameters);
  REQUIRE(check_no_capture());
  *memory = (void *)allocate(&call, bytes, CUPTI_ACTIVITY_MEMORY_KIND_PINNED);
  return END(CUDA_SUCCESS);
}

CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) {
  const cuMemHostAlloc_params parameters = {memory, bytes, flags};
  BEGIN(cuMemHostAlloc, CONTEXT, .parameters = &parameters);
  REQUIRE(check_no_capture());
  *memory = (void *)allocate(&call, bytes, CUPTI_ACTIVITY_MEMORY_KIND_PINNED);
  return END(CUDA_SUCCESS);
}

CUresult cuMemFreeHost(void *memory) {
  const cuMemFreeHost_params parameters = {memory};
  BEGIN(cuMemFreeHost, CONTEXT, .parameters = &parameters);
  return END(release(&call, (uintptr_t)memory));
}

// Reports whether an address is in the mapping of a file that is not on a tmpfs.
static bool is_on_disk(uintptr_t address) {
  FILE *maps = fopen("/proc/self/maps", "re");
  if (!maps) fake_crash("cannot read /proc/self/maps");

  bool on_disk = false;
  char line[PATH_MAX + 128];
  while (fgets(line, sizeof line, maps)) {
    char *dash;
    const uintptr_t start = strtoull(line, &dash, 16);
    const uintptr_t end = strtoull(dash + 1, NULL, 16);
    char *path = strchr(line, '/');
    if (address < start || address >= end || !path) continue;

    struct statfs file_system;
    on_disk = statfs(dirname(path), &file_system) == 0 && file_system.f_type != TMPFS_MAGIC;
  }
  fclose(maps);
  return on_disk;
}

CUresult cuMemHostRegister_v2(void *memory, size_t bytes, unsigned flags) {
  const cuMemHostRegister_v2_params parameters = {memory, bytes, flags};
  BEGIN(cuMemHostRegister_v2, CONTEXT, .parameters = &parameters);
  REQUIRE(check_no_capture());
  if (is_on_disk((uintptr_t)memory)) return END(CUDA_ERROR_INVALID_VALUE);
  if (resolve((uintptr_t)memory, 1)) return END(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);

  const unsigned kind = CUPTI_ACTIVITY_MEMORY_KIND_PINNED;
  add(&call, (struct allocation){.memory = memory, .bytes = bytes, .kind = kind, .registered = true});
  return END(CUDA_SUCCESS);
}

CUresult cuMemHostUnregister(void *memory) {
  const cuMemHostUnregister_params parameters = {memory};
  BEGIN(cuMemHostUnregister, CONTEXT, .parameters = &parameters);
  return END(release(&call, (uintptr_t)memory));
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *memory, unsigned flags) {
  BEGIN(cuMemHostGetDevicePointer_v2, CONTEXT);
  if (!resolve((uintptr_t)memory, 1)) return END(CUDA_ERROR_INVALID_VALUE);
  *address = (uintptr_t)memory;
  return END(CUDA_SUCCESS);
}
