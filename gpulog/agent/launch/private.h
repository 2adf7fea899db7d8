// What the files of this folder share.
#ifndef GPULOG_LAUNCH_PRIVATE_H
#define GPULOG_LAUNCH_PRIVATE_H

#include "launch/launch.h"
#include "launch/rhythm.h"

// ---- strata.c

// Threads share it with no lock.
struct gl_stratum {
  struct gl_counter *counter;
  int32_t uncovered;  // launches that no sample stands for yet
  int32_t gap;        // the launch that brings them to this many is timed

  uint32_t micros;      // what a launch adds to a stream's unmarked time
  uint32_t usual_time;  // of its recent launches, in either mode
  bool always_notable;
  bool has_time;
  struct gl_cadence rhythm;

  // From its samples so far.
  uint32_t samples;
  uint32_t stalls;  // samples since one last got through its gate in time
  int64_t mean;
  int64_t extra_cost;  // of a sample: the shortest call of a graph, or the time of a stand-in

  u64 resources;  // of a kernel, as function.c packs them
};

// ---- schedule.c

// Returns how many launches a sample should stand for on average. `young` is the number of launches
// so far if the stratum may be timed more often while it has had few, and otherwise 0.
uint32_t gl_sampling_period(int64_t mean, int64_t extra_cost, u64 young);
// Adds to the allowance for timing young strata.
void gl_schedule_tick(void);
// Passes the weight of a sample that came to nothing on to the next.
void gl_schedule_give_back(struct gl_stratum *stratum, uint32_t weight);
void gl_schedule_note_stand_in(struct gl_stratum *stratum, int64_t duration);
void gl_schedule_learn(struct gl_stratum *stratum, int64_t duration, int64_t call);

// ---- function.c

// Adds a kernel's registers and static shared memory to its work, and reports whether its parameters are wide.
bool gl_function_describe(struct gl_stratum *stratum, void *function, struct gl_work *work);
// Changes whenever handles of functions may have been used again.
uint32_t gl_functions_epoch(void);

// ---- gate.c

// The watchdog opens a gate that has been closed for one to two of these.
#define WATCH_PERIOD (4 * MILLISECOND)

// A word in mapped memory. A stream that is told to wait for a ticket stands still until the word has reached it.
struct gl_gate {
  uint32_t *word;
  void *word_on_device;
  uint32_t last_ticket;
  uint32_t ticket_at_last_watch;
  int64_t opened_at;  // by whoever last moved the word, on the monotonic clock
  struct gl_gate *next;
};

// Threads that share a gate can open it early for one another, so a context has several.
enum { GATES = 16 };

// Makes them usable in the current context. Returns a CUDA error.
int gl_gates_prepare(struct gl_gate gates[GATES]);
struct gl_gate *gl_gate_of_thread(struct gl_gate gates[GATES]);
// Holds back what is put in the stream from now on. Returns a CUDA error.
int gl_gate_close(struct gl_gate *gate, void *stream, uint32_t *ticket);
// Returns false if the gate had been opened already, by the watchdog or for a later ticket.
bool gl_gate_open(struct gl_gate *gate, uint32_t ticket);
// Opens all gates for good.
void gl_gates_finish(void);

// ---- calibration.c

// What lies between two events.
enum bracket {
  AROUND_NOTHING,
  AROUND_NARROW_KERNEL,  // one whose parameters take at most NARROW_BYTES
  AROUND_WIDE_KERNEL,
  BRACKETS,
};

enum { NARROW_BYTES = 256 };

// Loads the empty kernels into the current context. Each stays null if it cannot be had.
void gl_calibration_load(void *empty_kernels[BRACKETS]);
bool gl_calibration_launch(void *empty_kernel, void *stream);
// These return how many readings of a bracket to take before the sample at hand, and after it.
int gl_calibration_due_before(uint8_t device, enum bracket bracket);
int gl_calibration_due_after(uint8_t device, enum bracket bracket);
// A queued reading or launch waited behind other work.
void gl_calibration_add(uint8_t device, enum bracket bracket, bool queued, int64_t reading);
// Returns what the events add to a launch, or -1 if that is not known yet.
int64_t gl_calibration_overhead(uint8_t device, enum bracket bracket, bool queued);

// ---- scratch.c

enum { SCRATCH_BYTES = 2 << 20 };

// Both are null if either could not be had.
struct gl_scratch {
  void *on_device;
  void *pinned;
};

// Allocates in the current context.
void gl_scratch_allocate(struct gl_scratch *scratch);
bool gl_is_inline_copy(const struct gl_launch *launch);
// Puts a copy in a launch's stream that goes the same way, and reports whether that worked. It never waits.
// The bytes are at most the launch's and the scratch's, or half of the scratch's within the device.
bool gl_scratch_copy(const struct gl_scratch *scratch, const struct gl_launch *like, size_t bytes);

