// Streams. As in the real driver, a handle is a word of memory that points to its stream.
#include <sys/mman.h>

#include "driver.h"

enum { SCRAMBLED = 0x1238 };  // what an allocator might leave in memory that was freed

struct CUstream_st {
  struct stream *stream;
};

struct stream *streams;

struct stream *new_stream(struct context *context) {
  static uint32_t created;
  struct stream *stream = fake_zeroed(sizeof *stream);
  *stream = (struct stream){.id = ++created, .context = context, .next = streams};
  streams = stream;
  return stream;
}

static bool is_default(CUstream handle) { return (uintptr_t)handle <= (uintptr_t)CU_STREAM_PER_THREAD; }

static struct stream *per_thread_stream(struct context *context) {
  static __thread char this_thread;
  for (struct stream *stream = streams; stream; stream = stream->next) {
    if (stream->context == context && stream->thread == &this_thread) return stream;
  }
  struct stream *stream = new_stream(context);
  stream->thread = &this_thread;
  stream->blocking = true;
  return stream;
}

struct stream *fake_stream(struct context *context, CUstream handle, bool per_thread) {
  if (is_default(handle) && !context) return NULL;
  if (handle == CU_STREAM_PER_THREAD || (!handle && per_thread)) return per_thread_stream(context);
  if (is_default(handle)) return context->legacy_stream;
  for (struct stream *stream = streams; stream; stream = stream->next) {
    if (stream->handle == handle && !stream->destroyed) return stream;
  }
  return NULL;
}

CUresult find_stream(const struct call *call, CUstream handle, struct stream **stream) {
  *stream = fake_stream(call->context, handle, call->per_thread);
  if (*stream) return check_context((*stream)->context);
  if (is_default(handle)) return CUDA_ERROR_INVALID_CONTEXT;
  fake_crash("the driver was given a stream that has been destroyed");
}

void wait_for_stream(struct stream *stream) {
  if (stream->last) wait_for_work(stream->last);
}

void wait_for_context(const struct context *context) {
  for (struct stream *stream = streams; stream; stream = stream->next) {
    if (stream->context == context) wait_for_stream(stream);
  }
}

static void destroy(struct stream *stream) {
  stream->destroyed = true;
  if (!stream->handle) return;
  stream->handle->stream = (struct stream *)SCRAMBLED;
  if (fake_setting("driver.unmap_streams", 0)) munmap(stream->handle, sizeof *stream->handle);
}

void destroy_streams(const struct context *context) {
  for (struct stream *stream = streams; stream; stream = stream->next) {
    if (stream->context == context && !stream->destroyed) destroy(stream);
  }
}

// Each handle has a page to itself, which can be unmapped and which no sanitizer watches.
CUresult cuStreamCreate(CUstream *handle, unsigned flags) {
  BEGIN(cuStreamCreate, CONTEXT);
  CUstream page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return END(CUDA_ERROR_OUT_OF_MEMORY);

  page->stream = new_stream(call.context);
  page->stream->handle = page;
  page->stream->blocking = !(flags & CU_STREAM_NON_BLOCKING);
  *handle = page;
  return END(CUDA_SUCCESS);
}

CUresult cuStreamDestroy_v2(CUstream handle) {
  const cuStreamDestroy_v2_params parameters = {handle};
  BEGIN(cuStreamDestroy_v2, DRIVER, .parameters = &parameters);
  if (is_default(handle)) return END(CUDA_ERROR_INVALID_HANDLE);
  struct stream *stream;
  REQUIRE(find_stream(&call, handle, &stream));
  destroy(stream);
  return END(CUDA_SUCCESS);
}

CUresult cuStreamSynchronize(CUstream handle) {
  const cuStreamSynchronize_params parameters = {handle};
  BEGIN(cuStreamSynchronize, DRIVER, .parameters = &parameters);
  struct stream *stream;
  REQUIRE(find_stream(&call, handle, &stream));
  if (stream->capture) return END(invalidate_capture(stream));
  REQUIRE(check_no_capture());
  wait_for_stream(stream);
  return END(check_context(stream->context));
}

CUresult cuStreamQuery(CUstream handle) {
  BEGIN(cuStreamQuery, DRIVER);
  struct stream *stream;
  REQUIRE(find_stream(&call, handle, &stream));
  if (stream->capture) return END(invalidate_capture(stream));
  REQUIRE(check_no_capture());
  return END(stream->first ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS);
}

// The comparison is cyclic, so the word may wrap around.
static CUresult await_value(const struct work *work) {
  const uint32_t *word = resolve(work->wait.address, sizeof *word);
  if (!word) return CUDA_ERROR_ILLEGAL_ADDRESS;
  const bool reached = (int32_t)(__atomic_load_n(word, __ATOMIC_ACQUIRE) - work->wait.value) >= 0;
  return reached ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamWaitValue32_v2(CUstream handle, CUdeviceptr address, uint32_t value, unsigned flags) {
  BEGIN(cuStreamWaitValue32_v2, CONTEXT);
  if (flags != CU_STREAM_WAIT_VALUE_GEQ) fake_crash("the fake waits only for a value or a greater one");
  if (!resolve(address, sizeof value)) return END(CUDA_ERROR_INVALID_VALUE);
  const struct work plan = {.kind = WAIT, .effect = await_value, .wait = {.address = address, .value = value}};
  return END(submit(&call, handle, &plan));
}

static CUresult write_value(const struct work *work) {
  uint32_t *word = resolve(work->wait.address, sizeof *word);
  if (!word) return CUDA_ERROR_ILLEGAL_ADDRESS;
  __atomic_store_n(word, work->wait.value, __ATOMIC_RELEASE);
  return CUDA_SUCCESS;
}

CUresult cuStreamWriteValue32_v2(CUstream handle, CUdeviceptr address, uint32_t value, unsigned flags) {
  BEGIN(cuStreamWriteValue32_v2, CONTEXT);
  if (flags) fake_crash("the fake writes a value only after a barrier");
  if (!resolve(address, sizeof value)) return END(CUDA_ERROR_INVALID_VALUE);
  const struct work plan = {.kind = WRITE, .effect = write_value, .wait = {.address = address, .value = value}};
  return END(submit(&call, handle, &plan));
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *context) {
  BEGIN(cuStreamGetCtx, DRIVER);
  struct stream *stream;
  REQUIRE(find_stream(&call, handle, &stream));
  *context = stream->context->handle;
  return END(CUDA_SUCCESS);
}
