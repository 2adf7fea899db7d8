// Reads the times of OpenCL events and puts them on the wall clock.
#include "opencl.h"

enum { FIRST_DEVICE = 128, MOST_COMMANDS = 65536, QUEUED = 0, SUBMITTED, START, END };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;  // guards the devices and `fresh`

static struct device {
  void *id;
  int64_t offset, offset_time;  // from its clock to the wall clock, and when that was last checked
  bool follows_enqueues;
} devices[64];
static size_t device_count;

static struct command {
  struct command *next;
  void *event;
  int64_t before, after;
  struct gl_work work;
} * fresh, **fresh_end = &fresh, *waiting;  // `waiting` is the worker's
static atomic_uint commands, profiles;

// Returns the index of a queue's device, or -1.
static int device_of(void *queue) {
  static struct gl_text text;
  void *id = NULL;
  if (gl_cl_ask(queue, FN_QUEUE_INFO, ASK_QUEUE_DEVICE, sizeof id, (void *)&id)) return -1;
  for (size_t i = 0; i < LOAD(device_count); i++) {
    if (devices[i].id == id) return (int)i;
  }
  char name[256] = "", uuid[48];
  uint8_t bytes[16];
  gl_cl_ask(id, FN_DEVICE_INFO, ASK_DEVICE_NAME, sizeof name - 1, name);
  const bool has_uuid = !gl_cl_ask(id, FN_DEVICE_INFO, ASK_DEVICE_UUID, sizeof bytes, bytes);
  HOLD(mutex);
  if (device_count == COUNT(devices)) return -1;
  if (has_uuid) {
    gl_uuid_text("GPU", bytes, uuid);
  } else {
    snprintf(uuid, sizeof uuid, "opencl-%zu", device_count);
  }
  text.bytes = 0;
  text.body[0] = FIRST_DEVICE + device_count;
  gl_text_add(&text, "uuid=%s", uuid);
  gl_text_add(&text, "name=%s", name);
  gl_text_frame(GL_DEVICE, &text);
  devices[device_count] = (struct device){.id = id};
  STORE(device_count, device_count + 1);
  gl_finish_at_exit();
  return (int)device_count - 1;
}

static int64_t earlier(int64_t a, int64_t b) { return a < b ? a : b; }

// Returns a device's offset from a command's times. It ended before now, and was stamped as queued
// after `enqueued`, if that is not 0: NVIDIA's driver stamps a command only once it can run. The
// offset follows the tighter kind of bound, and leans away from it by as much as a clock can drift.
static int64_t align(int index, const int64_t t[4], int64_t enqueued) {
  HOLD(mutex);
  struct device *d = &devices[index];
  const int64_t now = gl_clock(CLOCK_MONOTONIC), drift = (now - d->offset_time) / 5000;
  const int64_t least = enqueued - t[QUEUED], most = gl_clock(CLOCK_REALTIME) - t[END];
  if (enqueued) {
    d->offset = d->follows_enqueues && d->offset - drift > least ? d->offset - drift : least;
    d->follows_enqueues = true;
  } else if (!d->follows_enqueues) {
    d->offset = d->offset_time ? d->offset + drift : most;
  }
  d->offset_time = now;
  return d->offset = earlier(d->offset, most);
}

static bool read_times(void *first, void *last, int64_t times[4]) {
  for (unsigned i = QUEUED; i <= END; i++) {
    if (gl_cl_ask(i == END ? last : first, FN_PROFILING_INFO, ASK_QUEUED + i, 8, &times[i])) return false;
  }
  return times[END] >= times[START];
}

static void retain(void *event) { DRIVER_FN(event, FN_RETAIN_EVENT, void *)(event); }
static void release(void *event) { DRIVER_FN(event, FN_RELEASE_EVENT, void *)(event); }

struct profile {
  struct gl_reading *reading;
  void *first;
  int device;
  int64_t asked;
};

static void profile_completed(void *last, int status, void *data) {
  struct profile *p = data;
  struct gl_region *r = &p->reading->region;
  int64_t t[4];
  if (status || !read_times(p->first, last, t)) {
    p->reading->status = GPULOG_NO_SENSOR;
    gl_drop(GPULOG_TRACER, 1);
  } else {
    const int64_t offset = align(p->device, t, 0);
    r->queued = earlier(t[QUEUED] + offset, p->asked);
    r->submitted = t[SUBMITTED] + offset;
    r->start = t[START] + offset;
    r->end = t[END] + offset;
    r->device_time = r->end - r->start;
    r->flags |= GL_HAS_DEVICE_TIME;
    WRITE_RECORD(GL_REGION, *r);
  }
  release(p->first);
  release(last);
  STORE(p->reading->done, true);
  gl_reading_release(p->reading);
  free(p);
  profiles--;
}

