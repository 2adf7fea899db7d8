// The library's thread, and what happens at exit and at a fork.
//
// The last flush runs on the worker too. The exiting thread may be in a signal handler, on top of
// any code at all, and the driver may be stuck, so that thread only waits, and not for ever.
#include "core/private.h"

// How long an exit waits for a worker that makes no progress.
#define EXIT_PATIENCE (3 * SECOND)
#define THREAD_CHECK_PERIOD SECOND
#define UNREAD_CHECK_PERIOD (5 * SECOND)

static struct {
  const struct gl_part *rows;
  size_t count;
} parts;

static struct {
  bool has_log;  // and all that comes with it has been done
  pid_t owner;   // the process, once it has tried to start the worker
  bool running;
  bool closing;
  u64 progress;
  int64_t last_unread_check;
  struct gl_event woken;
  struct gl_event finished;  // by the worker
  struct gl_event closed;    // by the first thread that closes the log
} state GL_STATE;

static __thread bool on_worker;

void gl_tell_parts_of_timers(void) {
  for (size_t i = 0; i < parts.count; i++) {
    if (parts.rows[i].timers_changed) parts.rows[i].timers_changed();
  }
}

void gl_tell_parts_of_level(void) {
  for (size_t i = 0; i < parts.count; i++) {
    if (parts.rows[i].level_changed) parts.rows[i].level_changed();
  }
}

void gl_worker_wake(void) { gl_event_raise(&state.woken); }

bool gl_on_worker(void) { return on_worker; }

void gl_worker_progress(void) {
  if (on_worker) ADD(state.progress, 1);
}

// Returns the time until the next tick.
static int64_t tick(void) {
  gl_region_follow_wall_clock();
  struct gl_header *header = gl_log_header();
  if (header) {
    gl_level_take_request(header);
    gl_capture_take_request(header);
    gl_vitals_tick(header);
  }
  int64_t soonest = GL_IDLE_TICK;
  for (size_t i = 0; i < parts.count; i++) {
    const int64_t wanted = parts.rows[i].tick ? parts.rows[i].tick() : GL_IDLE_TICK;
    if (wanted < soonest) soonest = wanted;
  }
  if (gl_due(&state.last_unread_check, UNREAD_CHECK_PERIOD)) gl_warn_if_unread();
  return soonest;
}

// Returns at exit, or when only our threads keep the process alive.
static void tick_until_the_end(void) {
  int64_t last_thread_check = gl_monotonic_clock();
  state.last_unread_check = last_thread_check;
  for (int64_t pause = MILLISECOND;; pause = tick()) {
    gl_event_wait(&state.woken, pause);
    gl_event_clear(&state.woken);
    if (LOAD(state.closing)) return;
    if (gl_due(&last_thread_check, THREAD_CHECK_PERIOD) && gl_only_own_threads_left()) return;
  }
}

static void work(void) {
  pthread_setname_np(pthread_self(), "gpulog");
  on_worker = true;
  tick_until_the_end();
  for (size_t i = 0; i < parts.count; i++) {
    if (parts.rows[i].finish) parts.rows[i].finish();
  }
  gl_event_raise(&state.finished);

  // With no thread of the program left, the process exits when ours have ended.
  const bool another_is_closing = EXCHANGE(state.closing, true);
  if (another_is_closing) return;
  gl_log_end(true);
  gl_event_raise(&state.closed);
}

// Reports whether the worker has written all that was left.
static bool finish_worker(void) {
  if (on_worker) return false;  // foreign code that it called is exiting
  // A thread that could not be had at the start may be had now.
  if (!LOAD(state.running) && !gl_thread_start(work)) return false;
  gl_worker_wake();
  return gl_event_wait_while_progressing(&state.finished, &state.progress, EXIT_PATIENCE + gl_log_wait_for_room());
}

void gpulog_close(void) {
  if (LOAD(state.owner) != getpid() || LOAD(state.closed.raised)) return;
  const bool another_is_closing = EXCHANGE(state.closing, true);
  if (another_is_closing) {
    gl_event_wait_while_progressing(&state.closed, &state.progress, EXIT_PATIENCE);
  } else {
    const bool complete = finish_worker();
    if (!complete) gl_say("the last records could not be collected, so they are lost: the GPU's driver may be stuck");
    gl_log_end(complete);
  }
  gl_event_raise(&state.closed);
}

static void exiting(void) {
  gl_ring_abandon_own_write();
  gl_locks_note_exiting(true);
  gpulog_close();
  gl_locks_note_exiting(false);
}

void gl_finish_at_exit(void) {
  gl_log_expect_late_records();
  atexit(exiting);
}

bool gl_worker_start(void) {
  pid_t nobody = 0;
  if (!LOAD(state.owner) && REPLACE(state.owner, nobody, getpid())) {
    atexit(exiting);
    STORE(state.running, true);  // for threads that ask before it has started
    if (!gl_thread_start(work)) {
      STORE(state.running, false);
      gl_say("cannot start a thread, so some records will come only at exit");
    }
  }
  return LOAD(state.running) && !LOAD(state.closing);
}

bool gl_start(enum gl_folder_use use) {
  if (LOAD(state.has_log)) return true;
  if (!gl_log_open(use)) return false;
  gl_region_follow_wall_clock();
  gl_worker_start();
  STORE(state.has_log, true);
  return true;
}

static void in_child(void) {
  gl_log_after_fork_in_child();
  gl_state_reset();
  gl_thread_forked();
  gl_region_forked();
  on_worker = false;
}

void gl_core_load(const struct gl_part *rows, size_t count) {
  parts.rows = rows;
  parts.count = count;
  pthread_atfork(gl_log_before_fork, gl_log_after_fork_in_parent, in_child);
}
