// The logging macros. docs/device-log.md is their manual, and docs/tracegen.md that of the probes.
// Formats and names must be string literals. Arguments are evaluated only if the site is on.
#ifndef GPULOG_MACROS_HPP
#define GPULOG_MACROS_HPP

#if __cplusplus < 201703L
#error "gpulog needs C++17: compile with -std=c++17"
#endif

#include "emit.hpp"
#ifdef __CUDACC__
#include "probe.cuh"
#endif

#define GPULOG_DEBUG(log, ...) GPULOG_LINE_(log, DEBUG, true, "", __VA_ARGS__)
#define GPULOG_INFO(log, ...) GPULOG_LINE_(log, INFO, true, "", __VA_ARGS__)
#define GPULOG_WARN(log, ...) GPULOG_LINE_(log, WARN, true, "", __VA_ARGS__)
#define GPULOG_ERROR(log, ...) GPULOG_LINE_(log, ERROR, true, "", __VA_ARGS__)

// level is DEBUG, INFO, WARN or ERROR. Calls are counted across all threads and launches.
#define GPULOG_EVERY_N(log, level, n, ...)                                                                   \
  GPULOG_EMIT_(log, GPULOG_LEVEL_##level, LINE, ::gpulog::detail::every_n<gpulog_site_>(gpulog_log_, n), "", \
               __VA_ARGS__)
#define GPULOG_FIRST_N(log, level, n, ...)                                                                   \
  GPULOG_EMIT_(log, GPULOG_LEVEL_##level, LINE, ::gpulog::detail::first_n<gpulog_site_>(gpulog_log_, n), "", \
               __VA_ARGS__)

// Logs an error if the condition is false. The kernel goes on.
#define GPULOG_ASSERT(log, condition, ...) \
  GPULOG_LINE_(log, ERROR, !(condition), "assertion failed (" #condition "): ", __VA_ARGS__)

// Numbers for metrics: a histogram, a sum and a last value.
#define GPULOG_VALUE(log, name, x) GPULOG_EMIT_(log, GPULOG_LEVEL_INFO, VALUE, true, "", name, x)
#define GPULOG_COUNTER(log, name, step) GPULOG_EMIT_(log, GPULOG_LEVEL_INFO, COUNTER, true, "", name, step)
#define GPULOG_GAUGE(log, name, x) GPULOG_EMIT_(log, GPULOG_LEVEL_INFO, GAUGE, true, "", name, x)

// Times the rest of the scope, once for each warp.
#define GPULOG_TIMER(log, name) GPULOG_TIMER_(log, name, GPULOG_JOIN_(gpulog_timer_, __LINE__))

// Stores the current context's log in a `__device__ gpulog_t`, and gives a cudaError_t.
#define GPULOG_BIND(symbol) \
  [](gpulog_t gpulog_log_) { return cudaMemcpyToSymbol(symbol, &gpulog_log_, sizeof gpulog_log_); }(gpulog_open())

// Calls a kernel's body, [=](gpulog_t probes) {...}. Blocks that are not probed run a copy that has no probes.
#define GPULOG_PROBED(log, ...) ::gpulog::detail::probed(GPULOG_ON_ ? (log) : nullptr, GPULOG_KERNEL_, __VA_ARGS__)

// Gives `probes` at the top of a kernel whose speed matters less: each probe is then a test in every block.
#define GPULOG_SAMPLE(log) ::gpulog::detail::enter_block(GPULOG_ON_ ? (log) : nullptr, GPULOG_KERNEL_)

// Each of these writes one event in a probed block. The trace generators tell them apart by their first word.
#define GPULOG_PROBE_BLOCK(probes, name) GPULOG_PROBE_(probes, probe, "block " name, 0, 0)
#define GPULOG_PROBE_FLOPS(probes, count) GPULOG_PROBE_(probes, probe, "flops", count, 0)
#define GPULOG_PROBE_BRANCH(probes, taken) GPULOG_PROBE_(probes, probe, "branch", bool(taken), 0)
#define GPULOG_PROBE_BARRIER(probes) GPULOG_PROBE_(probes, probe, "barrier", 0, 0)
#define GPULOG_PROBE_WARP_BARRIER(probes) GPULOG_PROBE_(probes, probe, "warp_barrier", 0, 0)
#define GPULOG_PROBE_LOAD(probes, pointer) GPULOG_PROBE_(probes, access, "load", pointer, sizeof *(pointer))
#define GPULOG_PROBE_STORE(probes, pointer) GPULOG_PROBE_(probes, access, "store", pointer, sizeof *(pointer))
#define GPULOG_PROBE_WATCH(probes, name, pointer, bytes) GPULOG_PROBE_(probes, access, "watch " name, pointer, bytes)
#define GPULOG_PROBE_BOUNDS(probes, name, pointer, bytes) GPULOG_PROBE_(probes, access, "bounds " name, pointer, bytes)

// The macros below, whose names end in an underscore, are not for programs to use.

// A level's name is pasted at once, because programs often define DEBUG and ERROR themselves.
#define GPULOG_LINE_(log, level, when, prefix, ...) \
  GPULOG_EMIT_(log, GPULOG_LEVEL_##level, LINE, when, prefix, __VA_ARGS__)

// Pastes two tokens after expanding them.
#define GPULOG_JOIN_(a, b) GPULOG_PASTE_(a, b)
#define GPULOG_PASTE_(a, b) a##b

// Declares a type that stands for one site. The "" before the format makes anything but a string literal an error.
#define GPULOG_SITE_(type, level, kind, prefix, format)                              \
  struct type {                                                                      \
    GPULOG_HD static constexpr ::gpulog::detail::Source source() {                   \
      return {level, ::gpulog::detail::kind, __FILE__, __LINE__, prefix, "" format}; \
    }                                                                                \
  }

#ifdef GPULOG_DISABLE
#define GPULOG_ON_ false
#define GPULOG_TIMER_(log, name, id) (void)sizeof(log)
#else
#define GPULOG_ON_ true
#define GPULOG_TIMER_(log, name, id)                                         \
  GPULOG_SITE_(GPULOG_JOIN_(id, _site), GPULOG_LEVEL_INFO, TIMER, "", name); \
  ::gpulog::detail::Timer<GPULOG_JOIN_(id, _site)> id(log)
#endif

// Writes a record if the level is on and `when` holds. `when` may use gpulog_site_ and gpulog_log_.
#define GPULOG_EMIT_(log, level, kind, when, prefix, format, ...)         \
  do {                                                                    \
    GPULOG_SITE_(gpulog_site_, level, kind, prefix, format);              \
    if constexpr (GPULOG_ON_) {                                           \
      const gpulog_t gpulog_log_ = (log);                                 \
      if (::gpulog::detail::is_on(gpulog_log_, level) && (when))          \
        ::gpulog::detail::emit<gpulog_site_>(gpulog_log_, ##__VA_ARGS__); \
    }                                                                     \
  } while (0)

// A key for the kernel in which it stands.
#define GPULOG_KERNEL_ ::gpulog::detail::Key<::gpulog::detail::hash(__FILE__, __LINE__)>::value

// `function` is probe or access, of probe.cuh.
#define GPULOG_PROBE_(probes, function, what, a, b)                 \
  do {                                                              \
    GPULOG_SITE_(gpulog_site_, GPULOG_LEVEL_INFO, PROBE, "", what); \
    if (GPULOG_ON_ && __builtin_expect((probes) != nullptr, 0))     \
      ::gpulog::detail::function<gpulog_site_>(probes, a, b);       \
  } while (0)

#endif
