// What happens on the launching thread around each kernel, copy and launch of a graph.
//
// Under light timers a launch is counted, and now and then timed. Under exact timers CUPTI's record will
// count and time it, so it is counted here only until that record has been written.
#include "cupti/private.h"

// The launch that this thread is in.
struct pending {
  struct gl_stratum *stratum;  // null if there is none
  struct gl_timing *timing;    // null unless it is being timed
  struct gl_stream *entered;   // null unless it is light, and not being timed
  u64 bytes;
  bool waits;
  bool entered_here;  // and not as a repeat
  bool exact;
  bool noted;  // under its correlation id
};
static __thread struct pending this_thread;

static struct {
  int captures;  // that may be under way. Too many costs only time.
  bool plain;
  bool shared;
} state GL_STATE;

void gl_launches_set_plain(bool plain) { (void)EXCHANGE(state.plain, plain); }
void gl_launches_share(void) { (void)EXCHANGE(state.shared, true); }

void gl_on_capture_begin(const struct driver_call *call) {
  if (call->site == CALL_ENTERING) {
    ADD(state.captures, 1);
  } else if (*call->result) {
    ADD(state.captures, -1);
  }
}

void gl_on_capture_end(const void *parameters) {
  (void)parameters;
  int captures = LOAD(state.captures);
  while (captures > 0 && !REPLACE(state.captures, captures, captures - 1)) continue;
}

// A launch into a capture makes a node, and runs nothing.
static bool is_captured(void *stream) {
  if (LOAD(state.captures) <= 0) return false;
  int status = 0;
  return gl_cuda()->StreamIsCapturing(stream, &status) || status;
}

static inline u64 hash_kernel(u64 call, const void *function, const struct launch_shape *shape, const void *stream) {
  u64 hash = gl_combine(gl_combine(call, (uintptr_t)function), (uintptr_t)stream);
  hash = gl_combine(hash, shape->grid[0] | (u64)shape->grid[1] << 32);
  hash = gl_combine(hash, shape->grid[2] | (u64)shape->shared << 32);
  return gl_hash(hash ^ (shape->block[0] | (u64)shape->block[1] << 16 | (u64)shape->block[2] << 32));
}

static bool is_configured(uint32_t id) { return id == CALL_CONFIGURED_KERNEL || id == CALL_CONFIGURED_KERNEL_PTSZ; }
static bool can_repeat(uint32_t id) { return id == CALL_KERNEL || id == CALL_KERNEL_PTSZ || is_configured(id); }

// Returns 0 for a call that will fail.
static inline u64 repeat_key(uint32_t id, const struct driver_call *call) {
  const u64 ids = gl_hash(id | (u64)call->context_id << 32);
  if (!is_configured(id)) {
    const struct kernel_parameters *kernel = call->parameters;
    return hash_kernel(ids, kernel->function, &kernel->shape, kernel->stream);
  }
  const struct configured_parameters *kernel = call->parameters;
  const struct launch_configuration *configuration = kernel->configuration;
  return configuration ? hash_kernel(ids, kernel->function, &configuration->shape, configuration->stream) : 0;
}

// A launch that was counted must not count again by its record.
static void note_if_records_came_on(const struct driver_call *call) {
  if (gl_kinds_may_record()) gl_correlation_note(call->correlation, 0, (struct counted){.light = true});
}

static inline void end_repeat(const struct driver_call *call) {
  gl_repeat_end((uint32_t)*call->kept, !*call->result);
  if (!LOAD(state.plain)) note_if_records_came_on(call);
}

GL_HOT bool gl_on_repeated_launch(uint32_t id, const struct driver_call *call) {
  if (!can_repeat(id)) return false;
  if (call->site == CALL_ENTERING) {
    const bool possible = LOAD(state.plain) && !LOAD(state.shared) && LOAD(state.captures) <= 0;
    const u64 key = possible ? repeat_key(id, call) : 0;
    *call->kept = key ? gl_repeat_begin(key) : 0;
    return *call->kept;
  }
  if (LOAD(state.shared) || !*call->kept) return false;
  end_repeat(call);
  return true;
}

