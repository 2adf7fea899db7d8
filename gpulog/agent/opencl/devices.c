// OpenCL's devices, and the times of their events.
#include "opencl/private.h"

enum { MAX_DEVICES = 64 };

struct opencl_device {
  void *handle;
  uint8_t index;
  struct device_clock clock;
};

static struct {
  struct gl_lock lock;  // guards adding a device, and the clocks
  struct opencl_device devices[MAX_DEVICES];
  size_t count;
} state GL_STATE;

uint8_t gl_opencl_device_index(const struct opencl_device *device) { return device->index; }

static struct opencl_device *find(const void *handle) {
  for (size_t i = 0; i < LOAD(state.count); i++) {
    if (state.devices[i].handle == handle) return &state.devices[i];
  }
  return NULL;
}

// `uuid` is null for a device that has none.
static struct opencl_device *add(void *handle, const uint8_t *uuid, const char *name) {
  GL_HOLD(held, state.lock, PART);
  struct opencl_device *device = find(handle);  // another thread may have added it meanwhile
  if (device || !held || state.count == MAX_DEVICES) return device;
  const int index = gl_device_new_index();
  if (index < 0) return NULL;

  char uuid_text[GL_UUID_TEXT];
  if (uuid) {
    gl_uuid_text("GPU", uuid, uuid_text);
  } else {
    snprintf(uuid_text, sizeof uuid_text, "opencl-%zu", state.count);
  }
  static struct gl_text text;  // too large for a small stack; the lock guards it
  gl_device_entry(&text, index, uuid_text, name);
  gl_write_entry(GL_DEVICE, &text);

  device = &state.devices[state.count];
  *device = (struct opencl_device){.handle = handle, .index = (uint8_t)index};
  ADD(state.count, 1);
  return device;
}

static struct opencl_device *describe(void *handle) {
  char name[256] = "";
  uint8_t uuid[16];
  ask(handle, FN_DEVICE_INFO, ASK_DEVICE_NAME, sizeof name - 1, name);
  const bool has_uuid = !ask(handle, FN_DEVICE_INFO, ASK_DEVICE_UUID, sizeof uuid, uuid);
  struct opencl_device *device = add(handle, has_uuid ? uuid : NULL, name);
  if (device) gl_finish_at_exit();
  return device;
}

struct opencl_device *gl_opencl_device_of(void *queue) {
  void *handle = NULL;
  if (ask(queue, FN_QUEUE_INFO, ASK_QUEUE_DEVICE, sizeof handle, (void *)&handle)) return NULL;
  struct opencl_device *device = find(handle);
  return device ? device : describe(handle);
}

static bool read_time(void *event, enum opencl_question question, int64_t *time) {
  return !ask(event, FN_PROFILING_INFO, question, sizeof *time, time);
}

// A driver that keeps no times may give zeros.
static bool read_device_times(void *first, void *last, struct command_times *times) {
  const bool answered = read_time(first, ASK_QUEUED, &times->queued) &&
                        read_time(first, ASK_SUBMITTED, &times->submitted) &&
                        read_time(first, ASK_START, &times->start) && read_time(last, ASK_END, &times->end);
  return answered && times->end && times->end >= times->start;
}

bool gl_opencl_read_times(struct opencl_device *device, void *first, void *last, struct enqueue_window enqueued,
                          struct command_times *times) {
  if (!read_device_times(first, last, times)) return false;
  struct offset_bounds bounds = {.quality = NO_LEAST, .most = gl_wall_clock() - times->end};
  if (enqueued.not_before) {
    bounds.quality = enqueued.held_up ? LOOSE_LEAST : CLOSE_LEAST;
    bounds.least = enqueued.not_before - times->queued;
  }
  GL_HOLD(held, state.lock, PART);
  if (!held) return false;
  device->clock = gl_opencl_clock_update(device->clock, bounds, gl_monotonic_clock());

  const int64_t offset = device->clock.offset;
  times->queued += offset;
  times->submitted += offset;
  times->start += offset;
  times->end += offset;
  if (times->queued > enqueued.not_after) times->queued = enqueued.not_after;
  return true;
}
