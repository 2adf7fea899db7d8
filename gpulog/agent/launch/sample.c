// Puts a pair of events around a launch, on the launching thread. Nothing here waits for the device.
//
// The tracer calls this only for a stream that is not being captured. A capture cannot begin in between,
// in a program that is correct without us: all of it happens within the program's own call.
#include "launch/private.h"

// About what the host adds to a graph's reading with no gate. The graph runs while the rest of it is submitted.
#define UNGATED_GRAPH_SLACK (10 * MICROSECOND)

// A sample stalls if its call does not return until the watchdog has opened the gate, or if it had no gate.
// A kernel that stalls so many times in a row has launches that wait for it to run, and no events can time it.
enum { MOST_STALLS = 256 };

// Reports whether the first event is in the stream.
static bool start(struct gl_timing *timing) {
  const int error = timing->gate ? gl_gate_close(timing->gate, timing->stream, &timing->ticket) : 0;
  if (error == CUDA_NOT_SUPPORTED) gl_timer_give_up(timing->timer, error);
  if (error) return false;
  timing->earliest_start = gl_monotonic_clock();
  if (!gl_cuda()->EventRecord(timing->start_event, timing->stream)) return true;
  if (timing->gate) gl_gate_open(timing->gate, timing->ticket);
  return false;
}

static bool is_still_queued(const struct gl_timing *timing) {
  return gl_cuda()->EventQuery(timing->start_event) == CUDA_NOT_READY;
}

// Returns how long the stream may have waited for the host, if the launch was not behind a closed gate throughout.
static int64_t slack_of(const struct gl_timing *timing, int64_t now) {
  // If the stream has not come to it yet, as behind a full queue, all is still in time.
  if (timing->waits || is_still_queued(timing)) return 0;
  if (!timing->gate) return timing->sample.work.kind == GL_GRAPH ? UNGATED_GRAPH_SLACK : timing->call;
  const int64_t opened_at = LOAD(timing->gate->opened_at);
  const bool known = opened_at > timing->earliest_start && opened_at < now;
  return now - (known ? opened_at : timing->earliest_start);
}

// Opens the gate, whatever else happens. Reports whether the second event is in the stream.
static bool stop(struct gl_timing *timing, bool launched) {
  const bool recorded = launched && !gl_cuda()->EventRecord(timing->stop_event, timing->stream);
  const int64_t now = gl_monotonic_clock();
  timing->call = now - timing->earliest_start;
  if (timing->gate && gl_gate_open(timing->gate, timing->ticket)) {
    timing->earliest_start = now;
  } else if (recorded) {
    timing->slack = slack_of(timing, now);
  }
  return recorded;
}

static void submit_or_release(struct gl_timing *timing, bool usable) {
  if (usable) {
    gl_queue_add(&timing->timer->in_flight, &timing->link);
  } else {
    gl_timing_release(timing);
  }
}

// A stall holds the program up, so during a run of them the gate is tried only at each power of two.
static bool deserves_gate(const struct gl_stratum *stratum) {
  const uint32_t stalls = LOAD(stratum->stalls);
  return !(stalls & (stalls - 1));
}

static void note_stall(const struct gl_timing *timing) {
  if (timing->waits) return;
  const bool in_time = timing->gate && (!timing->slack || timing->call < WATCH_PERIOD);
  const uint32_t stalls = in_time ? 0 : LOAD(timing->stratum->stalls) + 1;
  STORE(timing->stratum->stalls, stalls);
  if (stalls < MOST_STALLS || timing->sample.work.kind != GL_KERNEL) return;
  GL_SAY_ONCE("launches of a kernel wait until it has run, so this process uses exact timers, which cost more");
  gl_timers_require_exact();
}

static void take_reading(struct gl_timer *timer, void *stream, enum bracket bracket) {
  struct gl_timing *timing = gl_timing_take(timer);
  if (!timing) return;
  timing->bracket = bracket;
  timing->stream = stream;
  timing->gate = gl_gate_of_thread(timer->gates);

  if (!start(timing)) {
    gl_timing_release(timing);
    return;
  }
  const bool launched = bracket == AROUND_NOTHING || gl_calibration_launch(timer->empty_kernels[bracket], stream);
  submit_or_release(timing, stop(timing, launched));
}

// An empty kernel needs room on a multiprocessor, so it goes only beside a launch that does too.
static void calibrate(const struct gl_timing *sample, int (*due)(uint8_t device, enum bracket bracket)) {
  struct gl_timer *timer = sample->timer;
  const enum bracket last = sample->sample.work.kind == GL_KERNEL ? sample->bracket : AROUND_NOTHING;
  for (enum bracket bracket = AROUND_NOTHING; bracket <= last; bracket++) {
    const bool possible = bracket == AROUND_NOTHING || timer->empty_kernels[bracket];
    const int readings = possible ? due(timer->device, bracket) : 0;
    for (int i = 0; i < readings; i++) take_reading(timer, sample->stream, bracket);
  }
}

