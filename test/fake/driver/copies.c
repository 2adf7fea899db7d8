// Copies and memsets. Each takes a microsecond, and a nanosecond for every ten bytes.
#include "driver.h"

enum { BYTES_PER_NANOSECOND = 10, INLINE_BYTES = 64 << 10 };

// Rows are numbered through all slices. Returns null for one that the GPU cannot reach.
static char *find_row(const struct work *work, const struct place *place, size_t row) {
  const size_t rows_before = row / work->copy.height * place->rows + row % work->copy.height;
  const CUdeviceptr address = place->address + rows_before * place->pitch;
  return place->pageable ? (char *)address : resolve(address, work->copy.width);
}

static CUresult move_bytes(const struct work *work) {
  for (size_t row = 0; row < work->copy.height * work->copy.depth; row++) {
    char *to = find_row(work, &work->copy.to, row);
    const char *from = find_row(work, &work->copy.from, row);
    if (!to || !from) return CUDA_ERROR_ILLEGAL_ADDRESS;
    memmove(to, from, work->copy.width);
  }
  return CUDA_SUCCESS;
}

static CUresult set_bytes(const struct work *work) {
  const uint32_t value = work->copy.value;
  const size_t width = work->copy.width;
  for (size_t row = 0; row < work->copy.height; row++) {
    char *to = find_row(work, &work->copy.to, row);
    if (!to) return CUDA_ERROR_ILLEGAL_ADDRESS;
    memcpy(to, &value, width < sizeof value ? width : sizeof value);
    for (size_t done = sizeof value; done < width; done *= 2) {
      memcpy(to + done, to, done < width - done ? done : width - done);
    }
  }
  return CUDA_SUCCESS;
}

static struct work plan_transfer(enum work_kind kind, size_t width, size_t height, size_t depth) {
  const size_t bytes = width * height * depth;
  return (struct work){
      .kind = kind,
      .duration = MICROSECOND + (int64_t)bytes / BYTES_PER_NANOSECOND,
      .effect = kind == COPY ? move_bytes : set_bytes,
      .copy = {.width = width, .height = height, .depth = depth, .bytes = bytes},
  };
}

// The script may fix how long the host takes around a copy that waits. Events then read the same on a busy machine.
static CUresult transfer_and_wait(const struct call *call, CUstream handle, struct work plan) {
  struct stream *stream;
  TRY(find_stream(call, handle, &stream));
  const int64_t return_time = fake_setting("driver.copy_return_ns", 0);
  if (return_time) plan.queued = stream->idle_since;
  if (plan.copy.to.pageable || plan.copy.from.pageable) plan.delay = fake_setting("driver.staging_ns", 0);
  TRY(submit(call, handle, &plan));
  wait_for_stream(stream);
  if (return_time) stream->host_returned = stream->idle_since + return_time;
  return CUDA_SUCCESS;
}

// The driver takes a few pageable bytes for the device at once, so the program may change them when the call returns.
static bool is_inline(const struct work *plan) {
  const bool one_row = plan->copy.height == 1 && plan->copy.depth == 1;
  const bool to_device = plan->copy.direction == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
  return to_device && one_row && plan->copy.from.pageable && plan->copy.width <= INLINE_BYTES;
}

static CUresult transfer_inline(const struct call *call, CUstream handle, struct work plan) {
  struct stream *stream;
  TRY(find_stream(call, handle, &stream));
  if (stream->capture) return submit(call, handle, &plan);

  plan.own_bytes = memcpy(fake_zeroed(plan.copy.width), (void *)plan.copy.from.address, plan.copy.width);
  plan.copy.from.address = (CUdeviceptr)plan.own_bytes;
  const CUresult result = submit(call, handle, &plan);
  if (result) free(plan.own_bytes);
  return result;
}

// A transfer of no bytes does nothing. One that is synchronous, or of more pageable memory, is over when its call
// returns.
static CUresult transfer(const struct call *call, CUstream handle, const struct work *plan, bool synchronous) {
  if (plan->copy.bytes == 0) return CUDA_SUCCESS;
  if (!plan->copy.to.address) return CUDA_ERROR_INVALID_VALUE;
  if (!synchronous && is_inline(plan)) return transfer_inline(call, handle, *plan);
  const bool waits = synchronous || plan->copy.to.pageable || plan->copy.from.pageable;
  return waits ? transfer_and_wait(call, handle, *plan) : submit(call, handle, plan);
}