int gl_opencl_profile(struct gl_reading *reading, void *first, void *last) {
  void *queue = NULL;
  u64 properties = 0;
  if (gl_cl_ask(first, FN_EVENT_INFO, ASK_EVENT_QUEUE, sizeof queue, (void *)&queue) || !queue) return GPULOG_INVALID;
  gl_cl_ask(queue, FN_QUEUE_INFO, ASK_QUEUE_PROPERTIES, sizeof properties, &properties);
  const int device = device_of(queue);
  if (!(properties & QUEUE_PROFILING) || device < 0) return GPULOG_NO_SENSOR;
  struct profile *p = malloc(sizeof *p);
  if (!p) return GPULOG_NO_MEMORY;
  *p = (struct profile){reading, first, device, gl_clock(CLOCK_REALTIME)};
  retain(first);
  retain(last);
  profiles++;
  if (!DRIVER_FN(last, FN_EVENT_CALLBACK, void *, int, void (*)(void *, int, void *), void *)(last, 0,
                                                                                              profile_completed, p))
    return GPULOG_OK;
  profiles--;
  release(first);
  release(last);
  free(p);
  return GPULOG_INVALID;
}

void gl_opencl_watch(void *queue, void *event, const struct gl_work *work, int64_t before, int64_t after) {
  const int device = device_of(queue);
  struct command *c = device >= 0 && commands < MOST_COMMANDS ? malloc(sizeof *c) : NULL;
  if (!c) {
    release(event);
    return gl_drop(GPULOG_TRACER, 1);
  }
  *c = (struct command){NULL, event, before, after, *work};
  c->work.count = 1;
  c->work.device = (uint8_t)(FIRST_DEVICE + device);
  c->work.stream = (uint32_t)((uintptr_t)queue >> 4);
  c->work.region = gl_region_current();
  HOLD(mutex);
  *fresh_end = c;
  fresh_end = &c->next;
  if (++commands % 1024 == 0) gl_wake();
}

// Writes a command's record if it has ended. Asking costs a driver less than a callback does.
static bool harvest(struct command *c, bool giving_up) {
  struct gl_work *w = &c->work;
  int status = 0;
  int64_t t[4];
  gl_cl_ask(c->event, FN_EVENT_INFO, ASK_EVENT_STATUS, sizeof status, &status);
  if (status > 0 && !giving_up) return false;
  if (!status && read_times(c->event, c->event, t)) {
    const int64_t offset = align(w->device - FIRST_DEVICE, t, c->before);
    w->queued = earlier(t[QUEUED] + offset, c->after);
    w->submitted = t[SUBMITTED] + offset;
    w->start = t[START] + offset;
    w->end = t[END] + offset;
  } else {
    w->start = w->end = c->after;
    w->flags = GL_UNTIMED;
  }
  WRITE_RECORD(GL_WORK, *w);
  release(c->event);
  return true;
}

static int collect(bool giving_up) {
  if (!commands) return GL_IDLE_MS;
  struct command **link = &waiting;
  while (*link) link = &(*link)->next;
  {
    HOLD(mutex);
    *link = fresh;
    fresh = NULL;
    fresh_end = &fresh;
  }
  int unready = 0;  // commands mostly end in order, so after many that have not the rest can wait
  for (link = &waiting; *link && unready < 256;) {
    struct command *c = *link;
    if (harvest(c, giving_up)) {
      *link = c->next;
      free(c);
      commands--;
    } else {
      link = &c->next;
      unready++;
    }
  }
  return 20;
}

int gl_opencl_tick(void) { return collect(false); }

void gl_opencl_finish(void) {
  collect(true);
  for (int i = 0; i < 200 && profiles; i++) usleep(1000);  // a callback can lag behind clFinish
  if (profiles) gl_drop(GPULOG_TRACER, profiles);
}

void gl_opencl_forked(void) {
  mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  fresh = waiting = NULL;
  fresh_end = &fresh;
  commands = profiles = 0;
  device_count = 0;
}