static void begin_light(struct pending *pending, struct gl_stream *stream, struct gl_launch *launch) {
  const uint32_t weight = gl_schedule_draw(pending->stratum);
  if (weight) {
    launch->work.region = gl_region_current();
    gl_cupti()->GetStreamIdEx(launch->context, launch->stream, 0, &launch->work.stream);
    pending->timing = gl_sample_begin(stream, launch, pending->stratum, weight);
  }
  if (pending->timing) return;
  pending->entered = stream;
  pending->waits = launch->waits;
  gl_stream_enter(stream, launch->waits);
}

static void leave_stream(const struct pending *pending, bool launched) {
  if (pending->timing) gl_sample_end(pending->timing, launched);
  if (pending->entered) gl_stream_leave(pending->entered, pending->waits);
}

static void begin(struct pending *pending, uint32_t id, const struct driver_call *call) {
  struct gl_launch launch;
  if (!gl_read_launch(id, call, &launch) || is_captured(launch.stream)) return;
  const bool mixed_batch = launch.work.kind == GL_COPY && launch.work.direction == GL_OTHER_DIRECTION;
  if (mixed_batch) {
    gl_on_rare_launch(call);
    return;
  }
  struct gl_stream *stream = gl_stream_of(&launch);
  if (!stream) return;  // the call will fail
  struct gl_stratum *stratum = gl_stratum_of(&launch);
  const bool exact = gl_kinds_exact();

  if (exact || gl_kinds_may_record()) {
    const struct counted counted = {.stratum = exact ? stratum : NULL, .bytes = launch.work.bytes, .light = !exact};
    gl_correlation_note(call->correlation, gl_region_current(), counted);
    pending->noted = true;
  }
  if (!stratum) {
    if (!exact) gl_drop(GPULOG_DICTIONARY_FULL, 1);
    return;
  }
  pending->stratum = stratum;
  pending->bytes = launch.work.bytes;
  pending->exact = exact;
  if (exact) return;
  if (can_repeat(id)) gl_repeat_remember(repeat_key(id, call), stratum, stream);
  begin_light(pending, stream, &launch);
}

static void end_light(const struct pending *pending, const struct driver_call *call) {
  const bool launched = !*call->result;
  leave_stream(pending, launched);
  if (!launched) {
    gl_schedule_withdraw(pending->stratum);
    return;
  }
  gl_stratum_count(pending->stratum, pending->bytes);
  if (!pending->noted) note_if_records_came_on(call);
}

static void end(const struct pending *pending, const struct driver_call *call) {
  if (!pending->exact) {
    end_light(pending, call);
  } else if (*call->result) {
    u64 region;
    gl_counted_settle(gl_correlation_take(call->correlation, &region));
  }
}

void gl_on_rare_launch(const struct driver_call *call) {
  if (!gl_cupti_timing()) return;
  if (gl_timers_light())
    gl_say("light timers cannot count this use of %s, so the process uses exact timers", call->function);
  gl_timers_require_exact();
}

void gl_on_launch(uint32_t id, const struct driver_call *call) {
  struct pending *pending = &this_thread;
  const struct pending before = *pending;
  *pending = (struct pending){.entered_here = call->site == CALL_ENTERING};
  if (call->site == CALL_RETURNING) {
    if (before.stratum) end(&before, call);
    const bool guest_came_during_a_repeat = !before.entered_here && can_repeat(id) && *call->kept;
    if (guest_came_during_a_repeat) end_repeat(call);
    return;
  }

  leave_stream(&before, false);  // in case the last launch never returned, as when a signal handler jumped out of it

  if (gl_cupti_timing() && !gl_timers_paused() && !gl_is_rare_launch_call(id)) begin(pending, id, call);
}
