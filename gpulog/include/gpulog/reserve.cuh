// How a warp gets space in its context's ring, and counts the records that get none.
//
// Positions count words from the start of the ring's life. Four cursors matter:
//   control->tail  the reader has freed the space before it. It is in host memory, so reading it crosses PCIe.
//   limit          the device's copy of tail + ring_words. Space before it is free.
//   claimed        the credit that writers hold. One whose claim passes the limit gives it back.
//   head           the next position. Only a writer with credit moves it, so every position is written.
//
// test/c/reserve.cpp runs this file under every interleaving of a few writers and the reader.
#ifndef GPULOG_RESERVE_CUH
#define GPULOG_RESERVE_CUH

#include "intrinsics.cuh"

namespace gpulog {
namespace detail {

enum : u64 {
  NO_SPACE = ~0ULL,     // in place of a position
  FULL_FOR_NS = 32768,  // how long a ring that was found full is taken to stay so
};

enum : unsigned {
  ERRORS_SHARE = 8,  // one part in this many of the ring is kept for errors
  TICK_SHIFT = 10,   // gpulog_state's wait_ticks are 2^10 ns long
  WAIT_SLEEP_NS = 200000,
};

// Cursors are never further apart than a ring's length, so their low halves are enough to compare them. That keeps a
// kernel with a site within the 32 registers that full occupancy allows.
GPULOG_INLINE unsigned *low_half(u64 *cursor) { return (unsigned *)cursor; }

// Whether there are `need` words between a cursor and the limit. Both may have wrapped around.
GPULOG_INLINE bool fits(unsigned limit, unsigned cursor, unsigned need) { return int(limit - cursor) >= int(need); }

// The host's copy of a count of dropped records.
GPULOG_INLINE u64 *published(gpulog_state *log, int reason) { return &as_global(log->control)->dropped[reason]; }

// Counts dropped records in device memory. It publishes the count only if no later drop has changed it, so the last
// drop always does. In a flood few do, and note_full() publishes the count now and then.
GPULOG_INLINE void drop(gpulog_state *log, int reason, unsigned records) {
  const u64 total = atomicAdd(&log->dropped[reason], u64(records)) + records;
  if (load(&log->dropped[reason]) == total) atomicMax(published(log, reason), total);
}

// Whether a writer found the ring full a moment ago. It saves the others a read over PCIe.
GPULOG_INLINE bool recently_full(gpulog_state *log) { return (unsigned)now() - load_low(&log->full_at) < FULL_FOR_NS; }

// Notes that the ring is full. The first writer to do so in each FULL_FOR_NS also publishes the count of drops.
GPULOG_INLINE void note_full(gpulog_state *log) {
  const unsigned time = now();
  const unsigned last_time = atomicExch(low_half(&log->full_at), time);
  const bool is_first = time - last_time >= FULL_FOR_NS;
  if (is_first) atomicMax(published(log, GPULOG_RING_FULL), load(&log->dropped[GPULOG_RING_FULL]));
}

// Whether to go on waiting for the reader to free the space at `limit`. All writers share one timeout: the high half of
// `stall` is the limit that they wait at, and the low half is when the first began to. So once the time is up, nobody
// waits again until the reader moves.
GPULOG_INLINE bool keep_waiting(gpulog_state *log, unsigned limit) {
  if (!log->wait_ticks) return false;
  const u64 stall = load(&log->stall);
  const unsigned ticks = now() >> TICK_SHIFT;
  if (stall >> 32 == limit) return int(ticks - (unsigned)stall) < int(log->wait_ticks);
  atomicCAS(&log->stall, stall, u64(limit) << 32 | ticks);
  return true;
}

// Returns the position of `span` words, or NO_SPACE after counting the records as dropped.
//
// The retries are for credit that other writers are about to give back. They are parameters so that the search of
// interleavings can keep them small.
template <unsigned Retries = 32, unsigned ErrorRetries = 1024>
GPULOG_INLINE u64 reserve(gpulog_state *log, unsigned span, bool is_error, unsigned records) {
  const unsigned kept_for_errors = is_error ? 0 : (unsigned)log->ring_words / ERRORS_SHARE;
  const unsigned need = span + kept_for_errors;
#pragma unroll 1
  for (unsigned tries = 0;; tries++) {
    const unsigned limit = load_low(&log->limit);
    if (fits(limit, load_low(&log->claimed), need)) {
      const unsigned claimed = atomicAdd(low_half(&log->claimed), span);
      if (fits(limit, claimed, need)) return atomicAdd(&log->head, u64(span));
      atomicSub(low_half(&log->claimed), span);
    }

    const bool may_give_up_early = !is_error && !log->wait_ticks;
    if (may_give_up_early && recently_full(log)) break;

    const u64 latest_limit = load(&as_global(log->control)->tail) + log->ring_words;
    if ((unsigned)latest_limit != limit) {
      atomicMax(&log->limit, latest_limit);
      tries = 0;
      continue;
    }

    // If the positions that were taken leave room, the rest of the credit is about to be given back.
    const bool has_room = fits(limit, load_low(&log->head), need);
    if (has_room && tries < (is_error ? ErrorRetries : Retries)) continue;

    const bool could_ever_fit = need <= log->ring_words;
    if (could_ever_fit && keep_waiting(log, limit)) {
      __nanosleep(WAIT_SLEEP_NS);
      continue;
    }

    note_full(log);
    break;
  }
  drop(log, GPULOG_RING_FULL, records);
  return NO_SPACE;
}

}  // namespace detail
}  // namespace gpulog
#endif
