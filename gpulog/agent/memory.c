// How much memory the process holds, by kind.
#include "cupti.h"

#include <fcntl.h>

enum {
  DEVICES = 64,
  RELEASE = 2,
  PINNED = 2,
  DEVICE = 3,
  ARRAY = 4,
  MANAGED = 5,
  DEVICE_STATIC = 6,
  MANAGED_STATIC = 7
};

// Gauges are at their kind, but those of devices, which follow.
enum { FIRST_DEVICE = GL_HOST_MEMORY + 1, GAUGES = FIRST_DEVICE + DEVICES };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct gauge {
  int64_t bytes, peak;  // signed: a release can be delivered before its allocation on another thread
} gauges[GAUGES];

// What each context holds, because its end frees that with no records.
static struct {
  uint32_t id;
  int64_t bytes[GAUGES];
} contexts[DEVICES];

static struct gl_map mapped;    // by address: whether host memory was asked for as mapped
static struct gl_map physical;  // by cuMemCreate's handle: its gauge
static struct gl_map mappings;  // by address: the bytes of a cuMemMap, above its gauge

static void report(size_t i, int64_t time) {
  const struct gauge *g = &gauges[i];
  struct gl_memory m = {.time = time, .bytes = g->bytes > 0 ? (u64)g->bytes : 0, .peak = (u64)g->peak};
  m.kind = i < FIRST_DEVICE ? (uint8_t)i : GL_DEVICE_MEMORY;
  m.device = i < FIRST_DEVICE ? 0 : (uint8_t)(i - FIRST_DEVICE);
  WRITE_RECORD(GL_MEMORY, m);
}

static void change(size_t i, int64_t bytes, int64_t time) {
  struct gauge *g = &gauges[i];
  g->bytes += bytes;
  if (g->bytes > g->peak) g->peak = g->bytes;
  report(i, time);
}

// Callbacks come at once and records later, so a callback's change waits for the records before it.
static struct {
  int64_t time, bytes;
  size_t gauge;
} queue[1024];
static size_t queued, applied;

static void catch_up(int64_t until) {
  for (; applied < queued && (queue[applied % COUNT(queue)].time <= until || queued - applied == COUNT(queue));
       applied++) {
    change(queue[applied % COUNT(queue)].gauge, queue[applied % COUNT(queue)].bytes,
           queue[applied % COUNT(queue)].time);
  }
}

void gl_memory_catch_up(int64_t until) {
  HOLD(mutex);
  catch_up(until);
}

static void change_later(size_t gauge, int64_t bytes) {
  catch_up(0);
  queue[queued % COUNT(queue)].time = gl_clock(CLOCK_REALTIME);
  queue[queued % COUNT(queue)].bytes = bytes;
  queue[queued++ % COUNT(queue)].gauge = gauge;
}

void gl_memory_changed(const struct act_memory *r) {
  HOLD(mutex);
  catch_up(gl_wall_time(r->time));
  const int64_t bytes = r->operation == RELEASE ? -(int64_t)r->bytes : (int64_t)r->bytes;
  size_t i;
  if (r->memory_kind == PINNED) {
    // The call's callback runs before its record is read. A release must undo what its allocation did.
    static struct gl_map counted;
    if (bytes > 0) gl_map_put(&counted, r->address, gl_map_get(&mapped, r->address));
    i = gl_map_get(&counted, r->address) ? GL_MAPPED_MEMORY : GL_PINNED_MEMORY;
    gl_map_remove(bytes > 0 ? &mapped : &counted, r->address);
  } else if (r->memory_kind == MANAGED || r->memory_kind == MANAGED_STATIC) {
    i = GL_MAPPED_MEMORY;
  } else if ((r->memory_kind == DEVICE || r->memory_kind == ARRAY || r->memory_kind == DEVICE_STATIC) &&
             r->device < DEVICES) {
    i = FIRST_DEVICE + r->device;
  } else {
    return;
  }
  change(i, bytes, gl_wall_time(r->time));
  if (r->async) return;  // a pool's memory outlives contexts
  contexts[r->context % COUNT(contexts)].id = r->context;
  contexts[r->context % COUNT(contexts)].bytes[i] += bytes;
}

void gl_memory_context_ended(uint32_t context) {
  HOLD(mutex);
  int64_t *held = contexts[context % COUNT(contexts)].bytes;
  for (size_t i = 0; i < GAUGES && contexts[context % COUNT(contexts)].id == context; i++) {
    if (held[i]) change(i, -held[i], gl_clock(CLOCK_REALTIME));
    held[i] = 0;
  }
}

// Records do not say whether host memory is mapped, and there are none for the virtual memory calls
// that expandable allocators use. Such memory counts while it is mapped.
void gl_memory_called(uint32_t call, const void *parameters) {
  enum { DEVICE_MAP = 2, ON_DEVICE = 1 };
  const u64 *p = parameters;
  HOLD(mutex);
  if (call == CALL_HOST_ALLOC || call == CALL_HOST_REGISTER) {
    if (p[2] & DEVICE_MAP) gl_map_put(&mapped, call == CALL_HOST_ALLOC ? *(const u64 *)p[0] : p[0], 1);
  } else if (call == CALL_MEM_CREATE) {
    const struct allocation_properties *where = (const void *)p[2];
    gl_map_put(
        &physical, *(const u64 *)p[0],
        where->location == ON_DEVICE && where->device < DEVICES ? FIRST_DEVICE + where->device : GL_PINNED_MEMORY);
  } else if (call == CALL_MEM_MAP) {
    const u64 i = gl_map_get(&physical, p[3]);  // none if another process made it
    if (i && gl_map_put(&mappings, p[0], p[1] << 8 | i)) change_later(i, (int64_t)p[1]);
  } else {
    for (u64 at = p[0], m; at < p[0] + p[1] && (m = gl_map_get(&mappings, at)); at += m >> 8) {
      gl_map_remove(&mappings, at);
      change_later(m & 255, -(int64_t)(m >> 8));
    }
  }
}

static int64_t status_bytes(const char *status, const char *key) {
  const char *line = strstr(status, key);
  return line ? strtoll(line + strlen(key), NULL, 10) << 10 : 0;
}

// Reads the host's figure. Now and then it repeats the others, for an exporter that has restarted.
void gl_memory_report(void) {
  static unsigned calls;
  char status[4096] = "";
  int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
  bool known = read(fd, status, sizeof status - 1) > 0;
  close(fd);
  HOLD(mutex);
  catch_up(gl_clock(CLOCK_REALTIME) - (gl_buffers_out ? 2000 * MS : 0));
  const struct gauge now = {status_bytes(status, "VmRSS:"), status_bytes(status, "VmHWM:")};
  const bool all = calls++ % 16 == 0, changed = known && now.bytes != gauges[GL_HOST_MEMORY].bytes;
  if (changed) gauges[GL_HOST_MEMORY] = (struct gauge){now.bytes, now.peak > now.bytes ? now.peak : now.bytes};
  for (size_t i = GL_PINNED_MEMORY; i < GAUGES; i++) {
    if ((all && (gauges[i].peak || i < GL_HOST_MEMORY)) || (changed && i == GL_HOST_MEMORY))
      report(i, gl_clock(CLOCK_REALTIME));
  }
}
