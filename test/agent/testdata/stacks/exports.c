// Built into a copy of the library, this lets a program call the functions that a launch would.
#include <errno.h>

#include "stack/stack.h"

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
