// Locks that cannot hang the program.
//
// A signal handler may call exit() while its thread holds a lock, and exit handlers then log, or
// join threads that do. So a lock knows its owner, and every wait for it has an end.
#include "base/base.h"
#include "base/futex.h"

// The low bits of a lock's word. A pthread_t is an aligned address, so they are free.
enum {
  WAITERS = 1,    // the owner must wake a thread when it leaves
  ABANDONED = 2,  // a waiter has given up on this owner, so nobody else need wait
  FLAGS = WAITERS | ABANDONED,
};

// Longer than the longest proper hold, which is a wait for room under GPULOG_WHEN_FULL=wait.
#define LOCK_PATIENCE (10 * SECOND)
// Patience is counted in sleeps, so that a process that was stopped for a while does not lose it all.
#define LONGEST_SLEEP (100 * MILLISECOND)

static struct {
  uintptr_t exiting;  // the thread that waits in exit() for the others
} state GL_STATE;

static uintptr_t self(void) { return (uintptr_t)pthread_self(); }
static uintptr_t owner(uintptr_t word) { return word & ~(uintptr_t)FLAGS; }

// Threads sleep on the low half of the word. Every supported machine is little-endian.
static uint32_t *futex_of(struct gl_lock *lock) { return (uint32_t *)&lock->word; }

// Patience starts again whenever the lock changes hands.
static bool wait_for(struct gl_lock *lock, int64_t patience, bool may_abandon) {
  int64_t waited = 0;
  for (;;) {
    uintptr_t seen = 0;
    if (REPLACE(lock->word, seen, self() | WAITERS)) return true;
    const bool never_released = owner(seen) == self() || owner(seen) == LOAD(state.exiting) || seen & ABANDONED;
    if (never_released) return false;

    const bool giving_up = waited >= patience;
    const uintptr_t marked = seen | WAITERS | (giving_up && may_abandon ? ABANDONED : 0);
    if (!REPLACE(lock->word, seen, marked)) continue;
    if (giving_up) return false;

    const bool timed_out = gl_futex_wait(futex_of(lock), (uint32_t)marked, LONGEST_SLEEP);
    waited = timed_out ? waited + LONGEST_SLEEP : 0;
  }
}

static bool acquire(struct gl_lock *lock, int64_t patience, bool may_abandon) {
  uintptr_t unlocked = 0;
  return REPLACE(lock->word, unlocked, self()) || wait_for(lock, patience, may_abandon);
}

static void release(struct gl_lock *lock) {
  const uintptr_t word = EXCHANGE(lock->word, 0);
  if (word & WAITERS) gl_futex_wake(futex_of(lock), 1);
}

#ifdef GL_CHECK_LOCKS
static __thread unsigned held_ranks;  // a bit for each

static void require(bool rule_holds, const char *fault) {
  if (rule_holds) return;
  gl_say("%s (ranks held: %#x)", fault, held_ranks);
  abort();
}

void gl_assert_unlocked(void) { require(!held_ranks, "foreign code was called under a lock"); }

static void note_entered(enum gl_rank rank) {
  require(held_ranks >> rank == 0, "locks were taken out of order");
  held_ranks |= 1U << rank;
}

static void note_left(enum gl_rank rank) { held_ranks &= ~(1U << rank); }
static void forget_ranks(void) { held_ranks = 0; }
#else
static void note_entered(enum gl_rank rank) { (void)rank; }
static void note_left(enum gl_rank rank) { (void)rank; }
static void forget_ranks(void) {}
#endif

bool gl_lock_enter(struct gl_lock *lock, enum gl_rank rank) {
  if (!acquire(lock, LOCK_PATIENCE, true)) return false;
  note_entered(rank);
  return true;
}

void gl_lock_leave(struct gl_lock *lock, enum gl_rank rank) {
  note_left(rank);
  release(lock);
}

void gl_lock_release_if_own(struct gl_lock *lock) {
  forget_ranks();
  if (owner(LOAD(lock->word)) == self()) release(lock);
}

void gl_locks_note_exiting(bool exiting) { STORE(state.exiting, exiting ? self() : 0); }

bool gl_turn_take(struct gl_turn *turn, int64_t patience) {
  gl_assert_unlocked();
  return acquire(&turn->lock, patience, false);
}

void gl_turn_end(struct gl_turn *turn) { release(&turn->lock); }
