// The GPU's special registers, and the kinds of load that the device log needs.
// test/c/reserve.cpp puts its own versions in place of this file, to run reserve.cuh on the host.
#ifndef GPULOG_INTRINSICS_CUH
#define GPULOG_INTRINSICS_CUH

#include "types.hpp"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "gpulog needs sm_70 or later: compile with -arch=sm_70 or newer"
#endif

#define GPULOG_INLINE __device__ __forceinline__

namespace gpulog {
namespace detail {

// The device's global timer, in nanoseconds.
GPULOG_INLINE u64 now() {
  u64 time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// The number of the running launch in its context. Every replay of a graph repeats it.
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

GPULOG_INLINE unsigned sm_id() {
  unsigned sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  return sm;
}

// Loads a word that other SMs or the host change, and so bypasses this SM's cache.
GPULOG_INLINE u64 load(const u64 *word) { return *(const volatile u64 *)word; }

// Loads the low 32 bits of such a word.
GPULOG_INLINE unsigned load_low(const u64 *word) { return *(const volatile unsigned *)word; }

// Tells the compiler that a pointer is into global memory, which saves a test at each access.
template <class T>
GPULOG_INLINE T *as_global(T *pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

}  // namespace detail
}  // namespace gpulog
#endif
