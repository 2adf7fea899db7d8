// Errors that can end a job. They go in the file's header, where no full ring can lose them.
#include "launch/private.h"

static struct {
  struct gl_lock lock;  // one is written at a time
  void (*observer)(void);
} state GL_STATE;

void gl_faults_observe(void (*observer)(void)) { STORE(state.observer, observer); }

bool gl_is_fault(int error) {
#define CASE(name, number) case number:
  switch (error) {
    GL_CUDA_FAULTS(CASE)
    return true;
    default:
      return false;
  }
}

static u64 launches_so_far(void) {
  unsigned count;
  const struct gl_follower *followers = gl_followers(&count);
  u64 launches = 0;
  for (unsigned i = 0; i < count; i++) launches += LOAD(followers[i].track->launched);
  return launches;
}

static void write_failure(struct gl_failure *failure, int error, int device, u64 bytes) {
  void (*observer)(void) = LOAD(state.observer);
  if (observer) observer();

  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  STORE(failure->time, gl_wall_clock());
  STORE(failure->bytes, bytes);
  STORE(failure->launches, launches_so_far());
  STORE(failure->code, (uint32_t)error);
  STORE(failure->device, (uint32_t)device);
  ADD(failure->count, 1);  // pairs with a reader's load
}

void gl_fault_in_timer(struct gl_timer *timer, int error) {
  const bool known = EXCHANGE(timer->faulted, true);
  if (known) return;
  unsigned count;
  const struct gl_follower *followers = gl_followers(&count);
  for (unsigned i = 0; i < count; i++) {
    if (LOAD(followers[i].timer) == timer) STORE(followers[i].track->failed, 1);
  }
  write_failure(&gl_log_header()->fault, error, timer->device, 0);
  gl_log_wake_reader();
}

void gl_fault_in_stream(const struct gl_stream *stream, int error) {
  if (gl_is_fault(error)) gl_fault_in_timer(stream->timer, error);
}

static bool is_alive(const struct gl_timer *timer) { return LOAD(timer->phase) != ENDED; }

void gl_fault_in_context(const void *context, int error) {
  if (!gl_is_fault(error)) return;
  for (struct gl_timer *timer = gl_timers(); timer; timer = timer->next) {
    if (timer->context.handle == context && is_alive(timer)) gl_fault_in_timer(timer, error);
  }
}

void gl_fault_somewhere(int error) {
  if (!gl_is_fault(error)) return;
  struct gl_timer *only = NULL;
  int contexts = 0;
  for (struct gl_timer *timer = gl_timers(); timer; timer = timer->next) {
    if (!is_alive(timer)) continue;
    only = timer;
    contexts++;
  }
  if (contexts == 1) gl_fault_in_timer(only, error);  // otherwise asking each stream will tell which
}

void gl_allocation_failed(int device, u64 bytes) {
  write_failure(&gl_log_header()->allocation, CUDA_OUT_OF_MEMORY, device, bytes);
}
