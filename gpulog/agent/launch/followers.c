// Gives each stream a track in the log file, and takes it back once the stream has gone and its work has ended.
#include "launch/private.h"

// How long the end of a stream waits for a question about it to be answered. The driver holds both up alike.
#define QUERY_PATIENCE (10 * SECOND)
#define RETRY_AFTER SECOND

static struct {
  struct gl_lock lock;  // guards who has which follower
  struct gl_follower followers[GL_MAX_TRACKS];
  unsigned count;
  int64_t retry_at;
} state GL_STATE;

struct gl_follower *gl_followers(unsigned *count) {
  *count = LOAD(state.count);
  return state.followers;
}

u64 gl_follower_finished(const struct gl_follower *follower) {
  const struct gl_track *track = follower->track;
  const uint32_t marker = LOAD(gl_track_markers()[follower - state.followers]);
  const u64 finished = LOAD(track->finished);
  const u64 launched = LOAD(track->launched);
  const u64 behind = (uint32_t)((uint32_t)launched - marker);
  return behind < launched - finished ? launched - behind : finished;
}

bool gl_follower_has_work(const struct gl_follower *follower) {
  return !LOAD(follower->track->failed) && gl_follower_finished(follower) < LOAD(follower->track->launched);
}

bool gl_device_is_behind(uint8_t device) {
  for (unsigned i = 0; i < LOAD(state.count); i++) {
    const struct gl_track *track = state.followers[i].track;
    const bool is_of_device = LOAD(track->device) == device && !LOAD(track->failed);
    const u64 marked = LOAD(track->marked);  // first, since the rest only grows
    if (is_of_device && gl_follower_finished(&state.followers[i]) < marked) return true;
  }
  return false;
}

void gl_track_raise(uint64_t *number, u64 to) {
  uint64_t seen = LOAD(*number);
  while (seen < to && !REPLACE(*number, seen, to)) continue;
}

void gl_follower_forget(const struct gl_follower *follower) {
  struct gl_track *track = follower->track;
  if (!LOAD(track->failed)) gl_track_raise(&track->finished, LOAD(track->launched));
}

// The next two run under the lock.

static bool is_spare(const struct gl_follower *follower) {
  const struct gl_track *track = follower->track;
  return !follower->stream && !LOAD(track->failed) && gl_follower_finished(follower) == LOAD(track->launched);
}

static struct gl_follower *spare_or_new(void) {
  for (unsigned i = 0; i < state.count; i++) {
    if (is_spare(&state.followers[i])) return &state.followers[i];
  }
  unsigned index;
  struct gl_track_and_entries *added = gl_track_add(&index);
  if (!added) return NULL;
  state.followers[index].track = &added->track;
  STORE(state.count, index + 1);
  return &state.followers[index];
}

static struct gl_follower *assign(struct gl_stream *stream) {
  GL_HOLD(held, state.lock, PART);
  if (!held || stream->follower) return LOAD(stream->follower);
  struct gl_follower *follower = spare_or_new();
  if (!follower) {
    STORE(state.retry_at, gl_monotonic_clock() + RETRY_AFTER);
    return NULL;
  }
  STORE(follower->track->device, stream->device);
  STORE(follower->timer, stream->timer);
  STORE(follower->stream, stream);
  STORE(stream->follower, follower);
  return follower;
}

struct gl_follower *gl_follower_of(struct gl_stream *stream) {
  struct gl_follower *follower = LOAD(stream->follower);
  if (follower || !stream->id || gl_monotonic_clock() < LOAD(state.retry_at)) return follower;
  follower = assign(stream);
  if (follower) {
    gl_markers_prepare(stream->timer);
    gl_queries_start();
  } else {
    GL_SAY_ONCE("the log has no room to follow more streams, so a stall or a crash in the rest names no kernel");
  }
  return follower;
}

static void part(struct gl_follower *follower) {
  GL_HOLD(held, state.lock, PART);
  if (!held || !follower->stream) return;
  STORE(follower->stream->follower, NULL);
  STORE(follower->stream, NULL);
}

// Whoever asks the driver looks at a follower's stream again in each turn.
void gl_followers_await_query(struct gl_timer *timer) {
  if (gl_turn_take(&timer->querying, QUERY_PATIENCE)) gl_turn_end(&timer->querying);
}

// A stream's work goes on after it has been destroyed, and only a marker can tell of that.
void gl_progress_stream_ending(struct gl_stream *stream) {
  struct gl_follower *follower = LOAD(stream->follower);
  if (!follower) return;
  if (!gl_mark_last_launch(stream)) gl_follower_forget(follower);
  part(follower);
  gl_followers_await_query(stream->timer);
}

void gl_followers_end(struct gl_timer *timer) {
  gl_query_streams(timer);  // for a fault that the program never noticed
  for (unsigned i = 0; i < LOAD(state.count); i++) {
    struct gl_follower *follower = &state.followers[i];
    if (LOAD(follower->timer) != timer) continue;
    gl_follower_forget(follower);
    part(follower);
  }
  gl_followers_await_query(timer);
}