static struct side host(const void *memory) { return (struct side){.type = CU_MEMORYTYPE_HOST, .host = memory}; }
static struct side device(CUdeviceptr at) { return (struct side){.type = CU_MEMORYTYPE_DEVICE, .device = at}; }
static struct side unified(CUdeviceptr at) { return (struct side){.type = CU_MEMORYTYPE_UNIFIED, .device = at}; }

static struct work plan_line(struct side to, struct side from, size_t bytes) {
  struct work plan = plan_transfer(COPY, bytes, 1, 1);
  place_copy(&plan, to, from);
  return plan;
}

// Defines the synchronous and the asynchronous call for one direction, each with its twin.
#define LINE_COPIES(name, async_name, to_type, from_type, to_side, from_side)                                        \
  static CUresult name##_body(const struct call *call, const name##_params *p) {                                     \
    const struct work plan = plan_line(to_side, from_side, p->ByteCount);                                            \
    return transfer(call, NULL, &plan, true);                                                                        \
  }                                                                                                                  \
  static CUresult async_name##_body(const struct call *call, const async_name##_params *p) {                         \
    const struct work plan = plan_line(to_side, from_side, p->ByteCount);                                            \
    return transfer(call, p->hStream, &plan, false);                                                                 \
  }                                                                                                                  \
  TWINS(name, _ptds, (to_type to, from_type from, size_t bytes), NULL, name##_body, to, from, bytes)                 \
  TWINS(async_name, _ptsz, (to_type to, from_type from, size_t bytes, CUstream stream), NULL, async_name##_body, to, \
        from, bytes, stream)

LINE_COPIES(cuMemcpy, cuMemcpyAsync, CUdeviceptr, CUdeviceptr, unified(p->dst), unified(p->src))
LINE_COPIES(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *, device(p->dstDevice), host(p->srcHost))
LINE_COPIES(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, void *, CUdeviceptr, host(p->dstHost), device(p->srcDevice))
LINE_COPIES(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr, device(p->dstDevice), device(p->srcDevice))

// The fields that one side has in both CUDA_MEMCPY2D and CUDA_MEMCPY3D.
#define SIDE_OF(copy, side)                                                                     \
  .type = (copy)->side##MemoryType, .host = (copy)->side##Host, .device = (copy)->side##Device, \
  .array = (copy)->side##Array, .x = (copy)->side##XInBytes, .y = (copy)->side##Y, .pitch = (copy)->side##Pitch

static CUresult copy_2d(const struct call *call, const cuMemcpy2DAsync_v2_params *p) {
  const CUDA_MEMCPY2D *copy = p->pCopy;
  if (!copy) return CUDA_ERROR_INVALID_VALUE;
  struct work plan = plan_transfer(COPY, copy->WidthInBytes, copy->Height, 1);
  place_copy(&plan, (struct side){SIDE_OF(copy, dst)}, (struct side){SIDE_OF(copy, src)});
  return transfer(call, p->hStream, &plan, false);
}

TWINS(cuMemcpy2DAsync_v2, _ptsz, (const CUDA_MEMCPY2D *copy, CUstream stream), NULL, copy_2d, copy, stream)

static CUresult copy_3d(const struct call *call, const cuMemcpy3DAsync_v2_params *p) {
  const CUDA_MEMCPY3D *copy = p->pCopy;
  if (!copy) return CUDA_ERROR_INVALID_VALUE;
  struct work plan = plan_transfer(COPY, copy->WidthInBytes, copy->Height, copy->Depth);
  const struct side to = {SIDE_OF(copy, dst), .z = copy->dstZ, .rows = copy->dstHeight};
  const struct side from = {SIDE_OF(copy, src), .z = copy->srcZ, .rows = copy->srcHeight};
  place_copy(&plan, to, from);
  return transfer(call, p->hStream, &plan, false);
}

TWINS(cuMemcpy3DAsync_v2, _ptsz, (const CUDA_MEMCPY3D *copy, CUstream stream), NULL, copy_3d, copy, stream)

static CUresult copy_peer(const struct call *call, const cuMemcpyPeerAsync_params *p) {
  TRY(check_context(fake_context(p->dstContext)));
  TRY(check_context(fake_context(p->srcContext)));
  const struct work plan = plan_line(device(p->dstDevice), device(p->srcDevice), p->ByteCount);
  return transfer(call, p->hStream, &plan, false);
}

TWINS(cuMemcpyPeerAsync, _ptsz,
      (CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes, CUstream stream),
      NULL, copy_peer, to, to_context, from, from_context, bytes, stream)

static struct work plan_in_batch(const cuMemcpyBatchAsync_v2_params *p, size_t index) {
  return plan_line(unified(p->dsts[index]), unified(p->srcs[index]), p->sizes[index]);
}

// The record of the first copy in each direction stands for all of them.
static CUresult copy_batch(const struct call *call, const cuMemcpyBatchAsync_v2_params *p) {
  struct stream *stream;
  TRY(find_stream(call, p->hStream, &stream));
  if (stream == stream->context->legacy_stream) return CUDA_ERROR_INVALID_VALUE;
  for (size_t i = 0; i < p->count; i++) {
    struct work plan = plan_in_batch(p, i);
    for (size_t other = 0; other < p->count; other++) {
      if (plan_in_batch(p, other).copy.direction != plan.copy.direction) continue;
      if (other < i) plan.unrecorded = true;
      if (other > i) plan.copy.bytes += p->sizes[other];
    }
    TRY(transfer(call, p->hStream, &plan, false));
  }
  return CUDA_SUCCESS;
}

TWINS(cuMemcpyBatchAsync_v2, _ptsz,
      (CUdeviceptr * to, CUdeviceptr *from, size_t *bytes, size_t count, CUmemcpyAttributes *attributes, size_t *starts,
       size_t attribute_count, CUstream stream),
      NULL, copy_batch, to, from, bytes, count, attributes, starts, attribute_count, stream)

// Even a memset that is not called asynchronous returns at once.
static CUresult set(const struct call *call, CUstream stream, struct place to, uint32_t value, size_t width,
                    size_t height) {
  struct work plan = plan_transfer(MEMSET, width, height, 1);
  plan.copy.to = to;
  plan.copy.value = value;
  return transfer(call, stream, &plan, false);
}

static uint32_t repeated(unsigned char byte) { return byte * 0x01010101U; }

static CUresult set_8(const struct call *call, const cuMemsetD8_v2_params *p) {
  return set(call, NULL, (struct place){.address = p->dstDevice}, repeated(p->uc), p->N, 1);
}

TWINS(cuMemsetD8_v2, _ptds, (CUdeviceptr to, unsigned char value, size_t bytes), NULL, set_8, to, value, bytes)

static CUresult set_8_async(const struct call *call, const cuMemsetD8Async_params *p) {
  return set(call, p->hStream, (struct place){.address = p->dstDevice}, repeated(p->uc), p->N, 1);
}

TWINS(cuMemsetD8Async, _ptsz, (CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream), NULL, set_8_async,
      to, value, bytes, stream)

static CUresult set_32_async(const struct call *call, const cuMemsetD32Async_params *p) {
  return set(call, p->hStream, (struct place){.address = p->dstDevice}, p->ui, p->N * sizeof p->ui, 1);
}

TWINS(cuMemsetD32Async, _ptsz, (CUdeviceptr to, unsigned value, size_t words, CUstream stream), NULL, set_32_async, to,
      value, words, stream)

static CUresult set_2d_async(const struct call *call, const cuMemsetD2D8Async_params *p) {
  const struct place to = {.address = p->dstDevice, .pitch = p->dstPitch};
  return set(call, p->hStream, to, repeated(p->uc), p->Width, p->Height);
}

TWINS(cuMemsetD2D8Async, _ptsz,
      (CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height, CUstream stream), NULL,
      set_2d_async, to, pitch, value, width, height, stream)