// ---- primer.c

struct gl_timer;

// Call it just before a sample. `after_copy` says whether the stream's last launch may have been a copy.
void gl_primer_launch(const struct gl_timer *timer, const struct gl_launch *launch, bool after_copy);

// ---- waiting_copies.c

// How a launch is timed.
enum method { BY_ITSELF, BY_STAND_IN, NOT_AT_ALL };

// When the host works on a copy's pageable memory.
enum staging {
  UNSTAGED,        // at no time that its events can tell
  STAGED_AT_ONCE,  // from the start of its call, while the stream may still have other work
  STAGED_IN_TURN,  // once the stream has come to it
};

enum method gl_method_for(const struct gl_launch *launch);
enum staging gl_staging_of(const struct gl_launch *launch);
// Returns how much of a copy's reading is the host's work, of the kind that CUPTI's time leaves out.
int64_t gl_staging_time(enum staging staging, u64 bytes, int64_t call, int64_t reading);

// ---- repeats.c

void gl_repeats_forget(void);

// ---- followers.c

// A track, and whose it is.
struct gl_follower {
  struct gl_track *track;
  struct gl_timer *timer;
  struct gl_stream *stream;   // null once that has been destroyed
  u64 finished_at_last_tick;  // for the thread that asks about streams
};

// Returns them in the order of their tracks.
struct gl_follower *gl_followers(unsigned *count);
// Gives the stream one if it has none. Returns null if there is no room.
struct gl_follower *gl_follower_of(struct gl_stream *stream);
// Returns the number of the last launch that is known to have finished.
u64 gl_follower_finished(const struct gl_follower *follower);
// Reports whether some launch is not known to have finished.
bool gl_follower_has_work(const struct gl_follower *follower);
// Takes its launches for finished, since nothing will tell when they are.
void gl_follower_forget(const struct gl_follower *follower);
// Raises one of a track's numbers, unless it is higher already.
void gl_track_raise(uint64_t *number, u64 to);
void gl_followers_await_query(struct gl_timer *timer);
void gl_progress_stream_ending(struct gl_stream *stream);
void gl_followers_end(struct gl_timer *timer);

// ---- progress.c, markers.c, queries.c, faults.c

// A stream gets a marker once its launches since the last add up to so many microseconds.
enum { MARKER_MICROS = 4096 };

static inline bool gl_is_notable(const struct gl_stratum *stratum) { return LOAD(stratum->micros) >= MARKER_MICROS; }
// Fills in a new stratum from its first launch.
void gl_progress_describe(struct gl_stratum *stratum, const struct gl_launch *launch);
void gl_progress_learn(struct gl_stratum *stratum, int64_t duration);

// A context's view of the page of markers.
struct gl_markers {
  uint32_t *on_host;
  uint32_t *on_device;  // null unless markers can be used
  bool tried;
};

void gl_markers_prepare(struct gl_timer *timer);
// Reports whether the end of the stream's last launch is known, or will be.
bool gl_mark_last_launch(struct gl_stream *stream);

void gl_queries_start(void);
void gl_queries_wake(void);
void gl_queries_finish(void);
// Asks about all streams that may have work, or about those of one timer.
void gl_query_streams(const struct gl_timer *only);
// Reports whether a device has yet to come to a marker, so that it surely has work.
bool gl_device_is_behind(uint8_t device);
// Asks the driver whether it has none. A stream that cannot be asked about is idle once it has passed its markers.
bool gl_device_seems_idle(uint8_t device);
void gl_fault_in_timer(struct gl_timer *timer, int error);

// ---- idle.c, pauses.c

// The host counts as elsewhere once it has made no launch for so long.
#define SHORTEST_PAUSE (200 * MICROSECOND)
#define LONG_PAUSE SECOND

// The host's last call, of those that concern a device.
enum feed_phase {
  HAS_LAUNCHED,
  IN_LAUNCH,  // which may take long, as a graph's does
  IN_WAIT,
  HAS_DRAINED,  // it waited, and the device has no work left
  HAS_WAITED,   // it waited, and the device may have more
};

// How the host feeds one device. Threads write it with no lock. Its times are on the monotonic clock.
struct gl_feed {
  _Alignas(64) int64_t last_call;  // when a launch or a wait last returned
  int64_t last_launch;
  struct gl_stream *stream;  // of that
  pthread_t thread;          // likewise
  pthread_t thread_before;
  uint32_t launch_stack;
  uint32_t wait_stack;  // of the last wait that returned
  uint32_t waiting_at;  // the stack of the one that is under way
  enum feed_phase phase;
  bool watched;   // it has had a launch while timers ran
  bool is_plain;  // the next launch needs nothing but to be noted
};

