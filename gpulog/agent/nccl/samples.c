// Timing eager launches by a pair of CUDA events, where NCCL's channels do not time them.
//
// Channels cannot give a sample. NCCL loses count of launches for which they were off, and then waits for a reading
// that never comes, which keeps a communicator from ending.
#include "nccl/private.h"

enum { MAX_SAMPLES = 512, LAUNCHES_FOR_EACH_SAMPLE = 16 };

// The GPU's clock is taken to run this much slow, so that its drift puts starts too early and never too late.
enum { NANOSECONDS_FOR_EACH_OF_DRIFT = 20000 };

enum phase {
  UNUSED,  // it has no events yet
  FREE,
  TAKEN,
  LAST_IN_CONTEXT,  // it has been written, and the next start in its context is reckoned from its own
};

// Whoever has taken it owns all but its phase. Its events stay with one context.
struct sample {
  struct gl_link link;
  enum phase phase;
  struct gl_context context;
  void *start_event;
  void *stop_event;
  void *stream;
  void *communicator;  // its handle
  uint32_t thread;
  int64_t start;  // on the monotonic clock; until it has been read, the earliest that it can be
  struct contents contents;
};

static struct {
  struct sample *samples;
  struct gl_queue in_flight;
} state GL_STATE;

// Ranks make the same launches, so they time the same ones.
static bool is_chosen(void *context) {
  HOLD_COMMUNICATOR(communicator, context);
  if (!communicator) return false;
  gl_samples_abandon(communicator);
  const u64 draw = gl_combine(gl_hash(++communicator->eager_launches), communicator->hash);
  if (communicator->launches.trusted || gl_timers_paused()) return false;
  return !gl_timers_light() || draw % LAUNCHES_FOR_EACH_SAMPLE == 0;
}

static struct sample *all_samples(void) {
  if (LOAD(state.samples)) return LOAD(state.samples);
  struct sample *made = calloc(MAX_SAMPLES, sizeof *made);
  struct sample *none = NULL;
  if (!REPLACE(state.samples, none, made)) free(made);
  return LOAD(state.samples);
}

static bool make_events(struct sample *sample, struct gl_context context) {
  if (!gl_context_enter(context)) return false;
  const bool made = !gl_cuda()->EventCreate(&sample->start_event, 0) && !gl_cuda()->EventCreate(&sample->stop_event, 0);
  gl_context_leave();
  sample->context = context;
  return made;
}

// Returns null if all are in flight.
static struct sample *take(struct gl_context context) {
  struct sample *samples = all_samples();
  for (struct sample *sample = samples; samples && sample < samples + MAX_SAMPLES; sample++) {
    enum phase phase = LOAD(sample->phase);
    const bool suits = phase == UNUSED || (phase == FREE && sample->context.id == context.id);
    if (!suits || !REPLACE(sample->phase, phase, TAKEN)) continue;
    if (phase == FREE || make_events(sample, context)) return sample;
    STORE(sample->phase, UNUSED);
    return NULL;
  }
  return NULL;
}

// An event that is recorded during a capture would become part of the program's graph.
static struct sample *start_sample(void *stream) {
  GL_OWN_CALLS();
  int capturing = 0;
  struct gl_context context;
  if (gl_cuda()->StreamIsCapturing(stream, &capturing) || capturing) return NULL;
  struct sample *sample = gl_context_of_stream(stream, &context) ? take(context) : NULL;
  if (!sample) return NULL;

  sample->stream = stream;
  sample->thread = gl_thread_id();
  sample->contents = (struct contents){0};
  sample->start = gl_monotonic_clock();
  if (!gl_cuda()->EventRecord(sample->start_event, stream)) return sample;
  STORE(sample->phase, FREE);
  return NULL;
}

void *gl_samples_before_launch(void *context, void *stream) {
  struct sample *sample = is_chosen(context) && gl_cuda_load() ? start_sample(stream) : NULL;
  if (!sample) return NULL;
  sample->communicator = context;
  return handle_of(KERNEL_LAUNCH, 0, (u64)(sample - LOAD(state.samples)));
}

static bool record_stop(const struct sample *sample) {
  GL_OWN_CALLS();
  return !gl_cuda()->EventRecord(sample->stop_event, sample->stream);
}

void gl_samples_after_launch(void *handle) {
  struct sample *samples = LOAD(state.samples);
  if (!samples || number_in(handle) >= MAX_SAMPLES) return;
  struct sample *sample = &samples[number_in(handle)];
  const bool recorded = record_stop(sample);
  HOLD_COMMUNICATOR(communicator, sample->communicator);
  if (recorded && communicator && !communicator->sample) {
    communicator->sample = sample;
  } else {
    STORE(sample->phase, FREE);
  }
}

// While a graph is in flight, NCCL may report an eager launch's tasks on another thread, among the graph's.
struct contents *gl_samples_contents(struct communicator *communicator) {
  struct sample *sample = communicator->sample;
  return sample && sample->thread == gl_thread_id() ? &sample->contents : NULL;
}

void gl_samples_submit(struct communicator *communicator) {
  if (!gl_samples_contents(communicator)) return;
  gl_queue_add(&state.in_flight, &communicator->sample->link);
  communicator->sample = NULL;
}

void gl_samples_abandon(struct communicator *communicator) {
  if (communicator->sample) STORE(communicator->sample->phase, FREE);
  communicator->sample = NULL;
}

static struct sample *last_in_context(struct gl_context context) {
  struct sample *samples = LOAD(state.samples);
  for (struct sample *sample = samples; sample < samples + MAX_SAMPLES; sample++) {
    if (LOAD(sample->phase) == LAST_IN_CONTEXT && sample->context.id == context.id) return sample;
  }
  return NULL;
}

// Events tell only differences. A launch cannot start before it is made, which corrects the reckoning whenever a
// stream was idle, and it has ended by now.
static void place_in_time(struct sample *sample, int64_t length) {
  struct sample *last = last_in_context(sample->context);
  int64_t since;
  if (last && !gl_cuda_elapsed(last->start_event, sample->start_event, &since)) {
    const int64_t reckoned = last->start + since - llabs(since) / NANOSECONDS_FOR_EACH_OF_DRIFT;
    if (reckoned > sample->start) sample->start = reckoned;
  }
  const int64_t latest = gl_monotonic_clock() - length;
  if (sample->start > latest) sample->start = latest;
  if (last) STORE(last->phase, FREE);
}

static void report(const struct sample *sample, int64_t length) {
  const int64_t start = sample->start + gl_wall_clock() - gl_monotonic_clock();
  HOLD_COMMUNICATOR(communicator, sample->communicator);
  if (communicator) gl_nccl_report_time(communicator, &sample->contents, start, start + length);
}

static enum gl_visit read_if_ended(struct gl_link *item, void *unused) {
  (void)unused;
  struct sample *sample = (struct sample *)item;
  int64_t length;
  const bool alive = gl_context_alive(sample->context);
  const int error = alive ? gl_cuda_elapsed(sample->start_event, sample->stop_event, &length) : 0;
  if (error == CUDA_NOT_READY) return GL_KEEP;
  gl_worker_progress();
  if (!alive || error) {
    STORE(sample->phase, FREE);
    return GL_REMOVE;
  }
  place_in_time(sample, length);
  report(sample, length);
  STORE(sample->phase, LAST_IN_CONTEXT);
  return GL_REMOVE;
}

void gl_samples_collect(void) {
  if (gl_queue_empty(&state.in_flight)) return;
  GL_OWN_CALLS();
  gl_queue_sweep(&state.in_flight, read_if_ended, NULL);
}
