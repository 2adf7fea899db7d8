// The program's calls that wait for a device. One that returns has seen all the launches before it finish.
#include "launch/private.h"

// The wait that this thread is in, and for each follower that it covers, the low bits of its last launch's number.
static __thread struct wait {
  unsigned generation;  // 1 more than the process's, or 0 while the thread does not wait
  uint8_t count;
  uint8_t followers[GL_MAX_TRACKS];
  uint32_t launched[GL_MAX_TRACKS];
} this_thread;

static void cover(struct wait *wait, unsigned index, const struct gl_track *track) {
  wait->followers[wait->count] = (uint8_t)index;
  wait->launched[wait->count] = (uint32_t)LOAD(track->launched);
  wait->count++;
}

// The last wait may never have returned, as when a signal handler jumped out of it.
void gl_wait_begin(void) {
  gl_wait_end(false);
  this_thread.generation = gl_generation() + 1;
  this_thread.count = 0;
  ADD(gl_log_header()->waiting, 1);
}

void gl_wait_covers_stream(struct gl_stream *stream) {
  const struct gl_follower *follower = LOAD(stream->follower);
  if (!follower) return;
  unsigned count;
  cover(&this_thread, (unsigned)(follower - gl_followers(&count)), follower->track);
  if (!gl_can_query(stream)) gl_mark_last_launch(stream);  // nothing else would tell that it is busy
}

void gl_wait_covers_context(const void *context) {
  struct wait *wait = GL_THREAD_ADDRESS(this_thread);
  unsigned count;
  const struct gl_follower *followers = gl_followers(&count);
  for (unsigned i = 0; i < count; i++) {
    const struct gl_timer *timer = LOAD(followers[i].timer);
    if (timer && timer->context.handle == context) cover(wait, i, followers[i].track);
  }
}

void gl_wait_end(bool finished) {
  struct wait *wait = GL_THREAD_ADDRESS(this_thread);
  const bool was_waiting = wait->generation == gl_generation() + 1;
  wait->generation = 0;
  if (!was_waiting) return;
  ADD(gl_log_header()->waiting, -1);

  unsigned count;
  const struct gl_follower *followers = gl_followers(&count);
  for (unsigned i = 0; finished && i < wait->count; i++) {
    struct gl_track *track = followers[wait->followers[i]].track;
    const u64 launched = LOAD(track->launched);
    const uint32_t made_meanwhile = (uint32_t)launched - wait->launched[i];
    gl_track_raise(&track->finished, launched - made_meanwhile);
  }
}
