// What the macros call, in kernels and in host code alike.
#ifndef GPULOG_EMIT_HPP
#define GPULOG_EMIT_HPP

#include "site.hpp"

#ifdef __CUDACC__
#include "device.cuh"
#define GPULOG_BOTH __host__ __device__ __forceinline__
#else
#define GPULOG_BOTH inline
#endif

#ifndef __CUDA_ARCH__
#include <time.h>

#include "host.h"
#endif

namespace gpulog {
namespace detail {

GPULOG_BOTH bool on([[maybe_unused]] gpulog_t log, int level) {
#ifdef __CUDA_ARCH__
  return __builtin_expect(enabled(log, level), 0);
#else
  return gpulog_host_enabled(level);
#endif
}

template <class Site, class... Args>
GPULOG_BOTH void emit([[maybe_unused]] gpulog_t log, const Args &...args) {
  static constexpr auto site = entry<Site, Args...>();
  constexpr auto l = layout<Args...>();
#ifdef __CUDA_ARCH__
  u64 record[l.words + 1] = {};
#else
  u64 record[l.has_list ? unsigned(GPULOG_RECORD_WORDS) : l.words + 1] = {};
#endif
  [[maybe_unused]] unsigned i = 0;
  (put((unsigned char *)record + l.offsets[i++], args), ...);
  Tail tail{};
  (find_tail(tail, args), ...);
#ifdef __CUDA_ARCH__
  constexpr u64 id = site.words[2];
  constexpr bool urgent = Site::source().level == GPULOG_LEVEL_ERROR;
  write<l.words, l.has_list>(log, id, site.words, site.size, urgent, record, tail);
#else
  u64 words = l.words + (tail.bytes + 7) / 8;
  if (l.has_list && tail.bytes && words <= GPULOG_RECORD_WORDS) memcpy(record + l.words, tail.data, tail.bytes);
  gpulog_host_write(site.words + 2, site.size - 2, record, words);
#endif
}

// Returns how many calls came before this one at a site, or at least `enough`.
template <class Site>
GPULOG_BOTH u64 calls([[maybe_unused]] gpulog_t log, [[maybe_unused]] u64 enough) {
#ifdef __CUDA_ARCH__
  constexpr Source s = Site::source();
  constexpr u64 key = hash(s.format, hash(s.file, s.line));
  return number(log, key, enough);
#else
  static u64 count;
  return __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
#endif
}

template <class Site>
GPULOG_BOTH bool every(gpulog_t log, u64 n) {
  return n && calls<Site>(log, ~0ULL) % n == 0;
}

template <class Site>
GPULOG_BOTH bool first(gpulog_t log, u64 n) {
  return calls<Site>(log, n) < n;
}

template <class Site>
class Timer {
 public:
  GPULOG_BOTH explicit Timer(gpulog_t log) : log_(log), start_(on(log, GPULOG_LEVEL_INFO) ? clock() : 0) {}
  Timer(const Timer &) = delete;
  GPULOG_BOTH ~Timer() {
    if (!start_) return;
    const u64 elapsed = clock() - start_;
#ifdef __CUDA_ARCH__
    if (Lanes(log_, start_).rank) return;  // lanes that began and ended together are one reading
#endif
    emit<Site>(log_, elapsed);
  }

 private:
  GPULOG_BOTH static u64 clock() {
#ifdef __CUDA_ARCH__
    asm volatile("" ::: "memory");  // keeps the section's loads and stores inside it
    return now();
#else
    timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000ULL + t.tv_nsec;
#endif
  }
  gpulog_t log_;
  u64 start_;
};

}  // namespace detail
}  // namespace gpulog
#endif
