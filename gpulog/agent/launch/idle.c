// How the host feeds each device, as its own calls tell: when it last launched, and the idle time around a
// synchronisation. pauses.c finds the rest.
//
// A synchronisation that leaves the device with no work is charged with the time until the next launch. If the next one
// comes after only a few launches, as in a loop of .item(), that one is charged with the time in between, less the
// work. No gap counts for more than SHORTEST_PAUSE: from then on the host is elsewhere.
#include "launch/private.h"

enum { FEW_LAUNCHES = 4, MOST_SUMS = 64 };

// What has happened since a synchronisation left the device with no work.
struct cycle {
  bool open;
  int launches;
  int64_t idle;  // since the first of those, if they took their usual time
};

static struct {
  struct gl_feed feeds[GL_ORDINALS];
  unsigned feed_count;    // those after it have had no launch
  int64_t to_wall_clock;  // from the monotonic one

  struct gl_lock lock;  // guards the rest
  struct cycle cycles[GL_ORDINALS];
  int64_t written_until[GL_ORDINALS];
  size_t sum_count;
  struct {
    u64 head;
    struct gl_idle sums[MOST_SUMS];
  } frame;
} state GL_STATE;

struct gl_feed *gl_feeds(unsigned *count) {
  *count = LOAD(state.feed_count);
  return state.feeds;
}

static uint8_t device_of(const struct gl_feed *feed) { return (uint8_t)(feed - state.feeds); }

// The next three run under the lock.

static void write_sums(int64_t time) {
  for (size_t i = 0; i < state.sum_count; i++) state.frame.sums[i].time = time;
  gl_write_records(GL_IDLE, (u64 *)&state.frame, state.sum_count, sizeof *state.frame.sums);
  state.sum_count = 0;
}

static void add(struct gl_idle more) {
  for (size_t i = 0; i < state.sum_count; i++) {
    struct gl_idle *sum = &state.frame.sums[i];
    if (sum->stack != more.stack || sum->reason != more.reason || sum->device != more.device) continue;
    sum->nanoseconds += more.nanoseconds;
    sum->calls += more.calls;
    return;
  }
  if (state.sum_count == MOST_SUMS) write_sums(gl_wall_clock());
  state.frame.sums[state.sum_count++] = more;
}

static void charge_synchronisation(const struct gl_feed *feed, uint32_t stack, int64_t nanoseconds, uint32_t calls) {
  const struct gl_idle charge = {
      .nanoseconds = nanoseconds > 0 ? nanoseconds : 0,
      .stack = stack,
      .calls = calls,
      .device = device_of(feed),
      .reason = GL_SYNCHRONISING,
  };
  if (charge.nanoseconds || charge.calls) add(charge);
}

void gl_idle_add(struct gl_idle more) {
  GL_HOLD(held, state.lock, PART);
  if (held) add(more);
}

void gl_idle_write(bool timers_run) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  const int64_t now = gl_monotonic_clock();
  const int64_t to_wall_clock = gl_wall_clock() - now;
  STORE(state.to_wall_clock, to_wall_clock);
  write_sums(now + to_wall_clock);

  for (struct gl_feed *feed = state.feeds; feed < state.feeds + state.feed_count; feed++) {
    if (!LOAD(feed->watched)) continue;
    int64_t *written_until = &state.written_until[device_of(feed)];
    const struct gl_elapsed elapsed = {
        .end = now + to_wall_clock,
        .last_launch = LOAD(feed->last_launch) + to_wall_clock,
        .nanoseconds = now - *written_until,
        .device = device_of(feed),
    };
    GL_WRITE_RECORD(GL_ELAPSED, elapsed);
    *written_until = now;
    if (timers_run) continue;
    state.cycles[device_of(feed)].open = false;
    STORE(feed->watched, false);
    STORE(feed->is_plain, false);
  }
}

// Call it under the lock. It takes the time since the last call, which was in a cycle.
static void take_gap(struct gl_feed *feed, struct cycle *cycle, int64_t now) {
  const int64_t whole = now - LOAD(feed->last_call);
  const int64_t gap = whole < SHORTEST_PAUSE ? whole : SHORTEST_PAUSE;
  if (cycle->launches) {
    cycle->idle += gap;
  } else {
    charge_synchronisation(feed, LOAD(feed->wait_stack), gap, 0);
  }
}

static void begin_watching(struct gl_feed *feed, int64_t now) {
  state.written_until[device_of(feed)] = now;
  STORE(state.to_wall_clock, gl_wall_clock() - gl_monotonic_clock());
  STORE(feed->last_launch, now);
  STORE(feed->last_call, now);
  STORE(feed->watched, true);
  if (state.feed_count <= device_of(feed)) STORE(state.feed_count, device_of(feed) + 1U);
  gl_queries_wake();
}

