// Counting launches, following their progress, and light timers: a sample of launches, each timed by a pair of events
// behind a gate. A tracer calls this folder on the launching thread, before and after the driver's own work.
#ifndef GPULOG_LAUNCH_H
#define GPULOG_LAUNCH_H

#include "cuda/cuda.h"
#include "stack/stack.h"

// A kernel, a copy or a graph that is about to be put in a stream.
struct gl_launch {
  struct gl_work work;  // all that the call tells, with no times
  void *stream;         // never 0 for a thread's own default stream
  void *context;        // the thread's current one, or null
  uint32_t context_id;  // which, unlike the handle, is never used again
  void *function;       // of a kernel: a CUfunction or a CUkernel
  const char *name;     // likewise
  bool waits;           // the call returns only once the stream has reached it

  // The rest is of a copy.
  bool synchronous;  // its call takes no stream
  u64 rows;          // its separate runs of bytes, or 0 for a plain copy
};

// The driver puts up to so many bytes of pageable memory for the device among a stream's commands, and need not wait.
enum { GL_INLINE_BYTES = 64 << 10 };

// Recognises the kernels of light timers, which are none of the workload's.
bool gl_is_calibration_kernel(const char *name);

// ---- Contexts and streams (timer.c, stream.c)

// Takes a context that the program has just made or retained.
void gl_launch_context_made(void *context);

struct gl_stream;

// Tells streams apart. A thread's own default stream has the same handle in every thread.
static inline u64 gl_stream_key(const void *handle) {
  return (uintptr_t)handle == CUDA_PER_THREAD_STREAM ? pthread_self() : (uintptr_t)handle;
}

// Returns the launch's stream and sets its device, or returns null for a bad stream.
struct gl_stream *gl_stream_of(struct gl_launch *launch);
// These go around a launch that is not timed.
void gl_stream_enter(struct gl_stream *stream, const struct gl_launch *launch);
void gl_stream_leave(struct gl_stream *stream, bool waits);
// Call it before the driver destroys a stream.
void gl_streams_destroying(const void *handle);

// ---- Counting (strata.c)

// Launches that are counted and sampled together: in one stream, those of a kernel at one size or the copies in one
// direction at one size; or those of a graph.
struct gl_stratum;

// Returns null if the log has no room to count it.
struct gl_stratum *gl_stratum_of(const struct gl_launch *launch);
// Says that handles of functions may now be used again for others.
void gl_strata_forget_functions(void);
// Reports whether it counts copies of pageable memory.
bool gl_stratum_is_pageable(const struct gl_stratum *stratum);
// Counts a launch that was made under light timers.
void gl_stratum_count(struct gl_stratum *stratum, u64 bytes);

// ---- Counting under exact timers (awaited.c)

// A launch that is counted until its exact record has been written.
struct gl_awaited {
  struct gl_stratum *stratum;  // or null, if it is not
  u64 bytes;
};

void gl_await(struct gl_awaited launch);
// Undoes that, for a launch that will have no record, or one that will be written without it.
void gl_await_no_more(struct gl_awaited launch);
// Writes a frame of work, as gl_write_records does, and takes each record's launch out of those that are awaited.
void gl_write_awaited(u64 *body, const struct gl_awaited *launches, size_t count);

// ---- Choosing the sample (schedule.c)

// Returns 0 to leave this launch untimed, or else the number of launches that its time will stand for.
uint32_t gl_schedule_draw(struct gl_stratum *stratum);
// Takes a launch that failed out of those that the next sample stands for.
void gl_schedule_withdraw(struct gl_stratum *stratum);

// ---- Launches of kernels that are like earlier ones (repeats.c)

// A key is a hash of all that decides a launch's stratum and stream.
void gl_repeat_remember(u64 key, struct gl_stratum *stratum, struct gl_stream *stream);
// Does all that comes before a launch under light timers, and returns what gl_repeat_end takes after it.
// It does nothing and returns 0 unless the key is known and the launch needs nothing more.
uint32_t gl_repeat_begin(u64 key);
void gl_repeat_end(uint32_t ids, int error);

// ---- Timing a launch (sample.c)

struct gl_timing;

// Reports whether there is any way to time the launch.
bool gl_can_sample(const struct gl_stream *stream, const struct gl_launch *launch);
// Call it just before the launch. If it returns null, a later sample stands for the weight.
struct gl_timing *gl_sample_begin(struct gl_stream *stream, const struct gl_launch *launch, struct gl_stratum *stratum,
                                  uint32_t weight);
// Call it just after.
void gl_sample_end(struct gl_timing *timing, bool launched);

// ---- Work in flight (progress.c, waits.c, queries.c)

// These go before a launch, and after one that has been put in its stream.
void gl_progress_before(struct gl_stream *stream, const struct gl_stratum *stratum);
void gl_progress_after(struct gl_stream *stream, const struct gl_stratum *stratum, uint32_t stack);
// Does instead of the second, just before a launch that will wait for its own work.
void gl_progress_note(struct gl_stream *stream, const struct gl_stratum *stratum, uint32_t stack);

// Reports whether none of the stratum's launches has been timed yet.
bool gl_stratum_is_new(const struct gl_stratum *stratum);

// These go around a call that waits for a device. `finished` says whether all that it covers has.
void gl_wait_begin(void);
void gl_wait_covers_stream(struct gl_stream *stream);
void gl_wait_covers_context(const void *context);
void gl_wait_end(bool finished);

// It may be too high, which costs only time. It is a variable because every launch reads it.
extern int gl_captures_under_way;
// Raises it, and returns once no question to the driver can spoil the capture.
void gl_progress_capture_beginning(void);

// ---- Idle time (idle.c)

// Takes each launch once it is in its stream, or just before a call that will wait for its own work.
void gl_idle_note_launch(struct gl_stream *stream, struct gl_stratum *stratum, uint32_t stack);
// The first goes before any other launch that may take long, and the second after one that has failed.
void gl_idle_launch_begins(const struct gl_stream *stream, uint32_t stack);
void gl_idle_launch_failed(const struct gl_stream *stream);

// One of the first two goes before a call whose purpose is to wait for a device, and the third after it.
void gl_synchronising_stream(const struct gl_stream *stream);
void gl_synchronising_context(const void *context);
void gl_synchronised(void);

// ---- Faults (faults.c)

// Has a function called before each fault and each failed allocation is written.
void gl_faults_observe(void (*observer)(void));
// Reports whether an error is one that ends a context.
bool gl_is_fault(int error);
// These take the result of any call, and do nothing unless it is a fault.
void gl_fault_in_stream(const struct gl_stream *stream, int error);
void gl_fault_in_context(const void *context, int error);
void gl_fault_somewhere(int error);
void gl_allocation_failed(int device, u64 bytes);

// ---- The rhythm of launches (rhythm.c)

int64_t gl_rhythm_tick(void);
// Writes what the strata that are regular have gained. One thread calls it at a time.
void gl_rhythm_report(void);

// ---- Reading the times (collect.c)

int64_t gl_launch_tick(void);
void gl_launch_finish(void);
// Takes the last samples of a context, and never touches it again.
void gl_launch_context_ending(void *context);

#endif
