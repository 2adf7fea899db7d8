// What every kind of capture shares, with no vendor in it: the worker thread, the exit, whether
// timers run, regions and devices. It reaches the layers above only through struct gl_part.
#ifndef GPULOG_CORE_H
#define GPULOG_CORE_H

#include "log/log.h"

// ---- Parts and the worker (worker.c)

// A row of the table in parts.c. Any function may be null. None is called under a lock.
struct gl_part {
  // Runs on the worker, and returns the longest time until it must run again.
  int64_t (*tick)(void);
  // Runs on the worker at exit, and writes what is left.
  void (*finish)(void);
  // These run on the thread that made the change.
  void (*timers_changed)(void);
  void (*level_changed)(void);
};

#define GL_IDLE_TICK (100 * MILLISECOND)

void gl_core_load(const struct gl_part *parts, size_t count);

// Opens the log and starts the worker, if need be. Reports whether there is a log.
bool gl_start(enum gl_folder_use use);
// For what needs the worker even when there is no log. Reports whether it runs.
bool gl_worker_start(void);
void gl_worker_wake(void);
bool gl_on_worker(void);
// Tells an exit that waits for the worker that this thread, if it is the worker, is not stuck.
void gl_worker_progress(void);
// Exit handlers run last in, first out. A part calls this once the runtime that it needs is up,
// so that the library finishes before that runtime is torn down. From then on, any other end counts as unclean.
void gl_finish_at_exit(void);

// ---- Whether timers run (capture.c)

// Reports whether GPULOG_TIMERS forbids attaching to any API.
bool gl_timers_off(void);
bool gl_timers_paused(void);
// Reports whether CUDA's timers should time only a sample of the launches.
bool gl_timers_light(void);
// Makes them exact for good, for a process that needs a record of each launch.
void gl_timers_require_exact(void);
// Says how attaching to an API went: GL_CAPTURING, GL_UNAVAILABLE or GL_YIELDED.
void gl_capture_report(uint32_t outcome);

// ---- The host's side of a stall or a crash (vitals.c)

// Says that the process's launches are followed, and has its work on the host and its exit noted from now on.
void gl_vitals_start(void);

// ---- The level of logging (level.c)

// Returns the lowest level that is logged.
unsigned gl_level(void);

// ---- Regions (region.c, traceparent.c)

// A parsed traceparent.
struct gl_caller {
  uint8_t trace[16];
  uint8_t span[8];
  u64 id_bits;  // for the top of a region's id; 0 if there is no caller
};

bool gl_parse_traceparent(const char *text, struct gl_caller *caller);

// Gives a region its id, its parent and its thread. `caller` may be null.
void gl_region_identify(struct gl_region *region, const struct gl_caller *caller);
// Identifies a region that has its name, and makes it this thread's current one. Unless it has a device time of its
// own, it gets that of the work that is launched inside it.
void gl_region_begin(struct gl_region *region, const struct gl_caller *caller, bool has_device_time);
// Sets a region's times. Returns false if it did not begin on this thread.
bool gl_region_end(struct gl_region *region);
// Writes a region that has ended, in the shortest record that holds it.
void gl_region_write(const struct gl_region *region);
// Returns the `region` of work that this thread launches now: the id of its innermost region and the names of all, or
// 0. It may add to the dictionary, so call it under no lock.
u64 gl_region_current(void);

// Finding a thread's variable costs a call in a shared library. This keeps the compiler from making it again and again.
#define GL_THREAD_ADDRESS(variable)               \
  ({                                              \
    __typeof__(variable) *address_ = &(variable); \
    __asm__("" : "+r"(address_));                 \
    address_;                                     \
  })

// Changes in the child of a fork, where the parent's regions and ids of names no longer hold.
unsigned gl_generation(void);

// ---- Devices (devices.c)

// Records name a device by an index. A CUDA device has its ordinal, and any other gets one from
// gl_device_new_index.
enum { GL_ORDINALS = 128, GL_DEVICE_INDEXES = 256, GL_UUID_TEXT = 48 };

// Returns -1 when none is left.
int gl_device_new_index(void);
// Starts a device's entry. The caller adds its facts, and writes it as GL_DEVICE.
void gl_device_entry(struct gl_text *text, int index, const char *uuid, const char *name);
// Writes a UUID as NVML does.
void gl_uuid_text(const char *prefix, const uint8_t uuid[16], char text[GL_UUID_TEXT]);

#endif
