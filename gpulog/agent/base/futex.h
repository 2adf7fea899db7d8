// Sleeping and waking on a word of memory, for this folder's locks and events.
#ifndef GPULOG_FUTEX_H
#define GPULOG_FUTEX_H

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "base/base.h"

// Sleeps while *word is `value`, and reports whether the time ran out. A signal does not shorten or
// lengthen the sleep, and the program's errno is kept.
static inline bool gl_futex_wait(uint32_t *word, uint32_t value, int64_t timeout) {
  const int program_errno = errno;
  const struct timespec deadline = gl_timespec(gl_monotonic_clock() + timeout);
  long failed;
  do {
    failed = syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, value, &deadline, NULL, FUTEX_BITSET_MATCH_ANY);
  } while (failed && errno == EINTR);
  const bool timed_out = failed && errno == ETIMEDOUT;
  errno = program_errno;
  return timed_out;
}

static inline void gl_futex_wake(uint32_t *word, int threads) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, threads); }

#endif