// Fills in the work, and returns the bracket whose cost is most like that of the launch's own.
static enum bracket describe(const struct gl_launch *launch, struct gl_stratum *stratum, struct gl_work *work) {
  *work = launch->work;
  work->count = 1;
  work->name = stratum->counter->name;
  work->graph = stratum->counter->graph;
  if (work->kind == GL_KERNEL) {
    return gl_function_describe(stratum, launch->function, work) ? AROUND_WIDE_KERNEL : AROUND_NARROW_KERNEL;
  }
  const bool runs_like_a_kernel = work->kind == GL_GRAPH || work->direction == GL_DEVICE_TO_DEVICE;
  return runs_like_a_kernel ? AROUND_NARROW_KERNEL : AROUND_NOTHING;
}

static bool reserve_and_start(struct gl_timing *timing, const struct gl_launch *launch) {
  if (!gl_stream_reserve(timing->reserved, launch->waits, &timing->mark)) return false;
  const bool after_copy = gl_stream_note_kind(timing->reserved, launch);
  calibrate(timing, gl_calibration_due_before);
  gl_primer_launch(timing->timer, launch, after_copy);
  if (start(timing)) return true;
  gl_stream_release(timing->reserved, launch->waits, timing->mark);
  return false;
}

static struct gl_timing *begin(struct gl_stream *stream, const struct gl_launch *launch, struct gl_stratum *stratum,
                               uint32_t weight) {
  struct gl_timing *timing = gl_timer_prepare(stream->timer) ? gl_timing_take(stream->timer) : NULL;
  if (!timing) return NULL;
  timing->stratum = stratum;
  timing->sample.weight = weight;
  timing->sample.counter = stratum->counter->id;
  timing->bracket = describe(launch, stratum, &timing->sample.work);
  timing->stream = launch->stream;
  timing->reserved = stream;
  timing->waits = launch->waits;
  timing->staging = gl_staging_of(launch);
  timing->in_own_context = launch->context == stream->timer->context.handle;
  if (!launch->waits && deserves_gate(stratum)) timing->gate = gl_gate_of_thread(stream->timer->gates);

  if (reserve_and_start(timing, launch)) return timing;
  gl_timing_release(timing);
  return NULL;
}

// Reports whether the events hold the launch and nothing else.
static bool end(struct gl_timing *timing, bool launched) {
  const bool recorded = stop(timing, launched);
  if (timing->staging == STAGED_AT_ONCE && is_still_queued(timing)) timing->staging = UNSTAGED;
  if (recorded && timing->in_own_context) calibrate(timing, gl_calibration_due_after);
  const bool alone = gl_stream_release(timing->reserved, timing->waits, timing->mark);
  if (recorded) note_stall(timing);
  return recorded && alone;
}

static struct gl_timing *time_stand_in(struct gl_stream *stream, const struct gl_launch *launch,
                                       struct gl_stratum *stratum, uint32_t weight) {
  struct gl_launch stand_in = *launch;
  stand_in.waits = false;
  struct gl_timing *timing = begin(stream, &stand_in, stratum, weight);
  if (!timing) return NULL;

  const bool copied = gl_scratch_copy(&stream->timer->scratch, launch, launch->work.bytes);
  if (!end(timing, copied)) {
    gl_timing_release(timing);
    return NULL;
  }
  timing->stands_in = true;
  gl_stream_enter(stream, launch);  // a launch that waits has nothing to do on leaving
  return timing;
}

bool gl_can_sample(const struct gl_stream *stream, const struct gl_launch *launch) {
  const enum method method = gl_method_for(launch);
  return method == BY_ITSELF || (method == BY_STAND_IN && stream->timer->scratch.on_device);
}

struct gl_timing *gl_sample_begin(struct gl_stream *stream, const struct gl_launch *launch, struct gl_stratum *stratum,
                                  uint32_t weight) {
  GL_OWN_CALLS();
  const struct gl_context context = stream->timer->context;
  const bool is_current = launch->context == context.handle;
  struct gl_timing *timing = NULL;
  if (is_current || gl_context_enter(context)) {
    const bool by_stand_in = gl_method_for(launch) == BY_STAND_IN;
    timing = by_stand_in ? time_stand_in(stream, launch, stratum, weight) : begin(stream, launch, stratum, weight);
    if (!is_current) gl_context_leave();
  }
  if (!timing) gl_schedule_give_back(stratum, weight);
  return timing;
}

void gl_sample_end(struct gl_timing *timing, bool launched) {
  GL_OWN_CALLS();
  const bool usable = timing->stands_in ? launched : end(timing, launched);
  if (!usable) gl_schedule_give_back(timing->stratum, timing->sample.weight);
  submit_or_release(timing, usable);
}
