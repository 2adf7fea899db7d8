// Copies and memsets. Each takes a microsecond, and a nanosecond for every ten bytes.
#include "driver.h"

enum { BYTES_PER_NANOSECOND = 10 };

static CUresult move_bytes(const struct work *work) {
  const size_t bytes = work->copy.bytes;
  const bool to_host = work->copy.direction == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
  const bool from_host = work->copy.direction == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
  void *to = to_host ? (void *)work->copy.to : resolve(work->copy.to, bytes);
  const void *from = from_host ? (void *)work->copy.from : resolve(work->copy.from, bytes);
  if (!to || !from) return CUDA_ERROR_ILLEGAL_ADDRESS;
  memmove(to, from, bytes);
  return CUDA_SUCCESS;
}

static CUresult set_bytes(const struct work *work) {
  void *to = resolve(work->copy.to, work->copy.bytes);
  if (!to) return CUDA_ERROR_ILLEGAL_ADDRESS;
  memset(to, work->copy.value, work->copy.bytes);
  return CUDA_SUCCESS;
}

static struct work plan_copy(uint8_t direction, CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return (struct work){
      .kind = COPY,
      .duration = MICROSECOND + (int64_t)bytes / BYTES_PER_NANOSECOND,
      .effect = move_bytes,
      .copy = {.to = to, .from = from, .bytes = bytes, .direction = direction},
  };
}

// A copy of memory that is not pinned is over when its call returns.
static CUresult submit_host_copy(const struct call *call, CUstream handle, const struct work *plan, const void *host) {
  TRY(submit(call, handle, plan));
  const bool pinned = resolve((uintptr_t)host, plan->copy.bytes) != NULL;
  struct stream *stream;
  TRY(find_stream(call, handle, &stream));
  if (!pinned) wait_for_stream(stream);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  BEGIN(cuMemcpyHtoDAsync_v2, CONTEXT);
  const struct work plan = plan_copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, to, (uintptr_t)from, bytes);
  return END(submit_host_copy(&call, stream, &plan, from));
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  BEGIN(cuMemcpyDtoHAsync_v2, CONTEXT);
  const struct work plan = plan_copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, (uintptr_t)to, from, bytes);
  return END(submit_host_copy(&call, stream, &plan, to));
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  BEGIN(cuMemcpyDtoDAsync_v2, CONTEXT);
  const struct work plan = plan_copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, to, from, bytes);
  return END(submit(&call, stream, &plan));
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes,
                           CUstream stream) {
  BEGIN(cuMemcpyPeerAsync, CONTEXT);
  struct work plan = plan_copy(CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, to, from, bytes);
  plan.copy.to_context = fake_context(to_context);
  plan.copy.from_context = fake_context(from_context);
  REQUIRE(check_context(plan.copy.to_context));
  REQUIRE(check_context(plan.copy.from_context));
  return END(submit(&call, stream, &plan));
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  BEGIN(cuMemsetD8Async, CONTEXT);
  struct work plan = plan_copy(0, to, 0, bytes);
  plan.kind = MEMSET;
  plan.effect = set_bytes;
  plan.copy.value = value;
  return END(submit(&call, stream, &plan));
}
