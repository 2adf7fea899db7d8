// Runs the scenario that the first argument names, and talks to the test and to the fakes.
#include <dlfcn.h>
#include <execinfo.h>
#include <poll.h>
#include <signal.h>
#include <time.h>

#include "program.h"

enum { WATCHDOG_SECONDS = 60 };

char **arguments;

void check_result(int result, const char *what, const char *file, int line) {
  if (result == 0) return;
  fprintf(stderr, "%s:%d: %s failed with %d\n", file, line, what, result);
  _exit(1);
}

void report(const char *name, int64_t value) { printf("%s: %lld\n", name, (long long)value); }

void wait_for_test(const char *word) {
  puts(word);
  char newline;
  EXPECT(read(STDIN_FILENO, &newline, 1) == 1);
}

bool test_has_answered(void) {
  struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
  return poll(&input, 1, 0) > 0;
}

int64_t monotonic_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * SECOND + now.tv_nsec;
}

void sleep_ms(int milliseconds) { poll(NULL, 0, milliseconds); }

void *function_in(const char *library, const char *name) {
  void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  EXPECT(handle);
  void *function = dlsym(handle, name);
  EXPECT(function);
  return function;
}

pthread_t start_thread(void *(*run)(void *), void *argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, run, argument));
  return thread;
}

void run_on_threads(int count, void *(*run)(void *), void *argument) {
  pthread_t threads[count];
  for (int i = 0; i < count; i++) threads[i] = start_thread(run, argument);
  for (int i = 0; i < count; i++) CHECK(pthread_join(threads[i], NULL));
}

void script(const char *words) {
  void (*fake_script)(const char *) = dlsym(RTLD_DEFAULT, "fake_script");
  if (fake_script) fake_script(words);
}

void wait_for_call(const char *function) {
  int64_t (*fake_calls)(const char *) = function_in("libcuda.so.1", "fake_calls");
  UNTIL(fake_calls(function) > 0) sleep_ms(1);
}

static void run_scenario(void *object, char **words) {
  char symbol[128];
  snprintf(symbol, sizeof symbol, "scenario_%s", words[0]);
  void (*scenario)(void) = dlsym(object, symbol);
  EXPECT(scenario);
  arguments = words + 1;
  scenario();
}

// Starts CUDA, and only then loads a library and runs a scenario of that.
SCENARIO(later) {
  CHECK(cuInit(0));
  void *library = dlopen(arguments[0], RTLD_NOW);
  EXPECT(library);
  run_scenario(library, arguments + 1);
}

// An abort in the driver, CUPTI or libc says nothing of where it was.
static void print_stack(int signal) {
  void *frames[64];
  backtrace_symbols_fd(frames, backtrace(frames, sizeof frames / sizeof *frames), STDERR_FILENO);
}

static void print_stack_on_abort(void) {
  void *frame;
  backtrace(&frame, 1);  // its first call allocates
  sigaction(SIGABRT, &(struct sigaction){.sa_handler = print_stack, .sa_flags = SA_RESETHAND}, NULL);
}

int main(int count, char **words) {
  EXPECT(count > 1);
  setvbuf(stdout, NULL, _IOLBF, 0);
  alarm(WATCHDOG_SECONDS);
  print_stack_on_abort();
  run_scenario(RTLD_DEFAULT, words + 1);
  return 0;
}
