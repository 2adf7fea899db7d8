// A timer for each context: its gates, and a pool of pairs of events.
#include "launch/private.h"

enum { MOST_TIMINGS = 2048 };

static struct {
  struct gl_lock lock;      // guards adding a timer
  struct gl_timer *timers;  // never removed, so they are searched with no lock
} state GL_STATE;

struct gl_timer *gl_timers(void) {
  return LOAD(state.timers);
}

static struct gl_timer *find(u64 context_id) {
  struct gl_timer *timer = gl_timers();
  while (timer && LOAD(timer->context.id) != context_id) timer = timer->next;
  return timer;
}

// Once its handle has been used again, a context has gone, and with it the registration of its gates.
static bool can_serve(const struct gl_timer *timer, const struct gl_timer *made) {
  const bool same_place = timer->context.handle == made->context.handle && timer->device == made->device;
  return same_place && LOAD(timer->phase) == ENDED && !LOAD(timer->timings);
}

static struct gl_timer *use_again(const struct gl_timer *made) {
  struct gl_timer *timer = gl_timers();
  while (timer && !can_serve(timer, made)) timer = timer->next;
  if (!timer) return NULL;
  memcpy((void *)timer->empty_kernels, (const void *)made->empty_kernels, sizeof timer->empty_kernels);
  timer->scratch = made->scratch;
  timer->markers = (struct gl_markers){.on_host = timer->markers.on_host};
  STORE(timer->faulted, false);
  STORE(timer->phase, UNPREPARED);
  STORE(timer->context.id, made->context.id);
  return timer;
}

static struct gl_timer *add(const struct gl_timer *made) {
  GL_HOLD(held, state.lock, PART);
  struct gl_timer *timer = find(made->context.id);  // another thread may have added it meanwhile
  if (timer || !held) return timer;
  timer = use_again(made);
  if (timer) return timer;

  timer = aligned_alloc(_Alignof(struct gl_timer), sizeof *timer);
  if (!timer) return NULL;
  *timer = *made;
  timer->unguarded = (struct gl_stream){.timer = timer, .device = timer->device};
  timer->next = state.timers;
  STORE(state.timers, timer);
  return timer;
}

// Loading a module waits for all work in its context, which may in turn be waiting for this thread.
// So only a context that has just been made gets the empty kernels, and the scratch memory.
static struct gl_timer *timer_of_context(void *handle, bool just_made) {
  struct gl_timer made = {.context = {.handle = handle}};
  if (gl_cuda()->CtxGetId(handle, &made.context.id)) return NULL;
  struct gl_timer *timer = find(made.context.id);
  if (timer || !gl_context_enter(made.context)) return timer;

  int device = 0;
  const bool known = !gl_cuda()->CtxGetDevice(&device) && device < GL_ORDINALS;
  made.device = (uint8_t)device;
  if (just_made && gl_timers_light()) {
    gl_calibration_load(made.empty_kernels);
    gl_scratch_allocate(&made.scratch);
  }
  gl_context_leave();
  gl_cuda_describe_devices();  // counters name their device
  return known ? add(&made) : NULL;
}

void gl_launch_context_made(void *context) {
  GL_OWN_CALLS();
  timer_of_context(context, true);
}

struct gl_timer *gl_timer_of_context(void *context) {
  return timer_of_context(context, false);
}

void gl_timer_give_up(struct gl_timer *timer, int error) {
  STORE(timer->phase, UNUSABLE);
  const char *name = "an unknown error";
  gl_cuda()->GetErrorName(error, &name);
  GL_SAY_ONCE("light timers cannot hold a stream back (%s), so this process uses exact timers, which cost more", name);
  gl_timers_require_exact();
}

bool gl_timer_prepare(struct gl_timer *timer) {
  __typeof__(timer->phase) phase = UNPREPARED;
  if (!REPLACE(timer->phase, phase, PREPARING)) return phase == READY;

  const int error = gl_gates_prepare(timer->gates);
  if (error) {
    gl_timer_give_up(timer, error);
    return false;
  }
  gl_finish_at_exit();
  STORE(timer->phase, READY);
  return true;
}

static struct gl_timing *make_timing(struct gl_timer *timer) {
  const int timings = LOAD(timer->timings);
  if (timings >= MOST_TIMINGS / 2) gl_worker_wake();
  struct gl_timing *timing = timings < MOST_TIMINGS ? calloc(1, sizeof *timing) : NULL;
  if (!timing) return NULL;
  ADD(timer->timings, 1);  // a failure counts too, since it may leave an event behind
  if (!gl_cuda()->EventCreate(&timing->start_event, 0) && !gl_cuda()->EventCreate(&timing->stop_event, 0)) {
    return timing;
  }
  free(timing);
  return NULL;
}

struct gl_timing *gl_timing_take(struct gl_timer *timer) {
  struct gl_timing *timing = (struct gl_timing *)gl_spares_take(&timer->spares);
  if (!timing) timing = make_timing(timer);
  if (!timing) return NULL;
  *timing = (struct gl_timing){.timer = timer, .start_event = timing->start_event, .stop_event = timing->stop_event};
  return timing;
}

void gl_timing_release(struct gl_timing *timing) { gl_spares_add(&timing->timer->spares, &timing->link); }

void gl_timer_end(struct gl_timer *timer) {
  for (struct gl_link *spare = gl_spares_take(&timer->spares); spare; spare = gl_spares_take(&timer->spares)) {
    free(spare);
    ADD(timer->timings, -1);
  }
  STORE(timer->phase, ENDED);
}
