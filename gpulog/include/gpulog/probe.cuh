// Events for the trace generators: which blocks are probed, and what a probe writes.
// The code that `gpu-exporter instrument` adds to a kernel calls these functions too.
#ifndef GPULOG_PROBE_CUH
#define GPULOG_PROBE_CUH

#include "device.cuh"

namespace gpulog {
namespace detail {

// Makes the compiler work out a hash, so that a kernel does not.
template <u64 Hash>
struct Key {
  enum : u64 { value = Hash };
};

// Writes an event, which is a record of two words. It is not inlined, so that a kernel with many probes stays small.
__device__ __noinline__ inline void probe(gpulog_t log, const u64 *entry, unsigned entry_words, u64 a, u64 b) {
  const u64 record[] = {a, b};
  write<2, false>(log, entry[ENTRY_ID], entry, entry_words, /*is_error=*/false, record, Tail{});
}

template <class Site>
GPULOG_INLINE void probe(gpulog_t log, u64 a, u64 b) {
  static constexpr auto site = entry<Site, u64, u64>();
  probe(log, site.words, site.size, a, b);
}

// The site of the event with which each warp of a probed block begins.
struct Enter {
  GPULOG_HD static constexpr Source source() { return {GPULOG_LEVEL_INFO, PROBE, "gpulog", 0, "", "enter"}; }
};

// Whether this launch is the kernel's first. The count in the kernel's slot is that launch's grid id plus 1.
__device__ __noinline__ inline bool first_launch(gpulog_t log, u64 kernel) {
  bool added;
  auto *slot = find_slot(state(log), kernel, added);
  if (!slot) return false;
  u64 first = load(&slot->count);
  if (!first) first = atomicCAS(&slot->count, 0ULL, grid_id() + 1);
  return !first || first == grid_id() + 1;
}

GPULOG_INLINE unsigned block_index() { return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }

// Whether it is this block's turn to be probed. One in 2^n is, where n is in the handle's low bits.
GPULOG_INLINE bool has_turn(gpulog_t log) {
  constexpr unsigned scramble = 0x9e3779b1U;  // so that each launch probes other blocks
  const unsigned place = block_index() + (unsigned)grid_id() * scramble;
  const unsigned period = 1U << ((u64)log & PROBE_RATE_BITS);
  return (place & (period - 1)) == 0;
}

// Whether this block may be probed: it has its turn, or it is block 0, which is probed in a kernel's first launch so
// that short programs show too. This reads no memory, which would hold up the first loads of all other blocks.
GPULOG_INLINE bool is_candidate(gpulog_t log) {
  return __builtin_expect(log && (has_turn(log) || block_index() == 0), 0);
}

// Decides for a candidate. If it is probed, this writes its first event and returns log. If not, it returns null.
GPULOG_INLINE gpulog_t enter_candidate(gpulog_t log, u64 kernel, bool its_turn) {
  if (!enabled(log, GPULOG_LEVEL_INFO)) return nullptr;
  if (!its_turn && !first_launch(log, kernel)) return nullptr;
  probe<Enter>(log, 0, 0);
  return log;
}

// Returns log in the blocks that are probed, and null in the rest. The warps of a block all get the same answer.
GPULOG_INLINE gpulog_t enter_block(gpulog_t log, u64 kernel) {
  if (!is_candidate(log)) return nullptr;
  return enter_candidate(log, kernel, has_turn(log));
}

enum Space : u64 { GLOBAL, SHARED, LOCAL };
enum : unsigned { SPACE_SHIFT = 56 };

// The two words of a memory access's event.
struct Access {
  u64 address;  // within its space
  u64 extent;   // its bytes, with the Space in the top byte
};

GPULOG_INLINE Access locate(const volatile void *pointer, u64 bytes) {
  const void *generic = const_cast<const void *>(pointer);
  if (__isShared(generic)) return {__cvta_generic_to_shared(generic), bytes | SHARED << SPACE_SHIFT};
  const Space space = __isLocal(generic) ? LOCAL : GLOBAL;
  return {(u64)generic, bytes | space << SPACE_SHIFT};
}

template <class Site>
GPULOG_INLINE void access(gpulog_t log, const volatile void *pointer, u64 bytes) {
  const Access located = locate(pointer, bytes);
  probe<Site>(log, located.address, located.extent);
}

// The copy of a kernel's body that has probes. It is a function of its own, so that its calls and register spills stay
// off the path of the other blocks.
template <class Body>
__device__ __noinline__ void with_probes(gpulog_t log, u64 kernel, Body body) {
  body(enter_block(log, kernel));
}

template <class Body>
GPULOG_INLINE void probed(gpulog_t log, u64 kernel, Body body) {
  if (is_candidate(log)) return with_probes(log, kernel, body);
  body(gpulog_t{});  // the compiler removes every probe from this copy
}

}  // namespace detail
}  // namespace gpulog
#endif
