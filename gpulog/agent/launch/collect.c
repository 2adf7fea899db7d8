// Reads the events of samples that have ended, on the worker, and writes their records.
#include "launch/private.h"

#define TURN_PATIENCE SECOND
// A context counts as stalled once samples have waited in it for so long, and none has ended.
#define STALLED_AFTER (50 * MILLISECOND)
// A launch that starts so long after its gate opened has been in a queue.
#define QUEUED_FOR (100 * MICROSECOND)

// The device's clock is taken to run this much slow, so that its drift puts starts too early and never too late.
#define DRIFT 5e-5

// A sample is spoiled if waiting for the host may be more than one part in so many of it.
enum { READING_FOR_EACH_SLACK = 20 };

// Events tell only differences, so each start is reckoned from the one before, on the monotonic clock.
// None can be before its gate opened, which corrects the reckoning whenever a stream was idle.
static int64_t start_of(const struct gl_timing *timing, int64_t reading) {
  const struct gl_timer *timer = timing->timer;
  int64_t start = timing->earliest_start;
  int64_t since;
  if (timer->previous && !gl_cuda_elapsed(timer->previous->start_event, timing->start_event, &since)) {
    const int64_t reckoned = timer->previous_start + since - (int64_t)(DRIFT * (double)llabs(since));
    if (reckoned > start) start = reckoned;
  }
  const int64_t latest = gl_monotonic_clock() - reading;
  return start < latest ? start : latest;
}

static bool was_queued(const struct gl_timing *timing, int64_t start) {
  return start - timing->earliest_start > QUEUED_FOR;
}

// Reports whether the sample is in the log.
static bool report(struct gl_timing *timing, int64_t start, int64_t reading) {
  if (timing->slack > reading / READING_FOR_EACH_SLACK) return false;
  const int64_t calibrated = gl_calibration_overhead(timing->timer->device, timing->bracket, was_queued(timing, start));
  const int64_t overhead = calibrated > 0 ? calibrated : 0;

  // The host's work comes before a copy to the device, and after one from it.
  struct gl_sample *sample = &timing->sample;
  const int64_t staging = gl_staging_time(timing->staging, sample->work.bytes, timing->call, reading);
  const int64_t length = reading - staging;
  if (sample->work.direction == GL_HOST_TO_DEVICE) start += staging;
  const int64_t duration = length > overhead ? length - overhead : 0;
  if (timing->stands_in) gl_schedule_note_stand_in(timing->stratum, duration);
  gl_schedule_learn(timing->stratum, duration, timing->call);

  sample->work.start = start + gl_wall_clock() - gl_monotonic_clock();
  sample->work.end = sample->work.start + length;
  sample->overhead = (uint32_t)overhead;
  return GL_WRITE_RECORD(GL_SAMPLE, *sample);
}

static enum gl_visit give_up(struct gl_link *item, void *unused) {
  (void)unused;
  struct gl_timing *timing = (struct gl_timing *)item;
  if (timing->stratum) gl_schedule_give_back(timing->stratum, timing->sample.weight);
  gl_timing_release(timing);
  return GL_REMOVE;
}

static enum gl_visit read_if_ended(struct gl_link *item, void *unused) {
  struct gl_timing *timing = (struct gl_timing *)item;
  struct gl_timer *timer = timing->timer;
  const int status = gl_cuda()->EventQuery(timing->stop_event);
  if (status == CUDA_NOT_READY) return GL_KEEP;
  gl_worker_progress();
  timer->waiting_since = 0;
  if (status) timer->failed = true;
  if (gl_is_fault(status)) gl_fault_in_timer(timer, status);

  int64_t reading;
  if (status || gl_cuda_elapsed(timing->start_event, timing->stop_event, &reading)) return give_up(item, unused);
  const int64_t start = start_of(timing, reading);
  if (!timing->stratum) {
    if (!timing->slack) gl_calibration_add(timer->device, timing->bracket, was_queued(timing, start), reading);
  } else if (!report(timing, start, reading)) {
    gl_schedule_give_back(timing->stratum, timing->sample.weight);
  }

  if (timer->previous) gl_timing_release(timer->previous);
  timer->previous = timing;
  timer->previous_start = start;
  return GL_REMOVE;
}

// After a fault, every query in its context fails, even of an event that has ended.
static bool last_event_fails(const struct gl_timer *timer) {
  return timer->previous && gl_cuda()->EventQuery(timer->previous->stop_event);
}

// Call it in the timer's turn.
static void sweep(struct gl_timer *timer) {
  // Once the timers have stopped, nothing tells them that a context is ending.
  const bool watches_for_faults = timer->previous && LOAD(gl_log_header()->light);
  if (gl_queue_empty(&timer->in_flight) && !watches_for_faults) return;
  GL_OWN_CALLS();
  if (LOAD(timer->phase) != READY) {
    gl_queue_sweep(&timer->in_flight, give_up, NULL);
    return;
  }
  if (!gl_context_enter(timer->context)) {
    timer->failed = true;
    gl_queue_sweep(&timer->in_flight, give_up, NULL);
    return;
  }
  timer->failed = last_event_fails(timer);
  gl_queue_sweep(&timer->in_flight, read_if_ended, NULL);
  gl_context_leave();
}

// Call it in the timer's turn, after a sweep.
static bool is_stalled(struct gl_timer *timer, int64_t patience) {
  if (gl_queue_empty(&timer->in_flight)) {
    timer->waiting_since = 0;
    return timer->failed;
  }
  const int64_t now = gl_monotonic_clock();
  if (!timer->waiting_since) timer->waiting_since = now;
  return timer->failed || now - timer->waiting_since >= patience;
}

// Tells the reader whether launches that have been counted may not have run.
static void collect(int64_t patience) {
  bool stalled = false;
  for (struct gl_timer *timer = gl_timers(); timer; timer = timer->next) {
    if (!gl_turn_take(&timer->collecting, TURN_PATIENCE)) continue;
    sweep(timer);
    if (is_stalled(timer, patience)) stalled = true;
    gl_turn_end(&timer->collecting);
  }
  if (gl_timers()) STORE(gl_log_header()->stalled, stalled);
}

int64_t gl_launch_tick(void) {
  gl_schedule_tick();
  collect(STALLED_AFTER);
  return GL_IDLE_TICK;
}

void gl_launch_finish(void) {
  gl_gates_finish();
  collect(0);
  gl_queries_finish();
  gl_pauses_finish();
}

// Call it in the timer's turn.
static void take_last_samples(struct gl_timer *timer) {
  sweep(timer);
  gl_queue_sweep(&timer->in_flight, give_up, NULL);
  if (timer->previous) gl_timing_release(timer->previous);
  timer->previous = NULL;
}

void gl_launch_context_ending(void *context) {
  gl_strata_forget_functions();
  for (struct gl_timer *timer = gl_timers(); timer; timer = timer->next) {
    if (timer->context.handle != context || LOAD(timer->phase) == ENDED) continue;
    gl_followers_end(timer);
    if (!gl_turn_take(&timer->collecting, TURN_PATIENCE)) {
      STORE(timer->phase, UNUSABLE);
      continue;
    }
    take_last_samples(timer);
    gl_timer_end(timer);
    gl_turn_end(&timer->collecting);
  }
}
