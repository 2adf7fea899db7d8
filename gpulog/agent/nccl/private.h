// What the files of this folder share.
#ifndef GPULOG_NCCL_PRIVATE_H
#define GPULOG_NCCL_PRIVATE_H

#include "nccl/api.h"
#include "nccl/nccl.h"

// ---- Being found by NCCL (offer.c, choose.c, plugin.c)

// What NCCL loads unless NCCL_PROFILER_PLUGIN names something else.
#define DEFAULT_PLUGIN "libnccl-profiler.so"
#define OWN_NAME "libgpulog.so"

enum gl_nccl_setting { GL_NCCL_ON, GL_NCCL_OFF, GL_NCCL_WITH_CHANNELS };
enum gl_nccl_setting gl_nccl_setting(void);
// Finds NCCL, if it is loaded as a library of its own.
bool gl_nccl_find(struct gl_object *nccl);
// Returns the plugin for a version of the interface, or null. It is exported for other copies of the library.
EXPORT const void *gpulog_nccl_plugin(int version);

// ---- Handles
//
// NCCL may give a handle back after its communicator has ended, twice, or late. So a handle is no pointer, but a kind,
// the index of a communicator, and a number that is never used again at that index.

enum handle_kind {
  NO_HANDLE,
  COMMUNICATOR,   // the number is its generation
  EAGER_CALL,     // the call's sequence number, or 0 if it was not counted
  CAPTURED_CALL,  // none
  GROUP,          // the number of the launch that channels time, or 0
  SAMPLED_GROUP,  // none
  TASK,           // as for its group
  CHANNEL,        // as for its task
  KERNEL_LAUNCH,  // the index of its sample
};

enum { KIND_BITS = 4, INDEX_BITS = 10, MAX_COMMUNICATORS = 1 << INDEX_BITS };

static inline void *handle_of(enum handle_kind kind, unsigned index, u64 number) {
  return (void *)(uintptr_t)(kind | index << KIND_BITS | number << (KIND_BITS + INDEX_BITS));
}

static inline enum handle_kind kind_in(const void *handle) { return (uintptr_t)handle % (1 << KIND_BITS); }
static inline unsigned index_in(const void *handle) { return ((uintptr_t)handle >> KIND_BITS) % MAX_COMMUNICATORS; }
static inline u64 number_in(const void *handle) { return (uintptr_t)handle >> (KIND_BITS + INDEX_BITS); }

// ---- Calls (calls.c)

enum { OPERATIONS = GL_SCATTER + 1, OPERATIONS_IN_A_LAUNCH = 4 };

// Calls of one operation.
struct calls {
  u64 sequence;  // of the last
  u64 bytes;
  uint32_t count;
  uint8_t operation;
};

// What one kernel does. NCCL puts all the calls of a group in one.
struct contents {
  struct calls of[OPERATIONS_IN_A_LAUNCH];  // those that are in use come first
};

// Describes a call from NCCL's names for its function and its type of data. It has no sequence number yet.
struct calls gl_nccl_call(const char *function, const char *datatype, size_t elements, uint32_t ranks);
void gl_nccl_add_to_contents(struct contents *contents, struct calls call);
// Counts the times of a launch's calls as lost.
void gl_nccl_lose_times(const struct contents *contents);

// ---- Communicators (communicators.c)

// Records that have yet to be written.
struct unwritten {
  struct gl_collective made[OPERATIONS];
  struct gl_collective timed[OPERATIONS];
  bool any;
  int64_t paid_until;  // on the monotonic clock; each write moves it on
};

// Launches whose channels have yet to report. They are numbered from 1.
struct launches {
  struct launch *ring;
  u64 oldest;
  u64 next;
  u64 last_stopped;         // the latest launch of which a channel has stopped
  u64 last_stopped_before;  // what that was at the last check
  u64 end;                  // of the last launch that was written, on the GPU's clock
  bool trusted;             // channels report, and their times can be believed
};

// Its memory is never freed, but serves a later communicator. The lock guards all that follows it.
struct communicator {
  unsigned index;
  struct gl_lock lock;
  u64 generation;
  bool live;
  u64 hash;
  uint32_t rank;
  uint32_t ranks;
  uint32_t nodes;
  bool has_launched;
  u64 sequences[OPERATIONS];
  int64_t calls_without_tasks;  // eager collectives that NCCL has not reported as launched
  u64 eager_launches;
  struct sample *sample;  // between its launch and the end of its group
  struct unwritten unwritten;
  struct launches launches;
};

// Declares the live communicator that a handle belongs to, or null, and holds its lock until the end of the scope.
#define HOLD_COMMUNICATOR(name, handle) \
  __attribute__((cleanup(gl_nccl_release))) struct communicator *name = gl_nccl_hold(handle)
struct communicator *gl_nccl_hold(const void *handle);
void gl_nccl_release(struct communicator **held);

// Returns a new communicator's handle, or null if it cannot be recorded.
void *gl_nccl_open(bool wants_channels, u64 hash, int nodes, int ranks, int rank);
void gl_nccl_close(void *handle);
// Reports whether NCCL has been asked for the events of channels.
bool gl_nccl_has_channels(void);

// ---- Writing records (report.c). Call these with the communicator's lock.

// Reports whether the calls were counted, which they are not in a pause.
bool gl_nccl_report_calls(struct communicator *communicator, struct calls calls);
void gl_nccl_report_time(struct communicator *communicator, const struct contents *contents, int64_t start,
                         int64_t end);
// Writes what has been held back, and reports whether there was any.
bool gl_nccl_flush(struct communicator *communicator);

// These need no lock. From now on, records do not claim that every collective is timed.
void gl_nccl_note_untimed(void);
// Tells writers how soon the worker will flush, and returns that time.
int64_t gl_nccl_schedule_flush(bool busy);
// From now on, nothing is held back.
void gl_nccl_stop_holding_back(void);

// ---- Times from NCCL's channels (channels.c). Call these with the communicator's lock.

// Starts a communicator's launches, with or without the events of channels.
void gl_channels_open(struct communicator *communicator, bool report);
// Returns the number of a new launch, or 0 if channels will not time it.
u64 gl_channels_begin_launch(struct communicator *communicator);
void gl_channels_add_task(struct communicator *communicator, u64 number, struct calls call, unsigned channels);
void gl_channels_end_tasks(struct communicator *communicator, u64 number);
void gl_channels_note_start(struct communicator *communicator, u64 number, u64 time);
void gl_channels_note_stop(struct communicator *communicator, u64 number, u64 time);
// Takes no more times from channels.
void gl_channels_distrust(struct communicator *communicator);
// Stops waiting for the channels of launches that had ended by the last call of this.
void gl_channels_check(struct communicator *communicator);
// Writes the launches that have ended, and forgets the rest.
void gl_channels_close(struct communicator *communicator);

// ---- Times from CUDA events (samples.c)

// These go around the launch of a kernel, under no lock. The first returns null if the launch is not timed.
void *gl_samples_before_launch(void *context, void *stream);
void gl_samples_after_launch(void *handle);
// With the communicator's lock: returns the contents of the launch that this thread has just timed, or null.
struct contents *gl_samples_contents(struct communicator *communicator);
// With the lock: hands that launch to the worker.
void gl_samples_submit(struct communicator *communicator);
// With the lock: gives up a launch whose tasks were not reported.
void gl_samples_abandon(struct communicator *communicator);
// Writes the samples that have ended, under no lock.
void gl_samples_collect(void);

#endif
