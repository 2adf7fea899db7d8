// The streams that launches go to, and keeping other threads' launches out from between a sample's events.
#include <sched.h>

#include "launch/private.h"

// The longest that a sample waits for other launches in its stream, or they for it.
#define PATIENCE (10 * MILLISECOND)
#define SPIN_FOR (100 * MICROSECOND)
// After waiting in vain, samples in that stream do not wait for so long.
#define IMPATIENT_FOR SECOND

enum { MOST_STREAMS = 4096, RECENT_BITS = 4 };

static struct {
  struct gl_lock lock;        // guards each timer's streams too
  struct gl_stream *streams;  // by id
  uint16_t count;
} state GL_STATE;

// A stream's handle is often used again, and then so is this.
static struct gl_stream *find_or_add(struct gl_timer *timer, void *handle) {
  const u64 key = handle ? gl_stream_key(handle) : CUDA_LEGACY_STREAM;
  GL_HOLD(held, state.lock, PART);
  if (!held) return &timer->unguarded;
  const u64 known = gl_map_get(&timer->streams, key);
  if (known) return &state.streams[known];

  if (!state.streams) state.streams = aligned_alloc(_Alignof(struct gl_stream), MOST_STREAMS * sizeof *state.streams);
  const uint16_t id = state.count + 1;
  if (!state.streams || id == MOST_STREAMS || !gl_map_put(&timer->streams, key, id)) return &timer->unguarded;
  state.count = id;
  state.streams[id] = (struct gl_stream){
      .timer = timer,
      .handle = handle,
      .id = id,
      .device = timer->device,
      .guarded = (uintptr_t)handle != CUDA_PER_THREAD_STREAM,
  };
  return &state.streams[id];
}

static struct gl_stream *find(const struct gl_timer *timer, const void *handle) {
  GL_HOLD(held, state.lock, PART);
  const u64 id = held ? gl_map_get(&timer->streams, (uintptr_t)handle) : 0;
  return id ? &state.streams[id] : NULL;
}

// The driver is not asked for the stream's context, which it does not tell after a fault.
void gl_streams_destroying(const void *handle) {
  for (const struct gl_timer *timer = gl_timers(); timer; timer = timer->next) {
    struct gl_stream *stream = find(timer, handle);
    if (stream) gl_progress_stream_ending(stream);
  }
}

// A stream need not be of the thread's current context.
static struct gl_stream *ask_driver(void *handle) {
  GL_OWN_CALLS();
  void *context;
  struct gl_timer *timer = gl_cuda()->StreamGetCtx(handle, &context) ? NULL : gl_timer_of_context(context);
  return timer ? find_or_add(timer, handle) : NULL;
}

struct gl_stream *gl_stream_of(struct gl_launch *launch) {
  static __thread struct recent {
    void *handle;
    uint32_t context_id;
    struct gl_stream *stream;
  } recent_streams[1 << RECENT_BITS];

  struct recent *recent = &recent_streams[gl_hash((uintptr_t)launch->stream) >> (64 - RECENT_BITS)];
  const bool same = recent->stream && recent->handle == launch->stream && recent->context_id == launch->context_id;
  if (!same) *recent = (struct recent){launch->stream, launch->context_id, ask_driver(launch->stream)};
  if (recent->stream) launch->work.device = recent->stream->device;
  return recent->stream;
}

// Reports whether those bits of the traffic became 0 in time.
static bool wait_until_clear(const struct gl_stream *stream, u64 bits) {
  const int64_t began = gl_monotonic_clock();
  while (LOAD(stream->traffic) & bits) {
    const int64_t waited = gl_monotonic_clock() - began;
    if (waited > PATIENCE) return false;
    if (waited < SPIN_FOR) {
      sched_yield();
    } else {
      usleep(SPIN_FOR / MICROSECOND);
    }
  }
  return true;
}

bool gl_stream_note_kind(struct gl_stream *stream, const struct gl_launch *launch) {
  const uint32_t begun = (uint32_t)(LOAD(stream->traffic) / BEGUN);
  const bool after_copy = LOAD(stream->last_copy) == begun - 1;
  if (launch->work.kind == GL_COPY) STORE(stream->last_copy, begun);
  return after_copy || !stream->guarded;
}

void gl_stream_enter(struct gl_stream *stream, const struct gl_launch *launch) {
  u64 in_the_way = RESERVED;
  while (!gl_stream_try_to_enter(stream, in_the_way, launch->waits)) {
    if (wait_until_clear(stream, in_the_way)) continue;
    CLEAR_BITS(stream->traffic, RESERVED);  // that sample is spoiled now
    in_the_way = 0;
  }
  gl_stream_note_kind(stream, launch);
}

void gl_stream_leave(struct gl_stream *stream, bool waits) {
  if (stream->guarded && !waits) ADD(stream->traffic, -UNDER_WAY);
}

static bool take_reservation(struct gl_stream *stream) {
  while (__atomic_fetch_or(&stream->traffic, RESERVED, __ATOMIC_ACQ_REL) & RESERVED) {
    if (!wait_until_clear(stream, RESERVED)) return false;
  }
  return true;
}

bool gl_stream_reserve(struct gl_stream *stream, bool waits, uint32_t *mark) {
  if (!stream->guarded) return true;
  const bool busy = LOAD(stream->traffic) & (RESERVED | UNDER_WAY_MASK);
  if (busy && gl_monotonic_clock() < LOAD(stream->impatient_until)) return false;

  const bool reserved = take_reservation(stream);
  if (!reserved || !wait_until_clear(stream, UNDER_WAY_MASK)) {
    if (reserved) CLEAR_BITS(stream->traffic, RESERVED);
    STORE(stream->impatient_until, gl_monotonic_clock() + IMPATIENT_FOR);
    return false;
  }
  *mark = (uint32_t)(ADD(stream->traffic, BEGUN) / BEGUN);
  if (waits) CLEAR_BITS(stream->traffic, RESERVED);
  return true;
}

bool gl_stream_release(struct gl_stream *stream, bool waits, uint32_t mark) {
  if (!stream->guarded) return true;
  const bool alone = (uint32_t)(LOAD(stream->traffic) / BEGUN) == mark;
  if (alone && !waits) CLEAR_BITS(stream->traffic, RESERVED);
  return alone;
}
