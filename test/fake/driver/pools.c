// Memory pools. One grows in steps, and keeps what is freed up to its release threshold. CUPTI's records tell only of
// the bytes that are in use. A real pool shrinks at the next synchronisation, and this one at once.
//
// What is allocated during a capture comes from the device's pool for graphs, which shrinks only when it is trimmed.
// A real one grows when the graph is launched, and this one at once.
#include "memory.h"

enum { STEP = 32 << 20 };

struct CUmemPoolHandle_st {
  unsigned kind;  // of memory, as CUPTI numbers them
  bool destroyed;
  size_t used;
  uint64_t threshold, reserved, most_reserved;
};

struct loan {
  CUdeviceptr address;
  CUmemoryPool pool;
  struct loan *next;
};

static struct CUmemPoolHandle_st default_pools[MOST_GPUS], graph_pools[MOST_GPUS];
static struct loan *loans;

static CUmemoryPool default_pool(CUdevice device) {
  default_pools[device].kind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  return &default_pools[device];
}

static CUmemoryPool graph_pool(CUdevice device) {
  graph_pools[device].kind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  graph_pools[device].threshold = UINT64_MAX;
  return &graph_pools[device];
}

static void check_alive(CUmemoryPool pool) {
  if (pool->destroyed) fake_crash("a memory pool that has been destroyed was used");
}

static void trim(CUmemoryPool pool, uint64_t kept) {
  if (kept < pool->reserved) pool->reserved = round_up(kept > pool->used ? kept : pool->used, STEP);
}

static CUresult lend(const struct call *call, CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream handle) {
  check_alive(pool);
  struct stream *stream;
  TRY(find_stream(call, handle, &stream));
  if (stream->capture) pool = graph_pool(stream->context->device);

  pool->used += bytes;
  if (pool->used > pool->reserved) pool->reserved = round_up(pool->used, STEP);
  if (pool->reserved > pool->most_reserved) pool->most_reserved = pool->reserved;
  *address = allocate_pooled(call, bytes, pool->kind);

  struct loan *loan = fake_zeroed(sizeof *loan);
  *loan = (struct loan){.address = *address, .pool = pool, .next = loans};
  loans = loan;
  return CUDA_SUCCESS;
}

void return_to_pool(CUdeviceptr address, size_t bytes) {
  struct loan **link = &loans;
  while ((*link)->address != address) link = &(*link)->next;
  struct loan *loan = *link;
  *link = loan->next;
  loan->pool->used -= bytes;
  trim(loan->pool, loan->pool->threshold);
  free(loan);
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream stream) {
  BEGIN(cuMemAllocAsync, CONTEXT);
  return END(lend(&call, address, bytes, default_pool(call.context->device), stream));
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream stream) {
  BEGIN(cuMemAllocFromPoolAsync, CONTEXT);
  return END(lend(&call, address, bytes, pool, stream));
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device) {
  BEGIN(cuDeviceGetDefaultMemPool, DRIVER);
  REQUIRE(check_device(device));
  *pool = default_pool(device);
  return END(CUDA_SUCCESS);
}

// A pool is never freed, so that a late use can be caught.
CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties) {
  static struct CUmemPoolHandle_st pools[1024];
  static size_t count;
  const cuMemPoolCreate_params parameters = {pool, properties};
  BEGIN(cuMemPoolCreate, DRIVER, .parameters = &parameters);
  if (count == COUNT(pools)) return END(CUDA_ERROR_OUT_OF_MEMORY);
  *pool = &pools[count++];
  (*pool)->kind = memory_kind_at(properties->location);
  return END(CUDA_SUCCESS);
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  const cuMemPoolDestroy_params parameters = {pool};
  BEGIN(cuMemPoolDestroy, DRIVER, .parameters = &parameters);
  check_alive(pool);
  pool->destroyed = true;
  return END(CUDA_SUCCESS);
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, unsigned attribute, void *value) {
  BEGIN(cuMemPoolSetAttribute, DRIVER);
  check_alive(pool);
  if (attribute != CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) return END(CUDA_ERROR_INVALID_VALUE);
  pool->threshold = *(uint64_t *)value;
  return END(CUDA_SUCCESS);
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, unsigned attribute, void *value) {
  BEGIN(cuMemPoolGetAttribute, DRIVER);
  check_alive(pool);
  REQUIRE(check_no_capture());
  *(uint64_t *)value = attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH ? pool->most_reserved : pool->reserved;
  return END(CUDA_SUCCESS);
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t kept) {
  BEGIN(cuMemPoolTrimTo, DRIVER);
  check_alive(pool);
  trim(pool, kept);
  return END(CUDA_SUCCESS);
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, unsigned attribute, void *value) {
  BEGIN(cuDeviceGetGraphMemAttribute, DRIVER);
  REQUIRE(check_device(device));
  CUmemoryPool pool = graph_pool(device);
  *(uint64_t *)value = attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH ? pool->most_reserved : pool->reserved;
  return END(CUDA_SUCCESS);
}

CUresult cuDeviceGraphMemTrim(CUdevice device) {
  BEGIN(cuDeviceGraphMemTrim, DRIVER);
  REQUIRE(check_device(device));
  trim(graph_pool(device), 0);
  return END(CUDA_SUCCESS);
}
