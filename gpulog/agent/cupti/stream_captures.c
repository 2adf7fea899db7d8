// Captures of streams into graphs. A launch into a capture makes a node and runs nothing, so it is not counted or
// timed.
#include "cupti/private.h"

static struct {
  int captures;  // that may be under way. Too many costs only time.
} state GL_STATE;

// Only the driver knows which streams have joined a capture, so meanwhile it is asked about every launch.
bool gl_is_captured(void *stream) {
  if (!LOAD(state.captures)) return false;
  int status = 0;
  return gl_cuda()->StreamIsCapturing(stream, &status) || status;
}

static void count_end(void) {
  int captures = LOAD(state.captures);
  do {
    if (!captures) return;
  } while (!REPLACE(state.captures, captures, captures - 1));
  gl_repeats_resume();
}

void gl_on_capture_begin(const struct driver_call *call) {
  if (call->site == CALL_ENTERING) {
    gl_repeats_suspend();
    ADD(state.captures, 1);
  } else if (*call->result) {
    count_end();
  }
}

// A call that fails may have ended a capture too, as it does one that was invalidated.
void gl_on_capture_end(const struct driver_call *call) {
  static __thread bool was_captured;
  void *stream = *(void *const *)call->parameters;
  if (!stream) stream = (void *)CUDA_PER_THREAD_STREAM;  // the other default stream cannot be captured

  if (call->site == CALL_ENTERING) {
    was_captured = gl_is_captured(stream);
  } else if (!*call->result || (was_captured && !gl_is_captured(stream))) {
    count_end();
  }
}
