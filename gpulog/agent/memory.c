// How much memory the process holds, by kind.
#include "cupti.h"

#include <fcntl.h>

enum { DEVICES = 64, RELEASE = 2, PINNED = 2, DEVICE = 3, ARRAY = 4, MANAGED = 5, DEVICE_STATIC = 6, MANAGED_STATIC = 7 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct gauge {
  int64_t bytes, peak;  // signed: a release can be delivered before its allocation on another thread
} gauges[GL_HOST_MEMORY + DEVICES];  // pinned, mapped and host at their kind less one, then the devices

static void report(size_t i, int64_t time) {
  const struct gauge *g = &gauges[i];
  struct gl_memory m = {.time = time, .bytes = g->bytes > 0 ? (u64)g->bytes : 0, .peak = (u64)g->peak};
  m.kind = i < GL_HOST_MEMORY ? (uint8_t)(i + 1) : GL_DEVICE_MEMORY;
  m.device = i < GL_HOST_MEMORY ? 0 : (uint8_t)(i - GL_HOST_MEMORY);
  WRITE_RECORD(GL_MEMORY, m);
}

void gl_memory_changed(const struct act_memory *r) {
  size_t i;
  if (r->memory_kind == PINNED) {
    i = GL_PINNED_MEMORY - 1;
  } else if (r->memory_kind == MANAGED || r->memory_kind == MANAGED_STATIC) {
    i = GL_MAPPED_MEMORY - 1;
  } else if ((r->memory_kind == DEVICE || r->memory_kind == ARRAY || r->memory_kind == DEVICE_STATIC) && r->device < DEVICES) {
    i = GL_HOST_MEMORY + r->device;
  } else {
    return;
  }
  HOLD(mutex);
  struct gauge *g = &gauges[i];
  g->bytes += r->operation == RELEASE ? -(int64_t)r->bytes : (int64_t)r->bytes;
  if (g->bytes > g->peak) g->peak = g->bytes;
  report(i, gl_wall_time(r->time));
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
  struct gauge *host = &gauges[GL_HOST_MEMORY - 1], now = {status_bytes(status, "VmRSS:"), status_bytes(status, "VmHWM:")};
  const bool all = calls++ % 16 == 0, changed = known && now.bytes != host->bytes;
  if (changed) *host = (struct gauge){now.bytes, now.peak > now.bytes ? now.peak : now.bytes};
  for (size_t i = 0; i < COUNT(gauges); i++) {
    if ((all && (gauges[i].peak || &gauges[i] < host)) || (changed && &gauges[i] == host)) report(i, gl_clock(CLOCK_REALTIME));
  }
}
