// What happens on the launching thread around a kernel, a copy or a launch of a graph, unless it takes the short way.
//
// Under light timers a launch is counted, and now and then timed. Under exact timers CUPTI's record will
// count and time it, so it is counted here only until that record has been written.
#include "cupti/private.h"

// The launch that this thread is in.
struct pending {
  enum { IGNORED, LIGHT, EXACT, UNKNOWN_STREAM, CAPTURED } kind;
  void *captured_stream;

  struct gl_stratum *stratum;  // under exact timers, either may be null
  struct gl_stream *stream;
  enum { RETURNS_AT_ONCE, WAITS_FOR_STREAM, WAITS_FOR_ITSELF } blocking;
  uint32_t stack;
  bool synchronises;     // it is a copy that waits
  bool proves_progress;  // if it succeeds, all before it in its stream have finished

  // The rest is for a light one.
  struct gl_timing *timing;  // null unless it is being timed
  u64 bytes;
  bool waits;
};
static __thread struct pending this_thread;
static __thread bool beginning_sample;

static struct origin origin_here(uint32_t stack) {
  return (struct origin){.region = gl_region_current(), .stack = stack};
}

void gl_on_rare_launch(const struct driver_call *call) {
  if (!gl_cupti_timing()) return;
  if (gl_timers_light()) {
    gl_say("light timers cannot count this use of %s, so the process uses exact timers", call->function);
  }
  gl_timers_require_exact();
  gl_correlation_note(call->correlation, origin_here(gl_stack_here()), (struct counted){0});
}

// Returns null if the launch is not to be timed, or cannot be.
static struct gl_timing *begin_sample(struct gl_launch *launch, struct gl_stratum *stratum, struct gl_stream *stream) {
  const uint32_t weight = gl_can_sample(stream, launch) ? gl_schedule_draw(stratum) : 0;
  if (!weight) return NULL;
  launch->work.region = gl_region_current();
  gl_cupti()->GetStreamIdEx(launch->context, launch->stream, 0, &launch->work.stream);
  beginning_sample = true;
  struct gl_timing *timing = gl_sample_begin(stream, launch, stratum, weight);
  beginning_sample = false;
  return timing;
}

// In the middle of a switch of modes, CUPTI may record a launch that light timers have dealt with.
static void disown_record(uint32_t correlation) {
  if (gl_kinds_may_record()) gl_correlation_note(correlation, (struct origin){0}, (struct counted){.light = true});
}

void gl_on_own_launch(const struct driver_call *call) {
  if (beginning_sample && call->site == CALL_ENTERING) disown_record(call->correlation);
}

static void begin_light(struct pending *pending, struct gl_launch *launch) {
  pending->kind = LIGHT;
  pending->bytes = launch->work.bytes;
  pending->waits = launch->waits;
  disown_record(launch->work.correlation);
  pending->timing = begin_sample(launch, pending->stratum, pending->stream);
  if (!pending->timing) gl_stream_enter(pending->stream, launch);
}

// A copy that waits is a launch, and then a synchronisation.
static void begin_feeding(struct pending *pending, const struct gl_launch *launch) {
  pending->synchronises = launch->waits;
  if (pending->synchronises) {
    gl_idle_note_launch(pending->stream, pending->stratum, pending->stack);
    gl_synchronising_stream(pending->stream);
  } else {
    gl_idle_launch_begins(pending->stream, pending->stack);
  }
}

static void end_feeding(const struct pending *pending, int error) {
  if (pending->synchronises) {
    gl_synchronised();
  } else if (error) {
    gl_idle_launch_failed(pending->stream);
  } else {
    gl_idle_note_launch(pending->stream, pending->stratum, pending->stack);
  }
}

// A launch that waits for its own kernel is noted at once, since it may never return.
static void begin_following(struct pending *pending, const struct gl_launch *launch) {
  if (!pending->stratum) return;
  begin_feeding(pending, launch);
  gl_progress_before(pending->stream, pending->stratum);
  if (gl_launches_block() && launch->work.kind != GL_COPY) {
    pending->blocking = WAITS_FOR_ITSELF;
    pending->proves_progress = launch->work.kind == GL_KERNEL;
    gl_progress_note(pending->stream, pending->stratum, pending->stack);
  } else if (launch->waits) {
    pending->blocking = WAITS_FOR_STREAM;
    pending->proves_progress =
        launch->work.direction == GL_DEVICE_TO_HOST && (launch->work.pageable || launch->synchronous);
  } else if (gl_stratum_is_new(pending->stratum)) {
    pending->blocking = WAITS_FOR_STREAM;  // it may, to load its function
  } else {
    return;
  }
  gl_wait_begin();
  if (launch->waits || pending->proves_progress) gl_wait_covers_stream(pending->stream);
}

