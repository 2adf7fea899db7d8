// Explicit profiles, which a driver's callback completes.
#include "opencl/private.h"

// A callback can lag behind clFinish.
#define CALLBACK_PATIENCE (200 * MILLISECOND)

struct profile {
  void *first;
  struct opencl_device *device;
  struct enqueue_window enqueued;
  struct gl_region *region;
  void (*done)(void *data, int status);
  void *data;
};

static struct { int under_way; } state GL_STATE;

static void discard(struct profile *profile, void *last) {
  release_event(profile->first);
  release_event(last);
  free(profile);
  ADD(state.under_way, -1);
}

static void write_region(struct gl_region *region, struct command_times times) {
  region->queued = times.queued;
  region->submitted = times.submitted;
  region->start = times.start;
  region->end = times.end;
  region->device_time = times.end - times.start;
  region->flags |= GL_HAS_DEVICE_TIME;
  GL_WRITE_RECORD(GL_REGION, *region);
}

static void on_completed(void *last, int status, void *data) {
  struct profile *profile = data;
  struct command_times times;
  const bool timed = status == STATUS_COMPLETE &&
                     gl_opencl_read_times(profile->device, profile->first, last, profile->enqueued, &times);
  if (timed) {
    write_region(profile->region, times);
  } else {
    gl_drop(GPULOG_TRACER, 1);
  }
  profile->done(profile->data, timed ? GPULOG_OK : GPULOG_NO_SENSOR);
  discard(profile, last);
}

int gl_opencl_profile(void *first, void *last, struct gl_region *region, void (*done)(void *, int), void *data) {
  void *queue = NULL;
  if (ask(first, FN_EVENT_INFO, ASK_EVENT_QUEUE, sizeof queue, (void *)&queue) || !queue) return GPULOG_INVALID;
  u64 properties = 0;
  ask(queue, FN_QUEUE_INFO, ASK_QUEUE_PROPERTIES, sizeof properties, &properties);
  struct opencl_device *device = gl_opencl_device_of(queue);
  if (!(properties & QUEUE_PROFILING) || !device) return GPULOG_NO_SENSOR;

  struct profile *profile = malloc(sizeof *profile);
  if (!profile) return GPULOG_NO_MEMORY;
  *profile = (struct profile){
      .first = first,
      .device = device,
      .enqueued = {.not_after = gl_wall_clock()},
      .region = region,
      .done = done,
      .data = data,
  };
  retain_event(first);
  retain_event(last);
  ADD(state.under_way, 1);

  int (*set_callback)(void *, int, __typeof__(&on_completed), void *) = driver_function(last, FN_EVENT_CALLBACK);
  if (!set_callback(last, STATUS_COMPLETE, on_completed, profile)) return GPULOG_OK;
  discard(profile, last);
  return GPULOG_INVALID;
}

void gl_opencl_finish_profiles(void) {
  const int64_t deadline = gl_monotonic_clock() + CALLBACK_PATIENCE;
  while (LOAD(state.under_way) && gl_monotonic_clock() < deadline) usleep(1000);
  gl_drop(GPULOG_TRACER, (u64)LOAD(state.under_way));
}
