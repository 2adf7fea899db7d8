// The library's one thread, and what happens at exit and at a fork.
#include "agent.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>

static const struct {
  int (*tick)(void);
  void (*finish)(void), (*forked)(void);
} parts[] = {
    {gl_device_tick, NULL, gl_device_forked},
    {gl_cupti_tick, gl_cupti_finish, gl_cupti_forked},
    {gl_collect_tick, gl_collect_finish, gl_collect_forked},
    {gl_energy_tick, NULL, gl_energy_forked},
    {gl_opencl_tick, gl_opencl_finish, gl_opencl_forked},
    {gl_reader_tick, gl_reader_finish, gl_reader_forked},
    {NULL, NULL, gl_region_forked},
    {NULL, NULL, gl_ring_forked},
    {NULL, NULL, gl_log_forked},
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;  // held during a tick
static bool finished;
static pid_t owner;
static int woken;

void gl_wake(void) {
  if (!__atomic_exchange_n(&woken, 1, __ATOMIC_ACQ_REL)) syscall(SYS_futex, &woken, FUTEX_WAKE_PRIVATE, 1, NULL);
}

static void *work(void *unused) {
  pthread_setname_np(pthread_self(), "gpulog");
  for (int ms = 1;;) {
    syscall(SYS_futex, &woken, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){0, ms * MS});
    STORE(woken, 0);
    HOLD(mutex);
    if (finished) return unused;
    int64_t before = gl_clock(CLOCK_MONOTONIC), wall = gl_clock(CLOCK_REALTIME);
    if (gl_clock(CLOCK_MONOTONIC) - before < 2000) STORE(gl_log.wall_offset, wall - before);
    ms = GL_IDLE_MS;
    for (size_t i = 0; i < COUNT(parts); i++) {
      int soonest = parts[i].tick ? parts[i].tick() : ms;
      if (soonest < ms) ms = soonest;
    }
  }
}

// The file stays mapped and locked, because other threads and later exit handlers may still log.
void gpulog_close(void) {
  // A tick that is stuck in a driver must not keep the process from ending.
  const struct timespec until = gl_deadline(3000);
  if (owner != getpid() || pthread_mutex_timedlock(&mutex, &until)) return;
  for (size_t i = 0; i < COUNT(parts) && !finished; i++) {
    if (parts[i].finish) parts[i].finish();
  }
  finished = true;
  STORE(gl_log.header->closed, 1);
  pthread_mutex_unlock(&mutex);
}

// Exit handlers run last in, first out. A part calls this once the runtime that it needs is up,
// so that the library finishes before that runtime is torn down.
void gl_finish_at_exit(void) { atexit(gpulog_close); }

static void before_fork(void) { pthread_mutex_lock(&gl_log.mutex); }
static void in_parent(void) { pthread_mutex_unlock(&gl_log.mutex); }

static void in_child(void) {
  mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  finished = false;
  owner = 0;
  for (size_t i = 0; i < COUNT(parts); i++) parts[i].forked();
}

__attribute__((constructor)) static void loaded(void) { pthread_atfork(before_fork, in_parent, in_child); }

void gl_worker_start(void) {
  owner = getpid();
  gl_finish_at_exit();
  sigset_t all, old;  // the program's signals are for its own threads
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &old);
  pthread_t thread;
  if (pthread_create(&thread, NULL, work, NULL)) {
    gl_say("cannot start a thread, so some records will come only at exit");
  } else {
    pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &old, NULL);
}
