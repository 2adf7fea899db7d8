// Contexts and streams, which the program may destroy at any time.
#include "cuda/cuda.h"

enum { ENDING_SLOTS = 16 };

static struct {
  u64 ending[ENDING_SLOTS];  // of recent contexts that are being destroyed: the id plus 1, so that 0 means none
} state GL_STATE;

static int use_first_device(void **context) {
  int error = gl_cuda()->Init(0);
  if (!error) error = gl_cuda()->DevicePrimaryCtxRetain(context, 0);
  if (!error) error = gl_cuda()->CtxSetCurrent(*context);
  return error;
}

// After cudaDeviceReset the thread still has the primary context, which has yet to be made again.
static bool revive_primary(void *context) {
  int device;
  if (gl_cuda()->CtxGetDevice(&device)) device = 0;
  void *primary;
  return !gl_cuda()->DevicePrimaryCtxRetain(&primary, device) && primary == context;
}

int gl_context_current(struct gl_context *context) {
  const bool has_context = !gl_cuda()->CtxGetCurrent(&context->handle) && context->handle;
  int error = has_context ? 0 : use_first_device(&context->handle);
  if (error) return error;
  error = gl_cuda()->CtxGetId(context->handle, &context->id);
  if (error && revive_primary(context->handle)) error = gl_cuda()->CtxGetId(context->handle, &context->id);
  return error;
}

void gl_context_ending(void *handle) {
  u64 id;
  if (!gl_cuda()->CtxGetId(handle, &id)) STORE(state.ending[id % ENDING_SLOTS], id + 1);
}

bool gl_context_alive(struct gl_context context) {
  const bool ending = LOAD(state.ending[context.id % ENDING_SLOTS]) == context.id + 1;
  u64 id;
  return !ending && !gl_cuda()->CtxGetId(context.handle, &id) && id == context.id;
}

bool gl_context_enter(struct gl_context context) {
  return gl_context_alive(context) && !gl_cuda()->CtxPushCurrent_v2(context.handle);
}

void gl_context_leave(void) {
  void *left;
  gl_cuda()->CtxPopCurrent_v2(&left);
}

static bool is_default_stream(const void *stream) { return (uintptr_t)stream <= CUDA_LAST_DEFAULT_STREAM; }

// A handle is a small allocation that points to the driver's stream. Freeing it overwrites that
// pointer with the allocator's own scrambled one, until the memory is used again.
// Returns the pointer, or 0 if the stream is gone.
__attribute__((no_sanitize("address", "thread"))) static uintptr_t stream_behind(void *handle) {
  static __thread uintptr_t last_found;
  if (!gl_word_is_readable((uintptr_t)handle)) return 0;
  const uintptr_t stream = *(volatile uintptr_t *)handle;
  if (stream != last_found && !gl_word_is_readable(stream)) return 0;
  last_found = stream;
  return stream;
}

bool gl_stream_alive(void *stream) { return is_default_stream(stream) || stream_behind(stream); }

// Asks the driver only about a stream that is not the thread's last.
bool gl_context_of_stream(void *stream, struct gl_context *context) {
  static __thread struct {
    uintptr_t stream;
    struct gl_context context;
  } last;
  if (is_default_stream(stream)) return !gl_context_current(context);
  const uintptr_t identity = stream_behind(stream);
  if (!identity) return false;

  if (identity == last.stream && gl_context_alive(last.context)) {
    *context = last.context;
    return true;
  }
  if (gl_cuda()->StreamGetCtx(stream, &context->handle)) return false;
  if (gl_cuda()->CtxGetId(context->handle, &context->id)) return false;
  last.stream = identity;
  last.context = *context;
  return true;
}
