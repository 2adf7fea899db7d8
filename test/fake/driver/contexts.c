// Contexts. A handle is used again after its context has been destroyed, and an id never is.
#include "driver.h"

// Keeps the ids of cuCtxGetId apart from CUPTI's, which nothing says are the same.
enum { DRIVER_ID_OFFSET = 1000 };

// The first MOST_GPUS handles are those of the primary contexts.
static struct CUctx_st {
  struct context *context;  // null while it has none
} handles[MOST_GPUS + 128];

static struct context *contexts;  // all that there have been

static __thread CUcontext stack[16];
static __thread size_t depth;

CUcontext current_handle(void) { return depth ? stack[depth - 1] : NULL; }

struct context *fake_context(CUcontext handle) {
  return handle ? handle->context : NULL;
}

CUresult check_context(const struct context *context) {
  if (!context || context->destroyed) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  return context->fault;
}

static void push(CUcontext handle) {
  if (depth == COUNT(stack)) fake_crash("contexts are pushed and not popped");
  stack[depth++] = handle;
}

static void create(CUcontext handle, CUdevice device) {
  static uint32_t created;
  struct context *context = fake_zeroed(sizeof *context);
  *context = (struct context){.handle = handle, .id = ++created, .device = device, .next = contexts};
  context->legacy_stream = new_stream(context);
  contexts = context;
  handle->context = context;
  if (tracer) tracer->context_created(context);
}

static void destroy(struct context *context) {
  wait_for_context(context);
  if (tracer) tracer->context_ending(context);

  context->destroyed = true;
  context->handle->context = NULL;
  destroy_streams(context);
  free_memory(context);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device) {
  const cuDevicePrimaryCtxRetain_params parameters = {handle, device};
  BEGIN(cuDevicePrimaryCtxRetain, DRIVER, .parameters = &parameters);
  REQUIRE(check_device(device));
  if (!handles[device].context) create(&handles[device], device);
  *handle = &handles[device];
  return END(CUDA_SUCCESS);
}

// Threads keep the handle as their current one.
CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  BEGIN(cuDevicePrimaryCtxReset_v2, DRIVER);
  REQUIRE(check_device(device));
  if (handles[device].context) destroy(handles[device].context);
  return END(CUDA_SUCCESS);
}

CUresult cuCtxCreate_v2(CUcontext *handle, unsigned flags, CUdevice device) {
  const cuCtxCreate_v2_params parameters = {handle, flags, device};
  BEGIN(cuCtxCreate_v2, DRIVER, .parameters = &parameters);
  REQUIRE(check_device(device));
  for (size_t i = MOST_GPUS; i < COUNT(handles); i++) {
    if (handles[i].context) continue;
    create(&handles[i], device);
    push(&handles[i]);
    *handle = &handles[i];
    return END(CUDA_SUCCESS);
  }
  return END(CUDA_ERROR_OUT_OF_MEMORY);
}

CUresult cuCtxDestroy_v2(CUcontext handle) {
  BEGIN(cuCtxDestroy_v2, DRIVER);
  if (!fake_context(handle)) return END(CUDA_ERROR_INVALID_CONTEXT);
  destroy(handle->context);
  if (current_handle() == handle) depth--;
  return END(CUDA_SUCCESS);
}

CUresult cuCtxGetCurrent(CUcontext *handle) {
  BEGIN(cuCtxGetCurrent, DRIVER);
  *handle = current_handle();
  return END(CUDA_SUCCESS);
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  BEGIN(cuCtxSetCurrent, DRIVER);
  if (depth) depth--;
  if (handle) push(handle);
  return END(CUDA_SUCCESS);
}

CUresult cuCtxPushCurrent_v2(CUcontext handle) {
  BEGIN(cuCtxPushCurrent_v2, DRIVER);
  if (!fake_context(handle)) return END(CUDA_ERROR_INVALID_CONTEXT);
  push(handle);
  return END(CUDA_SUCCESS);
}

CUresult cuCtxPopCurrent_v2(CUcontext *handle) {
  BEGIN(cuCtxPopCurrent_v2, DRIVER);
  if (!depth) return END(CUDA_ERROR_INVALID_CONTEXT);
  if (handle) *handle = current_handle();
  depth--;
  return END(CUDA_SUCCESS);
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long *id) {
  BEGIN(cuCtxGetId, DRIVER);
  const struct context *context = fake_context(handle ? handle : current_handle());
  if (!context) return END(CUDA_ERROR_CONTEXT_IS_DESTROYED);
  *id = DRIVER_ID_OFFSET + context->id;
  return END(CUDA_SUCCESS);
}

CUresult cuCtxGetDevice(CUdevice *device) {
  BEGIN(cuCtxGetDevice, CONTEXT);
  *device = call.context->device;
  return END(CUDA_SUCCESS);
}

CUresult cuCtxSynchronize(void) {
  BEGIN(cuCtxSynchronize, CONTEXT);
  REQUIRE(check_no_capture());
  wait_for_context(call.context);
  return END(check_context(call.context));
}
