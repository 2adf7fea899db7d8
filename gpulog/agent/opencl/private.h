// What the files of this folder share.
#ifndef GPULOG_OPENCL_PRIVATE_H
#define GPULOG_OPENCL_PRIVATE_H

#include "opencl/api.h"
#include "opencl/opencl.h"

// ---- Calls of the driver that an object belongs to. Those that return an int give 0 on success.

static inline void *driver_function(void *object, enum opencl_function index) {
  gl_assert_unlocked();
  void **table = *(void ***)object;
  return table[index];
}

static inline int ask(void *object, enum opencl_function index, unsigned question, size_t size, void *answer) {
  int (*get_info)(void *, unsigned, size_t, void *, size_t *) = driver_function(object, index);
  return get_info(object, question, size, answer, NULL);
}

static inline void retain_event(void *event) {
  int (*retain)(void *) = driver_function(event, FN_RETAIN_EVENT);
  retain(event);
}

static inline void release_event(void *event) {
  int (*release)(void *) = driver_function(event, FN_RELEASE_EVENT);
  release(event);
}

// ---- clock.c

struct command_times {
  int64_t queued;
  int64_t submitted;
  int64_t start;
  int64_t end;
};

// What is known of a device's clock.
struct device_clock {
  int64_t offset;      // from it to the wall clock
  int64_t checked_at;  // on the monotonic clock, or 0
  bool follows_least;
};

// What one command tells of that offset.
struct offset_bounds {
  enum { NO_LEAST, LOOSE_LEAST, CLOSE_LEAST } quality;
  int64_t least;
  int64_t most;
};

// A pure function, with a table test.
struct device_clock gl_opencl_clock_update(struct device_clock clock, struct offset_bounds bounds, int64_t now);

// ---- devices.c

struct opencl_device;

// Returns null if the queue is not valid, or there are too many devices.
struct opencl_device *gl_opencl_device_of(void *queue);
uint8_t gl_opencl_device_index(const struct opencl_device *device);

// When a command was enqueued, on the wall clock. `not_before` is 0 if that is not known.
struct enqueue_window {
  int64_t not_before;
  int64_t not_after;
  bool held_up;  // the call took long, or the command was seen waiting well after it
};

// Gives the times from the start of one completed event to the end of another, on the wall clock.
bool gl_opencl_read_times(struct opencl_device *device, void *first, void *last, struct enqueue_window enqueued,
                          struct command_times *times);

// ---- commands.c

// Takes over a reference to an event, and writes `work` with its times when it completes.
void gl_opencl_watch(void *queue, void *event, struct gl_work work, struct enqueue_window enqueued);

#endif
