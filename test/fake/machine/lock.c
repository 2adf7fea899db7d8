// The lock, and time.
#include <pthread.h>

#include "machine.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void fake_lock(void) { pthread_mutex_lock(&lock); }
void fake_unlock(void) { pthread_mutex_unlock(&lock); }

// The thread that held the lock does not exist in a child.
static void forked(void) { pthread_mutex_init(&lock, NULL); }

__attribute__((constructor)) static void loaded(void) { pthread_atfork(NULL, NULL, forked); }

void fake_sleep(int64_t nanoseconds) {
  const struct timespec length = {.tv_sec = nanoseconds / SECOND, .tv_nsec = nanoseconds % SECOND};
  OUTSIDE_LOCK(nanosleep(&length, NULL));
}

int64_t fake_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * SECOND + now.tv_nsec;
}

void *fake_zeroed(size_t bytes) {
  void *memory = calloc(1, bytes);
  if (!memory) fake_crash("out of memory");
  return memory;
}

void fake_crash(const char *why) {
  fprintf(stderr, "fake: %s\n", why);
  abort();
}
