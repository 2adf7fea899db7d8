// What the macros call, in kernels and in host code alike. Host code ignores the log's handle.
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

GPULOG_BOTH bool is_on([[maybe_unused]] gpulog_t log, int level) {
#ifdef __CUDA_ARCH__
  return __builtin_expect(enabled(log, level), 0);
#else
  return gpulog_host_enabled(level);
#endif
}

// Packs the arguments into a record, and writes it.
template <class Site, class... Args>
GPULOG_BOTH void emit([[maybe_unused]] gpulog_t log, const Args &...args) {
  static constexpr auto site = entry<Site, Args...>();
  constexpr auto layout = layout_of<Args...>();

  // The spare word is for a site with no arguments. The host copies a list into the record, and a kernel does not.
#ifdef __CUDA_ARCH__
  u64 record[layout.words + 1] = {};
#else
  u64 record[layout.has_list ? unsigned(GPULOG_RECORD_WORDS) : layout.words + 1] = {};
#endif

  // These two fold expressions make their call for each argument in turn.
  [[maybe_unused]] unsigned i = 0;
  (put((unsigned char *)record + layout.offsets[i++], args), ...);
  Tail tail{};
  (find_tail(tail, args), ...);

#ifdef __CUDA_ARCH__
  constexpr u64 id = site.words[ENTRY_ID];
  constexpr bool is_error = Site::source().level == GPULOG_LEVEL_ERROR;
  write<layout.words, layout.has_list>(log, id, site.words, site.size, is_error, record, tail);
#else
  const u64 words = layout.words + words_for(tail.bytes);
  const bool has_room = words <= GPULOG_RECORD_WORDS;  // if not, the library counts the record as dropped
  if (layout.has_list && tail.bytes && has_room) memcpy(record + layout.words, tail.data, tail.bytes);
  gpulog_host_write(site.words + ENTRY_ID, site.size - unsigned(ENTRY_ID), record, words);
#endif
}

// Counts a call at a site, and returns how many came before it. Counting may stop once that has reached `enough`.
template <class Site>
GPULOG_BOTH u64 earlier_calls([[maybe_unused]] gpulog_t log, [[maybe_unused]] u64 enough) {
#ifdef __CUDA_ARCH__
  constexpr Source source = Site::source();
  constexpr u64 key = hash(source.format, hash(source.file, source.line));
  return count_call(log, key, enough);
#else
  static u64 calls;
  return __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED);
#endif
}

template <class Site>
GPULOG_BOTH bool every_n(gpulog_t log, u64 n) {
  constexpr u64 never_enough = ~0ULL;
  return n && earlier_calls<Site>(log, never_enough) % n == 0;
}

template <class Site>
GPULOG_BOTH bool first_n(gpulog_t log, u64 n) {
  return earlier_calls<Site>(log, n) < n;
}

// Logs the nanoseconds from its construction to its destruction.
template <class Site>
class Timer {
 public:
  GPULOG_BOTH explicit Timer(gpulog_t log) : log_(log), start_(is_on(log, GPULOG_LEVEL_INFO) ? clock() : 0) {}
  Timer(const Timer &) = delete;

  GPULOG_BOTH ~Timer() {
    if (!start_) return;
    const u64 elapsed = clock() - start_;
#ifdef __CUDA_ARCH__
    if (Lanes(log_, start_).rank != 0) return;  // lanes that began and ended together give one reading
#endif
    emit<Site>(log_, elapsed);
  }

 private:
  GPULOG_BOTH static u64 clock() {
#ifdef __CUDA_ARCH__
    asm volatile("" ::: "memory");  // keeps the section's loads and stores inside it
    return now();
#else
    timespec reading;
    clock_gettime(CLOCK_MONOTONIC, &reading);
    return reading.tv_sec * 1000000000ULL + reading.tv_nsec;
#endif
  }

  gpulog_t log_;
  u64 start_;  // 0 if the site is off
};

}  // namespace detail
}  // namespace gpulog
#endif