// Does what a launch needs if it is the first, the first on its thread, or in a cycle.
__attribute__((noinline)) static void note_unusual_launch(struct gl_feed *feed, const struct gl_stratum *stratum,
                                                          int64_t now) {
  if (LOAD(feed->thread) != pthread_self()) STORE(feed->thread_before, EXCHANGE(feed->thread, pthread_self()));

  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  if (!LOAD(feed->watched)) begin_watching(feed, now);

  struct cycle *cycle = &state.cycles[device_of(feed)];
  if (cycle->open) {
    take_gap(feed, cycle, now);
    cycle->idle -= LOAD(stratum->usual_time);
    cycle->launches++;
    const bool may_be_long = gl_stratum_is_new(stratum) && stratum->counter->kind != GL_COPY;
    cycle->open = cycle->launches <= FEW_LAUNCHES && !may_be_long;
  }
  STORE(feed->is_plain, !cycle->open);
}

// In a long pause pauses.c looks seldom, so it is told of the end.
static inline void end_call(struct gl_feed *feed, enum feed_phase phase, int64_t now) {
  const int64_t gap = now - LOAD(feed->last_call);
  STORE(feed->last_call, now);
  STORE(feed->phase, phase);
  if (gap >= LONG_PAUSE) gl_queries_wake();
}

GL_HOT void gl_idle_note_launch(struct gl_stream *stream, struct gl_stratum *stratum, uint32_t stack) {
  struct gl_feed *feed = &state.feeds[stream->device];
  const int64_t now = gl_monotonic_clock();
  const bool is_usual = LOAD(feed->is_plain) && LOAD(feed->thread) == pthread_self();
  if (!is_usual) note_unusual_launch(feed, stratum, now);

  STORE(feed->last_launch, now);
  STORE(feed->stream, stream);
  STORE(feed->launch_stack, stack);
  end_call(feed, HAS_LAUNCHED, now);
  gl_rhythm_note_launch(stratum, stream->device, now + LOAD(state.to_wall_clock), stack);
}

void gl_idle_launch_begins(const struct gl_stream *stream, uint32_t stack) {
  struct gl_feed *feed = &state.feeds[stream->device];
  STORE(feed->launch_stack, stack);
  STORE(feed->phase, IN_LAUNCH);
}

void gl_idle_launch_failed(const struct gl_stream *stream) { STORE(state.feeds[stream->device].phase, HAS_LAUNCHED); }

// The synchronisation that this thread is in.
static __thread struct synchronisation {
  struct gl_feed *feed;  // or null
  uint32_t stack;
  uint32_t calls;  // 0 if it only finishes what the call before it began, as after a copy that waits
} this_thread;

// A thread that never launches holds nothing up by waiting. The one before is the caller of a backward pass.
static bool feeds_device(const struct gl_feed *feed) {
  const pthread_t self = pthread_self();
  return LOAD(feed->watched) && (LOAD(feed->thread) == self || LOAD(feed->thread_before) == self);
}

static void begin_synchronisation(struct gl_feed *feed) {
  this_thread.feed = NULL;
  if (!feed || !feeds_device(feed)) return;
  const uint32_t stack = gl_stack_here();
  const enum feed_phase before = EXCHANGE(feed->phase, IN_WAIT);
  const bool carries_on = (before == HAS_DRAINED || before == HAS_WAITED) && LOAD(feed->wait_stack) == stack;
  this_thread = (struct synchronisation){.feed = feed, .stack = stack, .calls = !carries_on};
  STORE(feed->waiting_at, stack);
}

void gl_synchronising_stream(const struct gl_stream *stream) {
  begin_synchronisation(stream ? &state.feeds[stream->device] : NULL);
}

void gl_synchronising_context(const void *context) {
  const struct gl_timer *timer = gl_timers();
  while (timer && (timer->context.handle != context || LOAD(timer->phase) == ENDED)) timer = timer->next;
  begin_synchronisation(timer ? &state.feeds[timer->device] : NULL);
}

// The driver is not asked: another thread's call could hold the program up in that.
static bool is_drained(const struct gl_feed *feed) {
  const struct gl_stream *last = LOAD(feed->stream);
  const struct gl_follower *follower = last ? LOAD(last->follower) : NULL;
  return follower && !gl_follower_has_work(follower) && !gl_device_is_behind(device_of(feed));
}

void gl_synchronised(void) {
  const struct synchronisation call = this_thread;
  this_thread.feed = NULL;
  struct gl_feed *feed = call.feed;
  if (!feed) return;
  const bool drained = is_drained(feed);
  const int64_t now = gl_monotonic_clock();
  if (call.calls) gl_rhythm_note_wait(device_of(feed), call.stack);

  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  struct cycle *cycle = &state.cycles[device_of(feed)];
  if (cycle->open) take_gap(feed, cycle, now);
  charge_synchronisation(feed, call.stack, cycle->open ? cycle->idle : 0, call.calls);

  *cycle = (struct cycle){.open = drained};
  STORE(feed->wait_stack, call.stack);
  STORE(feed->is_plain, false);
  end_call(feed, drained ? HAS_DRAINED : HAS_WAITED, now);
}
