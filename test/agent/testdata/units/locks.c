// Locks and turns.
#include "units.h"

static struct gl_lock lock;
static struct gl_lock other_lock;
static struct gl_turn turn;
static long counter;

static void *count_under_lock(void *unused) {
  for (int i = 0; i < 200000; i++) {
    GL_HOLD(held, lock, PART);
    if (held) counter++;
  }
  return unused;
}

UNIT(lock_excludes) {
  pthread_t threads[8];
  for (size_t i = 0; i < COUNT(threads); i++) pthread_create(&threads[i], NULL, count_under_lock, NULL);
  for (size_t i = 0; i < COUNT(threads); i++) pthread_join(threads[i], NULL);
  EXPECT_EQUAL("the count", counter, 8 * 200000);
}

// As when a signal handler logs on top of a write.
UNIT(lock_refuses_its_owner) {
  EXPECT(gl_lock_enter(&lock, GL_RANK_RING));
  EXPECT(!gl_lock_enter(&lock, GL_RANK_RING));
  gl_lock_release_if_own(&lock);
  EXPECT(gl_lock_enter(&lock, GL_RANK_RING));
}

static void run_on_another_thread(void *(*run)(void *)) {
  pthread_t thread;
  pthread_create(&thread, NULL, run, NULL);
  pthread_join(thread, NULL);
}

// As when an exit handler joins a thread that needs the lock. Only its first try waits, or this would take weeks.
UNIT(lock_is_abandoned) {
  gl_lock_enter(&lock, GL_RANK_PART);
  run_on_another_thread(count_under_lock);
  EXPECT_EQUAL("the count while it is held", counter, 0);
  gl_lock_leave(&lock, GL_RANK_PART);
  run_on_another_thread(count_under_lock);
  EXPECT_EQUAL("the count after that", counter, 200000);
}

// The worker must not spend the exit's patience on a lock that the exiting thread was left holding.
UNIT(lock_of_an_exiting_thread) {
  gl_lock_enter(&lock, GL_RANK_PART);
  gl_locks_note_exiting(true);
  const uintptr_t before = lock.word;
  run_on_another_thread(count_under_lock);
  EXPECT_EQUAL("the count", counter, 0);
  EXPECT_EQUAL("the lock, which a waiter would have marked", lock.word, before);
}

static void *miss_the_turn(void *unused) {
  EXPECT(!gl_turn_take(&turn, 0));
  EXPECT(!gl_turn_take(&turn, 100 * MILLISECOND));
  return unused;
}

UNIT(turns) {
  EXPECT(gl_turn_take(&turn, 0));
  EXPECT(!gl_turn_take(&turn, 3600 * SECOND));
  run_on_another_thread(miss_the_turn);
  gl_turn_end(&turn);
  EXPECT(gl_turn_take(&turn, 0));
}

UNIT(lock_out_of_order) {
  gl_lock_enter(&lock, GL_RANK_RING);
  gl_lock_enter(&other_lock, GL_RANK_DICTIONARY);
}

UNIT(foreign_call_under_lock) {
  gl_lock_enter(&lock, GL_RANK_PART);
  gl_assert_unlocked();
}
