// Events for the trace generators. `gpu-exporter instrument` calls the same two functions.
#ifndef GPULOG_PROBE_CUH
#define GPULOG_PROBE_CUH

#include "device.cuh"

namespace gpulog {
namespace detail {

template <u64 Hash>
struct Key {
  enum : u64 { value = Hash };
};

// Not inlined, so that a kernel with many probes stays small.
__device__ __noinline__ inline void probe(gpulog_t log, const u64 *entry, unsigned entry_words, u64 a, u64 b) {
  const u64 record[] = {a, b};
  write<2, false>(log, entry[2], entry, entry_words, false, record, {});
}

template <class Site>
GPULOG_INLINE void probe(gpulog_t log, u64 a, u64 b) {
  static constexpr auto site = entry<Site, u64, u64>();
  probe(log, site.words, site.size, a, b);
}

struct Enter {
  GPULOG_HD static constexpr Source source() { return {GPULOG_LEVEL_INFO, PROBE, "gpulog", 0, "", "enter"}; }
};

// Whether a launch is a kernel's first. Its block 0 is always sampled, so that short programs show.
__device__ __noinline__ inline bool first_launch(gpulog_t log, u64 kernel) {
  bool added;
  auto *s = slot(state(log), kernel, added);
  if (!s) return false;
  u64 first = fresh(&s->count);
  if (!first) first = atomicCAS(&s->count, 0ULL, grid_id() + 1);
  return !first || first == grid_id() + 1;
}

GPULOG_INLINE unsigned block_index() { return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }

GPULOG_INLINE bool chosen(gpulog_t log) {
  return ((block_index() + (unsigned)grid_id() * 0x9e3779b1U) & ((1U << (u64)log % 32) - 1)) == 0;
}

// The warps of a block agree on this without talking, and read no memory, which would hold up their first loads.
GPULOG_INLINE bool candidate(gpulog_t log) { return __builtin_expect(log && (chosen(log) || block_index() == 0), 0); }

// Returns log in the blocks that are sampled, and null in the rest.
GPULOG_INLINE gpulog_t sample(gpulog_t log, u64 kernel) {
  if (!candidate(log)) return nullptr;
  if (!enabled(log, GPULOG_LEVEL_INFO) || !(chosen(log) || first_launch(log, kernel))) return nullptr;
  probe<Enter>(log, 0, 0);
  return log;
}

// An access is its address in its own space, and its size with that space above it.
enum Space : u64 { GLOBAL, SHARED, LOCAL };

struct Access {
  u64 address, extent;
};

GPULOG_INLINE Access locate(const volatile void *pointer, u64 bytes) {
  const void *p = const_cast<const void *>(pointer);
  if (__isShared(p)) return {__cvta_generic_to_shared(p), bytes | SHARED << 56};
  return {(u64)p, bytes | (__isLocal(p) ? LOCAL : GLOBAL) << 56};
}

template <class Site>
GPULOG_INLINE void access(gpulog_t log, const volatile void *pointer, u64 bytes) {
  const Access a = locate(pointer, bytes);
  probe<Site>(log, a.address, a.extent);
}

// A function of its own, so that its calls and spills stay off the path of the other blocks.
template <class Body>
__device__ __noinline__ void with_probes(gpulog_t log, u64 kernel, Body body) {
  body(sample(log, kernel));
}

template <class Body>
GPULOG_INLINE void probed(gpulog_t log, u64 kernel, Body body) {
  if (candidate(log)) return with_probes(log, kernel, body);
  body(gpulog_t{});
}

}  // namespace detail
}  // namespace gpulog
#endif
