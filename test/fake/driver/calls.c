// Initialisation, and what happens around every call.
#include <dlfcn.h>
#include <pthread.h>

#include "driver.h"

const struct tracer *tracer;
static enum { UNINITIALISED, INJECTING, READY, FORKED } state;

void fake_attach(const struct tracer *attached) { tracer = attached; }

bool fake_forked(void) { return state == FORKED; }

int fake_driver_version(void) { return (int)fake_setting("driver.version", 13000); }

static void forked(void) { state = FORKED; }

CUresult begin_call(struct call *call, enum needs needs) {
  static uint32_t calls;
  fake_lock();
  if (state == FORKED) return CUDA_ERROR_NOT_INITIALIZED;

  call->correlation = ++calls;
  call->context = fake_context(current_handle());
  const struct kernel *kernel = kernel_of(call->function);
  call->kernel = kernel ? kernel->name : NULL;
  call->traced = tracer != NULL;
  if (call->traced) tracer->call_began(call);

  TRY(fake_scripted(call->name));
  fake_advance();

  if (needs != NOTHING && state != READY) return CUDA_ERROR_NOT_INITIALIZED;
  if (needs != CONTEXT) return CUDA_SUCCESS;
  if (!current_handle()) return CUDA_ERROR_INVALID_CONTEXT;
  return check_context(call->context);
}

CUresult end_call(struct call *call, CUresult result) {
  call->result = result;
  if (call->traced) tracer->call_ended(call);
  fake_unlock();
  return result;
}

static void inject(void) {
  const char *path = getenv("CUDA_INJECTION64_PATH");
  if (!path || !*path) return;
  void *library = dlopen(path, RTLD_NOW);
  if (!library) fake_crash(dlerror());
  int (*initialize)(void) = dlsym(library, "InitializeInjection");
  if (initialize) initialize();
}

CUresult cuInit(unsigned flags) {
  static __thread bool injecting;
  BEGIN(cuInit, NOTHING);
  if (flags) return END(CUDA_ERROR_INVALID_VALUE);
  if (injecting) fake_crash("the injected library called cuInit from InitializeInjection");
  if (fake_gpu_count() == 0) return END(CUDA_ERROR_NO_DEVICE);

  if (state == UNINITIALISED) {
    state = INJECTING;
    injecting = true;
    OUTSIDE_LOCK(pthread_atfork(NULL, NULL, forked));
    OUTSIDE_LOCK(inject());
    injecting = false;
    state = READY;
  }
  while (state == INJECTING) fake_sleep(MILLISECOND);
  return END(CUDA_SUCCESS);
}

CUresult cuDriverGetVersion(int *version) {
  BEGIN(cuDriverGetVersion, NOTHING);
  *version = fake_driver_version();
  return END(CUDA_SUCCESS);
}

#define NAME(error) \
  case error:       \
    *name = #error; \
    return CUDA_SUCCESS

CUresult cuGetErrorName(CUresult error, const char **name) {
  switch (error) {
    NAME(CUDA_SUCCESS);
    NAME(CUDA_ERROR_INVALID_VALUE);
    NAME(CUDA_ERROR_OUT_OF_MEMORY);
    NAME(CUDA_ERROR_NOT_INITIALIZED);
    NAME(CUDA_ERROR_NO_DEVICE);
    NAME(CUDA_ERROR_INVALID_DEVICE);
    NAME(CUDA_ERROR_INVALID_CONTEXT);
    NAME(CUDA_ERROR_FILE_NOT_FOUND);
    NAME(CUDA_ERROR_INVALID_HANDLE);
    NAME(CUDA_ERROR_ILLEGAL_STATE);
    NAME(CUDA_ERROR_NOT_FOUND);
    NAME(CUDA_ERROR_NOT_READY);
    NAME(CUDA_ERROR_ILLEGAL_ADDRESS);
    NAME(CUDA_ERROR_CONTEXT_IS_DESTROYED);
    NAME(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    NAME(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    NAME(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    NAME(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    NAME(CUDA_ERROR_CAPTURED_EVENT);
    NAME(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  }
  *name = NULL;
  return CUDA_ERROR_INVALID_VALUE;
}
