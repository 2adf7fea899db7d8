// Puts a pair of events around a launch, on the launching thread. Nothing here waits for the device.
//
// The tracer calls this only for a stream that is not being captured. A capture cannot begin in between,
// in a program that is correct without us: all of it happens within the program's own call.
#include "launch/private.h"

// A stratum whose launches wait for their own stream so many times in a row is timed with no gate from then on.
enum { MOST_STALLS = 2 };

// Reports whether the first event is in the stream.
static bool start(struct gl_timing *timing) {
  struct gl_gate *gate = &timing->timer->gate;
  if (timing->gated && !gl_gate_close(gate, timing->stream, &timing->ticket)) return false;
  timing->earliest_start = gl_monotonic_clock();
  if (!gl_cuda()->EventRecord(timing->start_event, timing->stream)) return true;
  if (timing->gated) gl_gate_open(gate, timing->ticket);
  return false;
}

// If the gate was opened early but the stream has not come to it yet, as behind a full queue, all is still in time.
static void note_early_opening(struct gl_timing *timing, int64_t now) {
  if (gl_cuda()->EventQuery(timing->start_event) == CUDA_NOT_READY) return;
  const int64_t opened_at = LOAD(timing->timer->gate.opened_at);
  const bool known = opened_at > timing->earliest_start && opened_at < now;
  timing->slack = now - (known ? opened_at : timing->earliest_start);
}

// Opens the gate, whatever else happens. Reports whether the timing is now in flight.
static bool stop(struct gl_timing *timing, bool launched) {
  const bool recorded = launched && !gl_cuda()->EventRecord(timing->stop_event, timing->stream);
  const int64_t now = gl_monotonic_clock();
  timing->call = now - timing->earliest_start;
  if (timing->gated && gl_gate_open(&timing->timer->gate, timing->ticket)) {
    timing->earliest_start = now;
  } else if (timing->gated && recorded) {
    note_early_opening(timing, now);
  }
  if (!recorded) return false;

  struct gl_stratum *stratum = timing->stratum;
  if (stratum && timing->gated) STORE(stratum->stalls, timing->slack ? LOAD(stratum->stalls) + 1 : 0);
  gl_queue_add(&timing->timer->in_flight, &timing->link);
  return true;
}

static void take_reading(struct gl_timer *timer, void *stream, enum bracket bracket) {
  struct gl_timing *timing = gl_timing_take(timer);
  if (!timing) return;
  timing->bracket = bracket;
  timing->stream = stream;
  timing->gated = true;

  bool in_flight = start(timing);
  if (in_flight) {
    const bool launched = bracket == AROUND_NOTHING || gl_calibration_launch(timer->empty_kernels[bracket], stream);
    in_flight = stop(timing, launched);
  }
  if (!in_flight) gl_timing_release(timing);
}

// An empty kernel needs room on a multiprocessor, so it goes only before a launch that does too.
static void calibrate(struct gl_timer *timer, const struct gl_launch *launch, enum bracket needed) {
  for (enum bracket bracket = AROUND_NOTHING; bracket <= needed; bracket++) {
    const bool possible =
        bracket == AROUND_NOTHING || (timer->empty_kernels[bracket] && launch->work.kind == GL_KERNEL);
    const int readings = possible ? gl_calibration_due(timer->device, bracket) : 0;
    for (int i = 0; i < readings; i++) take_reading(timer, launch->stream, bracket);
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
  return work->kind == GL_COPY && work->direction == GL_MEMSET ? AROUND_NOTHING : AROUND_NARROW_KERNEL;
}

static struct gl_timing *begin_in_context(struct gl_timer *timer, const struct gl_launch *launch,
                                          struct gl_stratum *stratum, uint32_t weight) {
  if (!gl_timer_prepare(timer)) return NULL;
  struct gl_timing *timing = gl_timing_take(timer);
  if (!timing) return NULL;
  timing->stratum = stratum;
  timing->sample.weight = weight;
  timing->sample.counter = stratum->counter->id;
  timing->bracket = describe(launch, stratum, &timing->sample.work);
  timing->stream = launch->stream;
  timing->gated = !launch->waits && LOAD(stratum->stalls) < MOST_STALLS;

  calibrate(timer, launch, timing->bracket);
  if (start(timing)) return timing;
  gl_timing_release(timing);
  return NULL;
}

struct gl_timing *gl_sample_begin(struct gl_timer *timer, const struct gl_launch *launch, struct gl_stratum *stratum,
                                  uint32_t weight) {
  GL_OWN_CALLS();
  const bool is_current = launch->context == timer->context.handle;
  struct gl_timing *timing = NULL;
  if (is_current || gl_context_enter(timer->context)) {
    timing = begin_in_context(timer, launch, stratum, weight);
    if (!is_current) gl_context_leave();
  }
  if (!timing) gl_schedule_give_back(stratum, weight);
  return timing;
}

void gl_sample_end(struct gl_timing *timing, bool launched) {
  GL_OWN_CALLS();
  if (stop(timing, launched)) return;
  gl_schedule_give_back(timing->stratum, timing->sample.weight);
  gl_timing_release(timing);
}
