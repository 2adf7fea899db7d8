// How a warp writes its records as one frame. docs/format.md has the layout.
#ifndef GPULOG_DEVICE_CUH
#define GPULOG_DEVICE_CUH

#include "lanes.cuh"
#include "reserve.cuh"
#include "site.hpp"

namespace gpulog {
namespace detail {

enum : u64 { PROBE_RATE_BITS = 31 };  // the part of a gpulog_t that is not an address

enum : unsigned { MOST_SLOTS_TRIED = 128 };

GPULOG_INLINE gpulog_state *state(gpulog_t log) { return as_global((gpulog_state *)((u64)log & ~PROBE_RATE_BITS)); }

// The threshold comes from the SM's own cache, because every warp asking L2 for one word would slow a streaming kernel
// many times over. A running kernel can therefore miss a change.
GPULOG_INLINE bool enabled(gpulog_t log, unsigned level) { return log && level >= __ldg(&state(log)->threshold); }

// New sites are refused once half of the dictionary is used, which leaves room for the entries that are under way.
GPULOG_INLINE bool dictionary_full(gpulog_state *log) {
  return load_low(&log->dict_head) > (unsigned)log->dict_words / 2;
}

// Finds or adds a key in the context's hash table, which has linear probing. It returns null if the table or the
// dictionary is full. For each key, only one caller ever finds `added` set.
GPULOG_INLINE auto *find_slot(gpulog_state *log, u64 key, bool &added) {
  decltype(&log->slots[0]) found = nullptr;
#pragma unroll 1
  for (unsigned i = 0; i < MOST_SLOTS_TRIED && !found; i++) {
    auto *slot = &log->slots[((unsigned)(key >> 8) + i) % GPULOG_SLOTS];
    u64 held = __ldca(&slot->key);  // a key never changes once set, so the cache can be stale only for an empty slot
    if (!held && dictionary_full(log)) {
      held = load(&slot->key);
      if (!held) break;
    } else if (!held) {
      held = atomicCAS(&slot->key, 0ULL, key);
    }
    added = !held;
    if (added || held == key) found = slot;
  }
  return found;
}

// Copies a site's entry into the dictionary on its first use. It returns false if there is no room.
GPULOG_INLINE bool register_site(gpulog_state *log, u64 id, const u64 *entry, unsigned words) {
  bool added;
  if (!find_slot(log, id, added)) return false;
  if (!added) return true;

  const unsigned span = gpulog_span(words);
  const unsigned pos = atomicAdd(low_half(&log->dict_head), span);
  if (pos + span > (unsigned)log->dict_words) return false;
#pragma unroll 1
  for (unsigned i = 0; i < words; i++) as_global(log->dict)[pos + i] = entry[i];
  return true;
}

// A ring's memory. Only the low half of a position is needed to find its word.
struct Ring {
  u64 *words;
  unsigned wrap;  // the ring's length less 1, as a mask
  GPULOG_INLINE u64 &operator[](unsigned pos) const { return words[pos & wrap]; }
};

// Stores the words that come before a frame's records, in as few instructions as the number of lanes allows.
GPULOG_INLINE void store_head(Ring ring, u64 pos, const Lanes &lanes, const u64 (&head)[GPULOG_LOG_HEAD]) {
  if (lanes.count >= GPULOG_LOG_HEAD) {  // a word for each lane
    u64 mine = head[0];
#pragma unroll
    for (unsigned w = 1; w < GPULOG_LOG_HEAD; w++) {
      mine = lanes.rank == w ? head[w] : mine;  // head[lanes.rank] would move the array from registers to memory
    }
    if (lanes.rank < GPULOG_LOG_HEAD) ring[(unsigned)pos + lanes.rank] = mine;
  } else if (lanes.rank == 0) {  // two words at a time
#pragma unroll
    for (int w = 0; w < GPULOG_LOG_HEAD; w += 2) *(ulonglong2 *)&ring[(unsigned)pos + w] = {head[w], head[w + 1]};
  }
}

// The linear index, in its block, of the thread that is lane 0 of this warp.
GPULOG_INLINE unsigned first_thread() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x - lane_id();
}

// Writes one record for each calling lane. `fixed`, of FixedWords words, and `tail` are this lane's own.
// No fence follows: the reader knows that a frame is whole when its checksum is right.
template <unsigned FixedWords, bool HasTail>
GPULOG_INLINE void write(gpulog_t handle, u64 id, const u64 *entry, unsigned entry_words, bool is_error,
                         const u64 *fixed, Tail tail) {
  gpulog_state *const log = state(handle);
  if constexpr (HasTail) {
    if (tail.bytes > WORD_BYTES * (GPULOG_RECORD_WORDS - FixedWords)) return drop(log, GPULOG_TOO_LARGE, 1);
  }

  // All records of a frame are as long as its longest.
  const Lanes lanes(handle, id);
  unsigned record_words = FixedWords;
  if constexpr (HasTail) record_words += lanes.maximum(words_for(tail.bytes));
  const unsigned frame_words = GPULOG_LOG_HEAD + record_words * lanes.count;

  // The leader gets the space for all.
  u64 pos = NO_SPACE;
  if (lanes.rank == 0) {
    if (register_site(log, id, entry, entry_words)) {
      const unsigned span = (frame_words + 3) & ~3U;  // gpulog_span(), in 32 bits
      pos = reserve(log, span, is_error, lanes.count);
    } else {
      drop(log, GPULOG_DICTIONARY_FULL, lanes.count);
    }
  }
  pos = lanes.broadcast(pos);
  if (pos == NO_SPACE) return;

  // Word 0 of every record comes first, then word 1, and so on, so that the lanes' stores are adjacent.
  const Ring ring{as_global(log->ring), (unsigned)log->ring_words - 1};
  u64 checksum = 0;  // of this lane's words
  u64 at = pos + GPULOG_LOG_HEAD + lanes.rank;
  auto store = [&](u64 word) {
    ring[at] = word;
    checksum += gpulog_term(at, word);
    at += lanes.count;
  };
#pragma unroll
  for (unsigned w = 0; w != FixedWords; w++) store(fixed[w]);
  if constexpr (HasTail) {
    for (unsigned w = FixedWords; w < record_words; w++) store(tail.word(w - FixedWords));
  }

  // Every lane makes the same head, since any of them may store a word of it.
  const unsigned sm = sm_id();
  const u64 time = lanes.broadcast(now());
  const unsigned thread = first_thread();
  u64 head[GPULOG_LOG_HEAD] = {
      lanes.sum(checksum),
      gpulog_header(pos, frame_words, GPULOG_LOG_FRAME),
      id,
      time,
      (unsigned)grid_id() | u64(lanes.mask) << 32,
      blockIdx.x | u64(blockIdx.y) << 32 | u64(blockIdx.z) << 48,
      thread | lanes.broadcast(sm) << 16 | u64(record_words) << 32 | u64(log->segment) << 48,
      blockDim.x | blockDim.y << 16 | u64(blockDim.z) << 32,
  };
#pragma unroll
  for (int w = 1; w < GPULOG_LOG_HEAD; w++) head[0] += gpulog_term(pos + w, head[w]);
  store_head(ring, pos, lanes, head);
}

// Counts a call at the site with this key, and returns how many came before it across all threads. Once that has
// reached `enough`, it stops counting, and the result is only known to be at least `enough`.
GPULOG_INLINE u64 count_call(gpulog_t handle, u64 key, u64 enough) {
  gpulog_state *const log = state(handle);
  const Lanes lanes(handle, key);
  u64 earlier_calls = 0;
  bool added;
  if (lanes.rank == 0) {
    if (auto *slot = find_slot(log, key, added)) {
      earlier_calls = __ldca(&slot->count);
      if (earlier_calls < enough) earlier_calls = atomicAdd(&slot->count, u64(lanes.count));
    }
  }
  return lanes.broadcast(earlier_calls) + lanes.rank;
}

}  // namespace detail
}  // namespace gpulog
#endif