// Returns them by device.
struct gl_feed *gl_feeds(unsigned *count);
void gl_idle_add(struct gl_idle more);
// Writes the idle time so far, and the time that has elapsed. Once timers have stopped, a launch starts the watch anew.
void gl_idle_write(bool timers_run);
// Returns the time until the next look.
int64_t gl_pauses_look(bool timers_run);
void gl_pauses_finish(void);

// ---- stream.c

// A stream's traffic is one word, so that a launch needs one atomic operation. These are its fields.
#define UNDER_WAY 1ULL  // counts the launches whose calls have not returned
#define UNDER_WAY_MASK 0xffffffULL
#define RESERVED (1ULL << 24)  // by a sample
#define BEGUN (1ULL << 32)     // counts the launches that have begun

struct gl_stream {
  _Alignas(64) u64 traffic;  // on a cache line of its own
  int64_t impatient_until;   // until then, a sample does not wait for other launches
  struct gl_timer *timer;
  void *handle;
  struct gl_follower *follower;  // or null
  uint32_t unmarked_micros;
  uint32_t last_copy;  // the launches that had begun, up to the last copy
  uint16_t id;         // or 0 for a timer's unguarded one
  uint8_t device;
  bool guarded;  // its traffic is kept, since it is one stream that threads may share
};

// A thread's own default stream cannot be named by another.
static inline bool gl_can_query(const struct gl_stream *stream) {
  return (uintptr_t)stream->handle != CUDA_PER_THREAD_STREAM;
}

// A call that waits for its stream has queued its work long before it returns, so it is never under way.
static inline bool gl_stream_try_to_enter(struct gl_stream *stream, u64 in_the_way, bool waits) {
  if (!stream->guarded) return true;
  u64 traffic = LOAD(stream->traffic);
  return !(traffic & in_the_way) && REPLACE(stream->traffic, traffic, traffic + BEGUN + (waits ? 0 : UNDER_WAY));
}

// These go around a launch that is timed. The first reports whether other launches are out of its way, and the
// second whether they stayed so. A call that waits for its stream keeps none of them waiting.
bool gl_stream_reserve(struct gl_stream *stream, bool waits, uint32_t *mark);
bool gl_stream_release(struct gl_stream *stream, bool waits, uint32_t mark);
// Call it for each launch that has begun. It reports whether the one before may have been a copy.
bool gl_stream_note_kind(struct gl_stream *stream, const struct gl_launch *launch);

// ---- timer.c

// A pair of events, and what they time.
struct gl_timing {
  struct gl_link link;
  struct gl_timer *timer;
  void *start_event;
  void *stop_event;

  struct gl_stratum *stratum;  // null for a reading of the calibration
  struct gl_sample sample;
  enum bracket bracket;
  void *stream;
  bool in_own_context;  // the launching thread's current one
  bool waits;
  bool stands_in;  // it is of a stand-in, which is in the stream before the launch is made
  enum staging staging;
  struct gl_gate *gate;  // or null
  uint32_t ticket;
  struct gl_stream *reserved;
  uint32_t mark;  // the launches that had begun in that stream when it was reserved

  // On the monotonic clock.
  int64_t earliest_start;
  int64_t call;   // how long the driver's call took
  int64_t slack;  // how much of the reading may be time that the stream spent waiting for the host
};

// It outlives its context, and serves the next one that has the same handle and device.
struct gl_timer {
  struct gl_timer *next;
  struct gl_context context;
  uint8_t device;
  enum { UNPREPARED, PREPARING, READY, UNUSABLE, ENDED } phase;
  struct gl_gate gates[GATES];
  void *empty_kernels[BRACKETS];  // each may be null
  struct gl_scratch scratch;
  struct gl_markers markers;
  struct gl_turn querying;  // to ask the driver about one of its streams
  bool faulted;

  struct gl_map streams;       // by handle, under the lock of stream.c
  struct gl_stream unguarded;  // stands for the streams that there was no room for

  struct gl_spares spares;
  int timings;  // spare or not
  struct gl_queue in_flight;

  struct gl_turn collecting;   // guards the rest
  struct gl_timing *previous;  // the last that was read
  int64_t previous_start;
  int64_t waiting_since;  // when samples were first seen in flight with none ending, or 0
  bool failed;            // the context, as after a fault
};

struct gl_timer *gl_timers(void);
struct gl_timer *gl_timer_of_context(void *context);
// Says that the gate cannot be used, and has the process go exact.
void gl_timer_give_up(struct gl_timer *timer, int error);
// Makes the timer ready, in its context, if nobody has tried to. Reports whether it is.
bool gl_timer_prepare(struct gl_timer *timer);
// Returns a timing with only its timer and its events set, or null if too many are in flight.
struct gl_timing *gl_timing_take(struct gl_timer *timer);
void gl_timing_release(struct gl_timing *timing);
// Frees the spare timings, whose events end with the context, and offers the timer to a later one.
void gl_timer_end(struct gl_timer *timer);

#endif
