// Built into a copy of the library, this lets a program call the functions that a launch would.
#include <errno.h>

#include "stack/python.h"

EXPORT void stacks_start(void) {
  gl_start(GL_MAKE_FOLDER);
  gl_stacks_start();
}

static uint32_t keeping_errno(uint32_t (*read_stack)(void)) {
  errno = EDOM;
  const uint32_t stack = read_stack();
  if (errno != EDOM) abort();
  return stack;
}

EXPORT uint32_t stacks_here(void) { return keeping_errno(gl_stack_here); }
EXPORT uint32_t stacks_of_host(void) { return keeping_errno(gl_stack_of_host); }

struct job {
  const char *name;
  uint32_t (*function)(void);
  uint32_t result;
};

static void *run_job(void *argument) {
  struct job *job = argument;
  pthread_setname_np(pthread_self(), job->name);
  job->result = job->function();
  return NULL;
}

// Runs a function on a new thread with a name, and waits for it.
EXPORT uint32_t stacks_on_thread(const char *name, uint32_t (*function)(void)) {
  struct job job = {.name = name, .function = function};
  pthread_t thread;
  if (pthread_create(&thread, NULL, run_job, &job)) abort();
  pthread_join(thread, NULL);
  return job.result;
}

// PyTorch's torch::autograd::get_current_graph_task_id.
EXPORT int stacks_graph_task;
EXPORT int graph_task_id(void) __asm__("_ZN5torch8autograd25get_current_graph_task_idEv");
int graph_task_id(void) { return stacks_graph_task; }

static bool watching;

// Reads the host as fast as it can, and marks each id that it gets, until it is stopped.
EXPORT void stacks_watch(uint8_t seen[GL_STACKS]) {
  STORE(watching, true);
  while (LOAD(watching)) STORE(seen[stacks_of_host()], true);
}

EXPORT bool stacks_stop_watching(void) { return EXCHANGE(watching, false); }

// A hook for the evaluation of frames, as torch.compile sets. With one, Python inlines no calls.
EXPORT void *(*stacks_evaluate)(void *thread, void *frame, int throwing);

EXPORT void *stacks_evaluation_hook(void *thread, void *frame, int throwing) {
  stacks_here();  // the frame is not on the stack yet
  return stacks_evaluate(thread, frame, throwing);
}

static struct gl_event waiting, may_launch, launched;

// Launches, and stays inside the call until it is told to launch again.
EXPORT void stacks_launch_twice(void) {
  stacks_here();
  gl_event_raise(&waiting);
  while (!gl_event_wait(&may_launch, SECOND)) continue;
  dprintf(STDOUT_FILENO, "{\"Label\": \"late\", \"ID\": %u}\n", stacks_here() + stacks_of_host());
  gl_event_raise(&launched);
  for (;;) pause();
}

EXPORT void stacks_await_first_launch(void) {
  while (!gl_event_wait(&waiting, SECOND)) continue;
}

EXPORT void stacks_await_second_launch(void) {
  gl_event_raise(&may_launch);
  while (!gl_event_wait(&launched, SECOND)) continue;
}

// ---- Threads that are descheduled just after they have seen that Python is not shutting down

static int (*is_finalizing)(void);
static __thread int checks_left;
static struct gl_event python_has_ended;
static int threads_held, threads_under_way;

static int check_and_sleep(void) {
  const int answer = is_finalizing();
  if (--checks_left) return answer;
  ADD(threads_held, 1);
  while (!gl_event_wait(&python_has_ended, SECOND)) continue;
  errno = EDOM;
  return answer;
}

static void finish_launches(void) {
  gl_event_raise(&python_has_ended);
  while (LOAD(threads_under_way)) usleep(1000);
}

EXPORT void stacks_deschedule_until_exit(void) {
  is_finalizing = gl_python.is_finalizing;
  gl_python.is_finalizing = check_and_sleep;
  atexit(finish_launches);
}

EXPORT int stacks_threads_held(void) { return LOAD(threads_held); }

// With no checks it is an ordinary launch. Otherwise it launches until it is held after so many, and never returns.
EXPORT void stacks_launch_descheduled(int checks) {
  if (!checks) {
    stacks_here();
    return;
  }
  ADD(threads_under_way, 1);
  checks_left = checks;
  uint32_t stack = 0;
  while (checks_left > 0) stack = stacks_here();
  dprintf(STDOUT_FILENO, "{\"Label\": \"held\", \"ID\": %u}\n", stack);
  ADD(threads_under_way, -1);
  for (;;) pause();
}
