// The threads of a warp that act as one.
#ifndef GPULOG_LANES_CUH
#define GPULOG_LANES_CUH

#include "intrinsics.cuh"

namespace gpulog {
namespace detail {

enum : unsigned {
  WARP_LANES = 32,
  ALL_LANES = ~0U,
};

// The active lanes that have the same log and the same key. Being active together is not enough, since the compiler may
// merge the code of two sites. All of them must make the same calls of the methods.
struct Lanes {
  unsigned mask;
  unsigned count;
  unsigned rank;    // this lane's place among them, from 0
  unsigned leader;  // the id of the lane with rank 0

  GPULOG_INLINE Lanes(gpulog_t log, u64 key) {
    // The lane's own bit is in the match already. Setting it again stops ptxas from taking the mask to be the same
    // across the warp: two groups can rejoin halfway, and it would then merge their atomics wrongly.
    mask = __match_any_sync(__activemask(), key ^ (u64)log) | 1U << lane_id();
    count = __popc(mask);
    const unsigned lower_lanes = (1U << lane_id()) - 1;
    rank = __popc(mask & lower_lanes);
    leader = lowest(mask);
  }

  // Returns the leader's value.
  template <class T>
  GPULOG_INLINE T broadcast(T value) const {
    return count == 1 ? value : __shfl_sync(mask, value, leader);
  }

  GPULOG_INLINE u64 maximum(u64 value) const {
    return reduce(value, [](u64 a, u64 b) { return a > b ? a : b; });
  }

  GPULOG_INLINE u64 sum(u64 value) const {
    if (mask != ALL_LANES) return reduce(value, [](u64 a, u64 b) { return a + b; });
    for (int distance = WARP_LANES / 2; distance; distance /= 2) value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
  }

 private:
  GPULOG_INLINE static int lowest(unsigned lanes) { return __ffs(lanes) - 1; }
  GPULOG_INLINE static unsigned without_lowest(unsigned lanes) { return lanes & (lanes - 1); }

  // Combines all the lanes' values, one lane at a time.
  template <class Combine>
  GPULOG_INLINE u64 reduce(u64 value, Combine combine) const {
    u64 result = broadcast(value);
    for (unsigned rest = without_lowest(mask); rest; rest = without_lowest(rest)) {
      result = combine(result, __shfl_sync(mask, value, lowest(rest)));
    }
    return result;
  }
};

}  // namespace detail
}  // namespace gpulog
#endif
