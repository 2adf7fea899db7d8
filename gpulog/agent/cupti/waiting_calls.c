// The calls that tell how far streams have come, or that they have failed.
#include "cupti/private.h"

// Returns null for a bad stream.
static struct gl_stream *stream_of(const struct driver_call *call, bool per_thread) {
  void *handle = ((const struct stream_parameters *)call->parameters)->stream;
  if (!handle && per_thread) handle = (void *)CUDA_PER_THREAD_STREAM;
  return gl_stream_of(&(struct gl_launch){.stream = handle, .context_id = call->context_id});
}

static bool is_programs(void) { return gl_cupti_timing() && !gl_in_own_call(); }

static void on_stream_wait(const struct driver_call *call, bool per_thread) {
  static __thread struct gl_stream *stream;
  if (call->site == CALL_RETURNING) {
    if (gl_in_own_call()) return;
    gl_wait_end(!*call->result);
    gl_synchronised();
    if (stream) {
      gl_fault_in_stream(stream, *call->result);
    } else {
      gl_fault_somewhere(*call->result);
    }
    stream = NULL;
  } else if (is_programs()) {
    stream = stream_of(call, per_thread);
    gl_synchronising_stream(stream);
    gl_wait_begin();
    const bool may_mark = stream && !LOAD(gl_captures_under_way);
    if (may_mark) gl_wait_covers_stream(stream);
  }
}

void gl_on_stream_wait(const struct driver_call *call) { on_stream_wait(call, false); }
void gl_on_own_stream_wait(const struct driver_call *call) { on_stream_wait(call, true); }

static void on_context_wait(const struct driver_call *call, const void *context) {
  if (!is_programs()) return;
  if (call->site == CALL_ENTERING) {
    gl_synchronising_context(context);
    gl_wait_begin();
    gl_wait_covers_context(context);
  } else {
    gl_wait_end(!*call->result);
    gl_synchronised();
    gl_fault_in_context(context, *call->result);
  }
}

void gl_on_context_wait(const struct driver_call *call) { on_context_wait(call, call->context); }

void gl_on_given_context_wait(const struct driver_call *call) {
  const void *given = ((const struct context_wait_parameters *)call->parameters)->context;
  on_context_wait(call, given ? given : call->context);
}

void gl_on_blocking_call(const struct driver_call *call) {
  if (!is_programs()) return;
  if (call->site == CALL_ENTERING) {
    gl_wait_begin();
  } else {
    gl_wait_end(false);
  }
}

// An event's stream is not known here.
void gl_on_event_wait(const struct driver_call *call) {
  gl_on_blocking_call(call);
  if (!is_programs()) return;
  if (call->site == CALL_ENTERING) {
    gl_synchronising_context(call->context);
  } else {
    gl_synchronised();
    gl_fault_somewhere(*call->result);
  }
}

void gl_on_stream_destruction(const struct driver_call *call) {
  if (call->site != CALL_ENTERING) return;
  void *handle = ((const struct stream_parameters *)call->parameters)->stream;
  if ((uintptr_t)handle > CUDA_LAST_DEFAULT_STREAM) gl_streams_destroying(handle);
}

// Returns 0 for a call that allocates no device memory.
static u64 bytes_asked_for(uint32_t id, const void *parameters) {
  switch (id) {
    case CALL_MEM_ALLOC:
    case CALL_MEM_ALLOC_MANAGED:
    case CALL_MEM_ALLOC_ASYNC:
    case CALL_MEM_ALLOC_ASYNC_PTSZ:
    case CALL_POOL_ALLOC:
    case CALL_POOL_ALLOC_PTSZ:
    case CALL_MEM_CREATE:
      return ((const struct alloc_parameters *)parameters)->bytes;
    case CALL_MEM_ALLOC_PITCH: {
      const struct alloc_pitch_parameters *call = parameters;
      return call->width * call->rows;
    }
    default:
      return 0;
  }
}

void gl_on_failed_call(uint32_t id, const struct driver_call *call) {
  if (!is_programs()) return;
  gl_fault_somewhere(*call->result);
  const u64 bytes = *call->result == CUDA_OUT_OF_MEMORY ? bytes_asked_for(id, call->parameters) : 0;
  if (!bytes) return;
  int device = 0;
  gl_cuda()->CtxGetDevice(&device);
  gl_pools_measure();
  gl_allocation_failed(device, bytes);
}
