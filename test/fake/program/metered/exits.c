// Ending a process at a bad moment, and a program that takes its descriptors back.
#include <fcntl.h>
#include <gpulog/host.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "../program.h"

// Well over the 3 seconds that an exit may wait. The alarm kills a process that takes longer.
enum { EXIT_SECONDS = 10 };

static int64_t readings;

static void exit_with_7(int signal) {
  alarm(EXIT_SECONDS);
  exit(7);
}

static void *signal_once_stalled(void *thread) {
  int64_t before = 0;
  for (;;) {
    sleep_ms(20);
    const int64_t now = __atomic_load_n(&readings, __ATOMIC_RELAXED);
    if (now > 0 && now == before) break;
    before = now;
  }
  pthread_kill(*(pthread_t *)thread, SIGTERM);
  return NULL;
}

// With a full ring, no reader and GPULOG_WHEN_FULL=wait, the signal finds the thread inside the library.
SCENARIO(exit_from_signal_inside_library) {
  static pthread_t main_thread;
  const struct gpu gpu = open_gpu(0);
  gpulog_meter *meter;
  CHECK(gpulog_meter_create(&meter, "step", 0));
  run_empty(&gpu, 10);

  signal(SIGTERM, exit_with_7);
  main_thread = pthread_self();
  pthread_detach(start_thread(signal_once_stalled, &main_thread));
  for (;;) {
    gpulog_meter_start(meter, NULL);
    gpulog_meter_stop(meter);
    __atomic_fetch_add(&readings, 1, __ATOMIC_RELAXED);
  }
}

SCENARIO(exit_with_stuck_flush) {
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 10);
  script("cuptiActivityFlushAll=block");
  alarm(EXIT_SECONDS);
}

// Each context's log is one more reason for the library to finish at exit.
SCENARIO(exit_with_stuck_thread) {
  for (int i = 0; i < 5; i++) {
    open_new_context();
    EXPECT(gpulog_open());
  }
  script("cuptiActivityFlushAll=block");
  wait_for_call("cuptiActivityFlushAll");
  alarm(EXIT_SECONDS);
}

SCENARIO(exit_with_stuck_event) {
  const struct gpu gpu = open_gpu(0);
  gpulog_meter *meter;
  CHECK(gpulog_meter_create(&meter, "step", GPULOG_DEVICE_TIME));
  script("cuEventElapsedTime=block");
  CHECK(gpulog_meter_start(meter, gpu.stream));
  gpulog_meter_destroy(meter);
  alarm(EXIT_SECONDS);
}

SCENARIO(close_and_leave_at_once) {
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 10);
  gpulog_close();
  _exit(0);
}

enum { FIRST_FILE = 3, FILES = 8 };

// Closes all descriptors, as a daemon does, and opens files in the folder that the argument names.
static void take_descriptors_back(void) {
  gpulog_host_enabled(GPULOG_LEVEL_INFO);  // makes the log
  for (int descriptor = FIRST_FILE; descriptor < 256; descriptor++) close(descriptor);
  for (int i = 0; i < FILES; i++) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", arguments[0], i);
    EXPECT(open(path, O_RDWR | O_CREAT, 0600) == FIRST_FILE + i);
  }
}

SCENARIO(fork_after_closing_descriptors) {
  take_descriptors_back();
  const pid_t child = fork();
  if (child == 0) {
    int written = 0;
    for (int i = 0; i < FILES; i++) written += write(FIRST_FILE + i, "x", 1) == 1;
    report("files that the child could write", written);
    _exit(0);
  }
  EXPECT(waitpid(child, NULL, 0) == child);
}

SCENARIO(grow_log_after_closing_descriptors) {
  take_descriptors_back();
  open_gpu(0);
  gpulog_open();

  int64_t bytes = 0;
  for (int i = 0; i < FILES; i++) {
    struct stat file;
    CHECK(fstat(FIRST_FILE + i, &file));
    bytes += file.st_size;
  }
  report("bytes in the program's files", bytes);
}
