// A thread asks the driver about each stream that seems to stand still. So it learns of launches that have finished
// with no marker after them, and of a fault that the program has not come upon. The worker cannot do this: CUPTI's
// flush blocks for as long as the program waits in a copy, a free or a load. The thread also runs pauses.c.
//
// Asking would spoil a stream's capture, and crash on a stream that has been destroyed. Both wait for a question that
// is under way, and none is asked after them.
#include "launch/private.h"

#define QUERY_PERIOD (100 * MILLISECOND)

int gl_captures_under_way GL_STATE;

static struct {
  bool started;
  bool finished;
  struct gl_event woken;
} state GL_STATE;

static __thread bool on_own_thread;

void gl_progress_capture_beginning(void) {
  ADD(gl_captures_under_way, 1);
  for (struct gl_timer *timer = gl_timers(); timer; timer = timer->next) gl_followers_await_query(timer);
}

// Call it in the turn of the follower's timer.
static int ask(const struct gl_follower *follower, struct gl_timer *timer) {
  const struct gl_stream *stream = LOAD(follower->stream);
  const bool may_ask = stream && stream->timer == timer && gl_can_query(stream) && !LOAD(gl_captures_under_way);
  const bool too_late = on_own_thread && LOAD(state.finished);  // the driver may be shutting down
  if (!may_ask || too_late || !gl_stream_alive(stream->handle)) return -1;

  GL_OWN_CALLS();
  if (!gl_context_enter(timer->context)) return -1;
  const int answer = gl_cuda()->StreamQuery(stream->handle);
  gl_context_leave();
  return answer;
}

// Reports whether the driver says that the stream has work.
static bool query(const struct gl_follower *follower) {
  struct gl_timer *timer = LOAD(follower->timer);
  if (!timer || !gl_turn_take(&timer->querying, 0)) return false;
  struct gl_track *track = follower->track;
  const u64 launched = LOAD(track->launched);
  const int answer = ask(follower, timer);
  gl_turn_end(&timer->querying);
  gl_worker_progress();

  if (!answer) {
    gl_track_raise(&track->finished, launched);
  } else if (answer == CUDA_NOT_READY) {
    STORE(track->busy_at, gl_wall_clock());
    STORE(track->busy, launched);
  } else if (gl_is_fault(answer)) {
    gl_fault_in_timer(timer, answer);
  }
  return answer == CUDA_NOT_READY;
}

// Otherwise streams get launches that no track has, and nothing may tell of a stream's end.
static bool sees_launches(void) { return LOAD(gl_log_header()->capture) == GL_CAPTURING; }

void gl_query_streams(const struct gl_timer *only) {
  unsigned count;
  const struct gl_follower *followers = gl_followers(&count);
  for (unsigned i = 0; i < count && sees_launches(); i++) {
    const bool wanted = !only || LOAD(followers[i].timer) == only;
    if (wanted && gl_follower_has_work(&followers[i])) query(&followers[i]);
  }
}

bool gl_device_seems_idle(uint8_t device) {
  unsigned count;
  const struct gl_follower *followers = gl_followers(&count);
  for (const struct gl_follower *follower = followers; follower < followers + count; follower++) {
    const bool may_have_work = LOAD(follower->track->device) == device && gl_follower_has_work(follower);
    if (may_have_work && query(follower)) return false;
  }
  return !gl_device_is_behind(device);
}

static void query_those_that_stand_still(void) {
  unsigned count;
  struct gl_follower *followers = gl_followers(&count);
  for (struct gl_follower *follower = followers; follower < followers + count; follower++) {
    const u64 finished = gl_follower_finished(follower);
    const bool stands_still = finished == follower->finished_at_last_tick;
    follower->finished_at_last_tick = finished;
    if (!sees_launches()) {
      gl_follower_forget(follower);
    } else if (stands_still && gl_follower_has_work(follower)) {
      query(follower);
    }
  }
}

static void query_until_the_end(void) {
  pthread_setname_np(pthread_self(), "gpulog-streams");
  on_own_thread = true;
  int64_t last_query = gl_monotonic_clock();
  for (int64_t pause = MILLISECOND;; pause = gl_pauses_look(sees_launches())) {
    gl_event_wait(&state.woken, pause);
    gl_event_clear(&state.woken);
    if (LOAD(state.finished)) return;
    if (gl_due(&last_query, QUERY_PERIOD)) query_those_that_stand_still();
  }
}

void gl_queries_start(void) {
  const bool started_before = EXCHANGE(state.started, true);
  if (started_before || gl_thread_start(query_until_the_end)) return;
  gl_say("cannot start a thread, so some stalls and all pauses go unseen");
}

void gl_queries_wake(void) { gl_event_raise(&state.woken); }

void gl_queries_finish(void) {
  STORE(state.finished, true);
  gl_queries_wake();
  for (struct gl_timer *timer = gl_timers(); timer; timer = timer->next) gl_followers_await_query(timer);
  gl_query_streams(NULL);
}
