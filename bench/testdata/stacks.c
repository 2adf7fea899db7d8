// Built into a copy of the library, this times its walkers from wherever it is called, and prints a line for each.
#include <execinfo.h>

#include "stack/stack.h"

enum { WARM_CALLS = 20000, COLD_CALLS = 500, EVICTED_BYTES = 8 << 20 };

static uint32_t nothing(void) { return 1; }

static uint32_t libc_backtrace(void) {
  void *calls[256];
  return (uint32_t)backtrace(calls, COUNT(calls));
}

static int compare(const void *a, const void *b) { return (int)(*(const int64_t *)a - *(const int64_t *)b); }

// Returns the median time of a call that follows a sweep through more memory than a core's own caches hold.
__attribute__((noipa)) static int64_t time_cold(uint32_t (*function)(void)) {
  static volatile char memory[EVICTED_BYTES];
  int64_t times[COLD_CALLS];
  for (int i = 0; i < COLD_CALLS; i++) {
    for (size_t at = 0; at < sizeof memory; at += 64) memory[at]++;
    gl_monotonic_clock();
    const int64_t start = gl_monotonic_clock();
    function();
    times[i] = gl_monotonic_clock() - start;
  }
  qsort(times, COLD_CALLS, sizeof *times, compare);
  return times[COLD_CALLS / 2];
}

static void time_warm(const char *name, uint32_t (*function)(void)) {
  if (!function()) abort();
  const int64_t start = gl_clock(CLOCK_THREAD_CPUTIME_ID);
  for (int i = 0; i < WARM_CALLS; i++) function();
  printf("%s %lld\n", name, (long long)(gl_clock(CLOCK_THREAD_CPUTIME_ID) - start) / WARM_CALLS);
}

EXPORT void start_stacks(void) {
  gl_start(GL_MAKE_FOLDER);
  gl_stacks_start();
}

static void time_first(const char *name) {
  const int64_t start = gl_monotonic_clock();
  gl_stack_here();
  printf("%s %lld\n", name, (long long)(gl_monotonic_clock() - start));
}

EXPORT void time_new_frames(void) { time_first("new-frames"); }
EXPORT void time_new_stack(void) { time_first("new-stack"); }

EXPORT void time_known_stack(bool python) {
  time_warm("known", gl_stack_here);
  printf("known-cold %lld\n", (long long)(time_cold(gl_stack_here) - time_cold(nothing)));
  if (python) time_warm("host", gl_stack_of_host);
  if (!python) time_warm("backtrace", libc_backtrace);
  fflush(stdout);
}
