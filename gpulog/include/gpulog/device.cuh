// How a warp writes a frame. gpulog/reserve_test.go searches the interleavings of reserve().
#ifndef GPULOG_DEVICE_CUH
#define GPULOG_DEVICE_CUH

#include "site.hpp"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "gpulog needs sm_70 or later: compile with -arch=sm_70 or newer"
#endif

#define GPULOG_INLINE __device__ __forceinline__

namespace gpulog {
namespace detail {

enum : u64 {
  NO_SPACE = ~0ULL,
  FULL_FOR_NS = 32768,  // how long a ring that was found full is taken to stay so
};

GPULOG_INLINE u64 now() {
  u64 t;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t));
  return t;
}

GPULOG_INLINE u64 grid_id() {
  u64 id;
  asm("mov.u64 %0, %%gridid;" : "=l"(id));
  return id;
}

GPULOG_INLINE unsigned lane_id() {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

GPULOG_INLINE u64 fresh(const u64 *p) { return *(const volatile u64 *)p; }

// Tells the compiler which memory a pointer is in, which saves a test at each access.
template <class T>
GPULOG_INLINE T *global(T *p) {
  __builtin_assume(__isGlobal(p));
  return p;
}

GPULOG_INLINE gpulog_state *state(gpulog_t log) { return global((gpulog_state *)((u64)log & ~31ULL)); }

// The threshold comes from the SM's own cache: every warp asking L2 for one word would slow a
// streaming kernel many times over. A running kernel can therefore miss a change.
GPULOG_INLINE bool enabled(gpulog_t log, unsigned level) { return log && level >= __ldg(&state(log)->threshold); }

// The lanes that do the same thing to the same log. The compiler may merge the code of two sites,
// so being active together is not enough.
struct Lanes {
  unsigned mask, count, rank, leader;
  GPULOG_INLINE Lanes(gpulog_t log, u64 key) {
    // The lane's own bit is set already. Setting it again stops ptxas from taking the mask to be the
    // same across the warp: two groups can rejoin halfway, and it would then merge their atomics wrongly.
    mask = __match_any_sync(__activemask(), key ^ (u64)log) | 1U << lane_id();
    count = __popc(mask);
    rank = __popc(mask & ((1U << lane_id()) - 1));
    leader = __ffs(mask) - 1;
  }
  template <class T>
  GPULOG_INLINE T share(T value) const {
    return count == 1 ? value : __shfl_sync(mask, value, leader);
  }
  template <class F>
  GPULOG_INLINE u64 fold(u64 value, F f) const {
    u64 all = share(value);
    for (unsigned rest = mask & (mask - 1); rest; rest &= rest - 1)
      all = f(all, __shfl_sync(mask, value, __ffs(rest) - 1));
    return all;
  }
  GPULOG_INLINE u64 sum(u64 value) const {
    if (mask != ~0U) return fold(value, [](u64 a, u64 b) { return a + b; });
    for (int step = 16; step; step /= 2) value += __shfl_xor_sync(~0U, value, step);
    return value;
  }
};

// Counts in device memory, and tells the host unless a later drop will. So the last drop always
// does. In a flood few do, and reserve() tells it now and then.
GPULOG_INLINE void drop(gpulog_state *log, int reason, unsigned records) {
  u64 total = atomicAdd(&log->dropped[reason], u64(records)) + records;
  if (fresh(&log->dropped[reason]) == total) atomicMax(&global(log->control)->dropped[reason], total);
}

// Cursors are never further apart than a ring, so their low halves are enough to compare them.
// That keeps a kernel with a site within the 32 registers that full occupancy allows.
GPULOG_INLINE unsigned low(const u64 *p) { return *(const volatile unsigned *)p; }
GPULOG_INLINE bool fits(unsigned limit, unsigned from, unsigned need) { return int(limit - from) >= int(need); }

// Whether to go on waiting at a limit. `stall` has the limit that writers wait at, above the time when
// the first began to, so once the time is up nobody waits again until the reader moves.
GPULOG_INLINE bool patient(gpulog_state *log, unsigned limit) {
  if (!log->wait_ticks) return false;
  const u64 stall = fresh(&log->stall);
  const unsigned ticks = now() >> 10;
  if (stall >> 32 == limit) return int(ticks - (unsigned)stall) < int(log->wait_ticks);
  atomicCAS(&log->stall, stall, u64(limit) << 32 | ticks);
  return true;
}

// Returns the position of `span` words, or NO_SPACE after counting the records as dropped.
// Credit comes first and the position second, so every position that is taken gets written.
GPULOG_INLINE u64 reserve(gpulog_state *log, unsigned span, bool urgent, unsigned records) {
  const unsigned need = span + (urgent ? 0 : (unsigned)log->ring_words / 8);
#pragma unroll 1
  for (unsigned tries = 0;; tries++) {
    const unsigned limit = low(&log->limit);
    if (fits(limit, low(&log->claimed), need)) {
      if (fits(limit, atomicAdd((unsigned *)&log->claimed, span), need)) return atomicAdd(&log->head, u64(span));
      atomicSub((unsigned *)&log->claimed, span);
    }
    if (!urgent && !log->wait_ticks && (unsigned)now() - low(&log->full_at) < FULL_FOR_NS) break;
    const u64 read = fresh(&global(log->control)->tail) + log->ring_words;  // over PCIe
    if ((unsigned)read != limit) {
      atomicMax(&log->limit, read);
      tries = 0;
    } else if (fits(limit, low(&log->head), need) && tries < (urgent ? 1024 : 32)) {
      // The positions taken leave room, so the credit is held by writers about to give it back.
    } else if (need <= log->ring_words && patient(log, limit)) {
      __nanosleep(200000);
    } else {
      const unsigned t = now();
      const bool first = t - atomicExch((unsigned *)&log->full_at, t) >= FULL_FOR_NS;
      if (first) atomicMax(&global(log->control)->dropped[GPULOG_RING_FULL], fresh(&log->dropped[GPULOG_RING_FULL]));
      break;
    }
  }
  drop(log, GPULOG_RING_FULL, records);
  return NO_SPACE;
}

// Returns key's slot, or null if the table or the dictionary is full. One caller ever finds `added` set.
GPULOG_INLINE auto *slot(gpulog_state *log, u64 key, bool &added) {
  decltype(&log->slots[0]) found = nullptr;
#pragma unroll 1
  for (unsigned i = 0; i < 128 && !found; i++) {
    auto *s = &log->slots[((unsigned)(key >> 8) + i) % GPULOG_SLOTS];
    u64 seen = __ldca(&s->key);  // a key never changes once set, so only an empty slot can be stale
    if (!seen && low(&log->dict_head) > (unsigned)log->dict_words / 2) {
      if (!(seen = fresh(&s->key))) break;
    } else if (!seen) {
      seen = atomicCAS(&s->key, 0ULL, key);
    }
    added = !seen;
    if (added || seen == key) found = s;
  }
  return found;
}

// Puts a site in the dictionary on its first use, and reports whether there was room. A slot is
// taken only while the dictionary's second half is free, which leaves room for the entries under way.
GPULOG_INLINE bool enroll(gpulog_state *log, u64 id, const u64 *entry, unsigned words) {
  bool added;
  if (!slot(log, id, added)) return false;
  if (added) {
    const unsigned span = gpulog_span(words), pos = atomicAdd((unsigned *)&log->dict_head, span);
    if (pos + span > (unsigned)log->dict_words) return false;
#pragma unroll 1
    for (unsigned i = 0; i < words; i++) global(log->dict)[pos + i] = entry[i];
  }
  return true;
}

// Writes one record for each calling lane. `fixed` and `tail` are this lane's.
template <unsigned Words, bool HasTail>
GPULOG_INLINE void write(gpulog_t handle, u64 id, const u64 *entry, unsigned entry_words, bool urgent, const u64 *fixed,
                         Tail tail) {
  gpulog_state *const log = state(handle);
  unsigned words = Words;
  if constexpr (HasTail) {
    if (tail.bytes > 8 * (GPULOG_RECORD_WORDS - Words)) return drop(log, GPULOG_TOO_LARGE, 1);
  }
  const Lanes lanes(handle, id);
  if constexpr (HasTail) words += lanes.fold((tail.bytes + 7) / 8, [](u64 a, u64 b) { return a > b ? a : b; });
  const unsigned size = GPULOG_LOG_HEAD + words * lanes.count;

  u64 pos = NO_SPACE;
  if (lanes.rank == 0) {
    if (enroll(log, id, entry, entry_words)) {
      pos = reserve(log, (size + 3) & ~3U, urgent, lanes.count);
    } else {
      drop(log, GPULOG_DICTIONARY_FULL, lanes.count);
    }
  }
  pos = lanes.share(pos);
  if (pos == NO_SPACE) return;

  u64 *const ring = global(log->ring);
  const unsigned wrap = (unsigned)log->ring_words - 1;
  u64 sum = 0, at = pos + GPULOG_LOG_HEAD + lanes.rank;
  auto store = [&](u64 word) {  // a column at a time, so that the lanes' stores are adjacent
    ring[(unsigned)at & wrap] = word;
    sum += gpulog_term(at, word);
    at += lanes.count;
  };
#pragma unroll
  for (unsigned w = 0; w != Words; w++) store(fixed[w]);
  if constexpr (HasTail) {
    for (unsigned w = Words; w < words; w++) store(tail.word(w - Words));
  }

  unsigned sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  const u64 time = lanes.share(now());
  const unsigned first = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x - lane_id();
  u64 head[GPULOG_LOG_HEAD] = {
      lanes.sum(sum),
      gpulog_header(pos, size, GPULOG_LOG_FRAME),
      id,
      time,
      (unsigned)grid_id() | u64(lanes.mask) << 32,
      blockIdx.x | u64(blockIdx.y) << 32 | u64(blockIdx.z) << 48,
      first | lanes.share(sm) << 16 | u64(words) << 32 | u64(log->segment) << 48,
      blockDim.x | blockDim.y << 16 | u64(blockDim.z) << 32,
  };
#pragma unroll
  for (int w = 1; w < GPULOG_LOG_HEAD; w++) head[0] += gpulog_term(pos + w, head[w]);
  if (lanes.count >= GPULOG_LOG_HEAD) {
    u64 mine = head[0];
#pragma unroll
    for (unsigned w = 1; w < GPULOG_LOG_HEAD; w++) mine = lanes.rank == w ? head[w] : mine;
    if (lanes.rank < GPULOG_LOG_HEAD) ring[((unsigned)pos + lanes.rank) & wrap] = mine;
  } else if (lanes.rank == 0) {
#pragma unroll
    for (int w = 0; w < GPULOG_LOG_HEAD; w += 2) {
      *(ulonglong2 *)&ring[((unsigned)pos + w) & wrap] = {head[w], head[w + 1]};
    }
  }
}

// Numbers the calls at a site across all threads. Once the count has reached `enough` it stops.
GPULOG_INLINE u64 number(gpulog_t handle, u64 key, u64 enough) {
  gpulog_state *const log = state(handle);
  const Lanes lanes(handle, key);
  u64 base = 0;
  bool added;
  if (lanes.rank == 0) {
    if (auto *s = slot(log, key, added)) {
      base = __ldca(&s->count);
      if (base < enough) base = atomicAdd(&s->count, u64(lanes.count));
    }
  }
  return lanes.share(base) + lanes.rank;
}

}  // namespace detail
}  // namespace gpulog
#endif
