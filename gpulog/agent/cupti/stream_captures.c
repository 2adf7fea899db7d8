// Captures of streams into graphs. A launch into a capture makes a node and runs nothing, so it is not counted or
// timed.
#include "cupti/private.h"

// Only the driver knows which streams have joined a capture, so meanwhile it is asked about every launch.
bool gl_is_captured(void *stream) {
  if (!LOAD(gl_captures_under_way)) return false;
  int status = 0;
  return gl_cuda()->StreamIsCapturing(stream, &status) || status;
}

static void count_end(void) {
  int captures = LOAD(gl_captures_under_way);
  do {
    if (!captures) return;
  } while (!REPLACE(gl_captures_under_way, captures, captures - 1));
}

void gl_on_capture_begin(const struct driver_call *call) {
  if (call->site == CALL_ENTERING) {
    gl_progress_capture_beginning();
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
