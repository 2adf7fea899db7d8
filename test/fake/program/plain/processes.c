// Threads, forks and signals.
#include <signal.h>
#include <sys/wait.h>

#include "../program.h"

enum { THREADS = 16 };

static void *run_two_thousand(void *gpu) {
  const struct gpu own = with_new_stream(gpu);
  for (int i = 0; i < 4; i++) run_empty(&own, 500);
  return NULL;
}

SCENARIO(threads) {
  struct gpu gpu = open_gpu(0);
  run_on_threads(THREADS, run_two_thousand, &gpu);
}

static int wait_for(pid_t child) {
  int status;
  EXPECT(waitpid(child, &status, 0) == child);
  return status;
}

// The parent launches 15 kernels, and the child that starts afresh 10.
SCENARIO(forks) {
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 10);
  for (int i = 0; i < 5; i++) {
    const pid_t child = fork();
    if (child == 0) exit(0);
    wait_for(child);  // a real driver's own exit handler may fail in a child
    run_empty(&gpu, 1);
  }

  const pid_t child = fork();
  if (child == 0) execl("/proc/self/exe", "plain", "ten_kernels", NULL);
  CHECK(wait_for(child));
}

static void exit_with_7(int signal) { exit(7); }

SCENARIO(signalled) {
  const struct gpu gpu = open_gpu(0);
  signal(SIGTERM, exit_with_7);
  run_empty(&gpu, 10);
  raise(SIGTERM);
}