static void end_following(const struct pending *pending, int error) {
  if (pending->stream) gl_fault_in_stream(pending->stream, error);
  if (pending->blocking != RETURNS_AT_ONCE) gl_wait_end(pending->proves_progress && !error);
  const bool is_left_in_stream = !error && !pending->proves_progress && pending->blocking != WAITS_FOR_ITSELF;
  if (!pending->stratum) return;
  if (is_left_in_stream) gl_progress_after(pending->stream, pending->stratum, pending->stack);
  end_feeding(pending, error);
}

static struct pending begin(uint32_t id, const struct driver_call *call) {
  const struct pending ignored = {.kind = IGNORED};
  if (!gl_cupti_timing() || gl_timers_paused() || gl_is_rare_launch_call(id)) return ignored;
  struct gl_launch launch;
  if (!gl_read_launch(id, call, &launch)) return ignored;
  if (gl_is_captured(launch.stream)) return (struct pending){.kind = CAPTURED, .captured_stream = launch.stream};
  const bool mixed_batch = launch.work.kind == GL_COPY && launch.work.direction == GL_OTHER_DIRECTION;
  if (mixed_batch) {
    gl_on_rare_launch(call);
    return ignored;
  }

  launch.work.stack = gl_stack_here();
  struct pending pending = {.stream = gl_stream_of(&launch), .stack = launch.work.stack};
  if (pending.stream) pending.stratum = gl_stratum_of(&launch);
  begin_following(&pending, &launch);
  if (gl_kinds_exact()) {
    const struct counted counted = {.awaited = {.stratum = pending.stratum, .bytes = launch.work.bytes}};
    gl_correlation_note(call->correlation, origin_here(pending.stack), counted);
    pending.kind = EXACT;
    return pending;
  }
  if (!pending.stream) return (struct pending){.kind = UNKNOWN_STREAM};
  if (!pending.stratum) {
    gl_drop(GPULOG_DICTIONARY_FULL, 1);
    return ignored;
  }
  gl_repeats_learn(id, call, pending.stratum, pending.stream);
  begin_light(&pending, &launch);
  return pending;
}

static void leave_stream(const struct pending *pending, bool launched) {
  if (pending->timing) {
    gl_sample_end(pending->timing, launched);
  } else {
    gl_stream_leave(pending->stream, pending->waits);
  }
}

static void end_light(const struct pending *pending, const struct driver_call *call) {
  const bool launched = !*call->result;
  leave_stream(pending, launched);
  if (!launched) {
    gl_schedule_withdraw(pending->stratum);
    return;
  }
  gl_stratum_count(pending->stratum, pending->bytes);
}

// A launch that failed will get no record.
static void end_exact(const struct driver_call *call) {
  struct origin origin;
  if (*call->result) gl_await_no_more(gl_correlation_take(call->correlation, &origin).awaited);
}

// Most such calls fail. But before CUDA 13 the driver does not tell the context of a green context's stream.
static void end_in_unknown_stream(const struct driver_call *call) {
  if (*call->result) return;
  if (!gl_kinds_may_record()) gl_drop(GPULOG_TRACER, 1);
  gl_on_rare_launch(call);
}

void gl_on_launch(uint32_t id, const struct driver_call *call) {
  const struct pending pending = this_thread;
  this_thread.kind = IGNORED;
  if (call->site == CALL_ENTERING) {
    // The last launch may never have returned, as when a signal handler jumped out of it.
    if (pending.kind == LIGHT) leave_stream(&pending, false);
    this_thread = begin(id, call);
    return;
  }
  if (pending.kind == LIGHT) end_light(&pending, call);
  if (pending.kind == EXACT) end_exact(call);
  if (pending.kind == UNKNOWN_STREAM) end_in_unknown_stream(call);
  if (pending.kind == CAPTURED && !*call->result) gl_captured_launch(pending.captured_stream);
  if (pending.kind != IGNORED) end_following(&pending, *call->result);
  if (*call->result && (pending.kind == IGNORED || !pending.stream)) gl_on_failed_call(id, call);
}
