// Threads, the events that wake them, and the state that a fork resets.
#include <dirent.h>
#include <limits.h>
#include <signal.h>

#include "base/base.h"
#include "base/futex.h"

// The linker defines these around the variables that are marked GL_STATE.
extern char __start_gl_state[] __attribute__((visibility("hidden")));
extern char __stop_gl_state[] __attribute__((visibility("hidden")));

void gl_state_reset(void) { memset(__start_gl_state, 0, (uintptr_t)__stop_gl_state - (uintptr_t)__start_gl_state); }

static struct { int own_threads; } state GL_STATE;

static void *run_counted(void *function) {
  void (*run)(void) = function;
  ADD(state.own_threads, 1);
  run();
  ADD(state.own_threads, -1);
  return NULL;
}

// A main thread that has ended stays in the count, as a zombie.
bool gl_only_own_threads_left(void) {
  const struct gl_process_status status = gl_process_status();
  return status.state == 'Z' && status.threads == 1 + LOAD(state.own_threads);
}

bool gl_thread_start(void (*run)(void)) {
  sigset_t all;
  sigset_t program_mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &program_mask);  // the new thread inherits it

  pthread_t thread;
  const bool started = !pthread_create(&thread, NULL, run_counted, run);
  if (started) pthread_detach(thread);

  pthread_sigmask(SIG_SETMASK, &program_mask, NULL);
  return started;
}

static __thread uint32_t thread_id;

uint32_t gl_thread_id(void) {
  if (!thread_id) thread_id = (uint32_t)syscall(SYS_gettid);
  return thread_id;
}

void gl_thread_forked(void) { thread_id = 0; }

// The kernel lists threads in the order in which they started.
uint32_t gl_newest_thread(void) {
  DIR *threads = opendir("/proc/self/task");
  if (!threads) return 0;
  uint32_t newest = 0;
  for (const struct dirent *entry = readdir(threads); entry; entry = readdir(threads)) {
    newest = (uint32_t)strtoul(entry->d_name, NULL, 10);
  }
  closedir(threads);
  return newest;
}

void gl_event_raise(struct gl_event *event) {
  const bool was_raised = EXCHANGE(event->raised, 1);
  if (!was_raised) gl_futex_wake(&event->raised, INT_MAX);
}

// An exchange, so that the caller goes on to see what was stored before a raise that this wipes out.
void gl_event_clear(struct gl_event *event) { (void)EXCHANGE(event->raised, 0); }

bool gl_event_wait(struct gl_event *event, int64_t timeout) {
  if (!LOAD(event->raised)) gl_futex_wait(&event->raised, 0, timeout);
  return LOAD(event->raised);
}

bool gl_event_wait_while_progressing(struct gl_event *event, const u64 *progress, int64_t patience) {
  const int64_t step = 100 * MILLISECOND;
  u64 last_progress = LOAD(*progress);
  for (int64_t stalled = 0; stalled < patience;) {
    if (gl_event_wait(event, step)) return true;
    const u64 now = LOAD(*progress);
    stalled = now == last_progress ? stalled + step : 0;
    last_progress = now;
  }
  return false;
}

bool gl_due(int64_t *last, int64_t period) {
  const int64_t now = gl_monotonic_clock();
  if (now - *last < period) return false;
  *last = now;
  return true;
}
