// A small profiler. Alone it shows CUPTI's rules, and beside the injected library it is a guest.
#ifndef FAKE_PROFILER_H
#define FAKE_PROFILER_H

#include "../../api/cupti.h"
#include "../program.h"

#define KERNELS_KIND CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL
#define FORCED CUPTI_ACTIVITY_FLAG_FLUSH_FORCED

enum { EXTERNAL_ID = 77 };

// What has come in the profiler's buffers.
struct seen {
  int kernels, timed_kernels;  // outside graphs
  int linked_kernels;          // those of them whose launch had EXTERNAL_ID
  int nodes, graphs;
  int other_records;    // of any other kind
  int foreign_ids;      // external ids that are not EXTERNAL_ID
  int mixed_buffers;    // with the kernels of several streams
  size_t dropped;       // as read after each buffer
  uint64_t start, end;  // of the last kernel or node
};

// Set these before the profiler starts.
extern size_t buffer_bytes;         // 0 refuses every buffer
extern void (*after_buffer)(void);  // runs inside CUPTI's callback

void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records);
void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t valid);

void start_profiling(unsigned kind);
// Turns a kind off, forces a flush, and returns what take_seen does.
struct seen stop_profiling(unsigned kind);
// Returns what has come since the last call.
struct seen take_seen(void);

// A clock that is far from the wall clock, and runs three times as fast.
enum { TICKS_PER_NANOSECOND = 3 };
uint64_t fast_clock(void);

// Counts the entries to the driver's calls of cuLaunchKernel in the int at `count`.
void count_launches(void *count, unsigned domain, uint32_t id, const void *info);
CUptiResult enable_launch_callback(CUpti_SubscriberHandle subscriber);

#endif
