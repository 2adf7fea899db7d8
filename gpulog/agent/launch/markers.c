// A marker makes a stream store the number of a launch in the log file, once that launch has finished.
// It costs about a microsecond, and what it has stored outlives a fault and the process.
#include "launch/private.h"

// The driver refuses to register the same addresses twice, so each context gets a mapping of its own.
void gl_markers_prepare(struct gl_timer *timer) {
  const bool tried_before = EXCHANGE(timer->markers.tried, true);
  if (tried_before || !gl_log_in_memory()) return;
  if (!timer->markers.on_host) timer->markers.on_host = gl_track_markers_mapped_again();

  GL_OWN_CALLS();
  if (!timer->markers.on_host || !gl_context_enter(timer->context)) return;
  void *on_device = NULL;
  const int error = gl_cuda()->MemHostRegister_v2(timer->markers.on_host, GL_PAGE, CUDA_MAPPED_MEMORY);
  if (!error) gl_cuda()->MemHostGetDevicePointer_v2(&on_device, timer->markers.on_host, 0);
  gl_context_leave();
  STORE(timer->markers.on_device, on_device);
}

// Every launch up to this one is in the stream already, since a launch gets its number as its call returns.
static bool mark(struct gl_stream *stream, const struct gl_follower *follower, u64 number) {
  uint32_t *words = LOAD(stream->timer->markers.on_device);
  if (!words) return false;
  unsigned count;
  uint32_t *word = &words[follower - gl_followers(&count)];

  GL_OWN_CALLS();
  if (gl_cuda()->StreamWriteValue32_v2(stream->handle, word, (uint32_t)number, CUDA_WRITE_AFTER_BARRIER)) return false;

  struct gl_track *track = follower->track;
  const int64_t elapsed = gl_wall_clock() - track->epoch;
  const u64 time = 1 + (u64)(elapsed > 0 ? elapsed / MICROSECOND : 0);
  uint64_t *entry = gl_track_entry(track, number);
  STORE(*entry, (uint16_t)LOAD(*entry) | time << GL_ENTRY_TIME_SHIFT);
  gl_track_raise(&track->marked, number);
  return true;
}

bool gl_mark_last_launch(struct gl_stream *stream) {
  STORE(stream->unmarked_micros, 0);
  const struct gl_follower *follower = LOAD(stream->follower);
  if (!follower) return false;
  const struct gl_track *track = follower->track;
  const u64 last = LOAD(track->launched);
  const bool has_no_need = LOAD(track->marked) >= last || LOAD(track->finished) >= last;
  return has_no_need || mark(stream, follower, last);
}
