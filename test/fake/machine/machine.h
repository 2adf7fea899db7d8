// What the three fakes share: one lock, the script, and the GPUs' identities.
//
// All of a fake's code runs under the lock. It lets go only to sleep, and to call code that is not
// its own, so anything may have changed after a call of fake_sleep or OUTSIDE_LOCK.
#ifndef FAKE_MACHINE_H
#define FAKE_MACHINE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MICROSECOND 1000LL
#define MILLISECOND 1000000LL
#define SECOND 1000000000LL

enum { MOST_GPUS = 16, UUID_BYTES = 16, UUID_TEXT_BYTES = 48 };
#define GPU_NAME "Fake H100"

#pragma GCC visibility push(default)

// lock.c
void fake_lock(void);
void fake_unlock(void);
void fake_sleep(int64_t nanoseconds);
int64_t fake_clock(clockid_t clock);
void *fake_zeroed(size_t bytes);
// Ends the process where the real library would crash, hang or do something undefined.
__attribute__((noreturn)) void fake_crash(const char *why);

// script.c
void fake_reread_script_file(void);
int64_t fake_setting(const char *name, int64_t fallback);
void fake_set(const char *name, int64_t value);
// Blocks for as long as the script says so, and returns the error that it gives a function, or 0.
int fake_scripted(const char *function);

// For programs. These two take the lock themselves.
void fake_script(const char *words);
// Returns how often a function has been called since the script last named it.
int64_t fake_calls(const char *function);

// gpus.c
int fake_gpu_count(void);
void fake_gpu_uuid(int index, uint8_t uuid[UUID_BYTES]);
void fake_gpu_uuid_text(int index, char text[UUID_TEXT_BYTES]);

#pragma GCC visibility pop

// The time on which all work is planned.
static inline int64_t fake_now(void) { return fake_clock(CLOCK_MONOTONIC); }

#define OUTSIDE_LOCK(statement) \
  do {                          \
    fake_unlock();              \
    statement;                  \
    fake_lock();                \
  } while (0)

static inline void unlock_at_return(const int *unused) {
  (void)unused;
  fake_unlock();
}

// Holds the lock until the function returns.
#define LOCK_UNTIL_RETURN() \
  fake_lock();              \
  __attribute__((cleanup(unlock_at_return), unused)) const int locked = 0

// Returns from the function if an expression gives an error.
#define TRY(expression)             \
  do {                              \
    const int failure = expression; \
    if (failure) return failure;    \
  } while (0)

#endif
