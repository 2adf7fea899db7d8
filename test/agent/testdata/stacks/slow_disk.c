// Launches with a disk so slow that each read moves the clock on by a second.
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void stacks_start(void);
uint32_t stacks_here(void);

static __thread time_t seconds_ahead;

int clock_gettime(clockid_t clock, struct timespec *now) {
  const int result = (int)syscall(SYS_clock_gettime, clock, now);
  now->tv_sec += seconds_ahead;
  return result;
}

ssize_t pread(int file, void *to, size_t bytes, off_t offset) {
  seconds_ahead++;
  return syscall(SYS_pread64, file, to, bytes, offset);
}

static void launch(const char *label) { printf("{\"Label\": \"%s\", \"ID\": %u}\n", label, stacks_here()); }

int main(void) {
  stacks_start();
  for (int i = 0; i < 2; i++) launch(i ? "known" : "first");
  for (int i = 0; i < 3; i++) launch("spent");
  launch("spent");
  seconds_ahead *= 200;
  launch("repaid");
  return 0;
}
