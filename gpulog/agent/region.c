// Each thread's stack of regions.
#include "agent.h"

#include <sys/syscall.h>

enum { DEPTH = 64 };

static __thread struct {
  unsigned depth;
  uint32_t id;
  u64 next, last;  // this thread's share of the ids
  u64 stack[DEPTH];
} thread;

uint32_t gl_thread(void) {
  if (!thread.id) thread.id = (uint32_t)syscall(SYS_gettid);
  return thread.id;
}

u64 gl_region_current(void) { return thread.depth ? thread.stack[thread.depth - 1] : 0; }

u64 gl_region_id(u64 parent) {
  static atomic_ullong taken;
  if (thread.next == thread.last) {
    thread.next = atomic_fetch_add(&taken, 256);
    thread.last = thread.next + 256;
  }
  return ++thread.next | (parent & (GL_IN_TRACE | GL_IN_SAMPLED_TRACE));
}

// The caller has set the name and flags. Until the end, start is on the monotonic clock.
void gl_region_begin(struct gl_region *r, const struct gl_caller *caller) {
  r->parent = gl_region_current();
  r->id = gl_region_id(caller->bits ? caller->bits : r->parent);
  r->thread = gl_thread();
  r->count = 1;
  if (caller->bits) {
    memcpy(r->trace, caller->trace, sizeof r->trace);
    memcpy(r->span, caller->span, sizeof r->span);
  }
  if (r->id & GL_IN_SAMPLED_TRACE) {  // its kernels can then join the trace before it ends
    struct gl_region open = *r;
    open.flags = GL_REGION_OPEN;
    open.start = open.end = gl_clock(CLOCK_REALTIME);
    WRITE_RECORD(GL_REGION, open);
  }
  if (thread.depth == DEPTH) memmove(thread.stack, thread.stack + 1, --thread.depth * sizeof *thread.stack);
  thread.stack[thread.depth++] = r->id;
  if (LOAD(gl_cupti_on)) gl_cupti_region(r->id);
  r->start = gl_clock(CLOCK_MONOTONIC);
}

// Regions may end in any order, as those of coroutines do.
bool gl_region_end(struct gl_region *r) {
  const int64_t now = gl_clock(CLOCK_MONOTONIC), offset = LOAD(gl_log.wall_offset);
  if (r->thread != gl_thread()) return false;
  r->start += offset;
  r->end = now + offset;
  r->flags |= GL_HAS_HOST_TIME;
  unsigned above = thread.depth;
  while (above && thread.stack[above - 1] != r->id) above--;
  if (!above) return true;
  for (; above < thread.depth; above++) thread.stack[above - 1] = thread.stack[above];
  thread.depth--;
  if (LOAD(gl_cupti_on)) gl_cupti_region(gl_region_current());
  return true;
}

// Returns false unless text is n bytes in lower-case hex, and says in `any` whether one is not 0.
static bool hex(const char *text, uint8_t *bytes, size_t n, bool *any) {
  if (strspn(text, "0123456789abcdef") != 2 * n) return false;
  for (size_t i = 0; i < n; i++) bytes[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
  *any = strspn(text, "0") < 2 * n;
  return true;
}

bool gl_parse_traceparent(const char *text, struct gl_caller *caller) {
  struct gl_caller c;
  uint8_t version, flags;
  bool later, has_trace, has_span, unused;
  if (strlen(text) < 55 || text[2] != '-' || text[35] != '-' || text[52] != '-' || !hex(text, &version, 1, &later) ||
      !hex(text + 3, c.trace, 16, &has_trace) || !hex(text + 36, c.span, 8, &has_span) ||
      !hex(text + 53, &flags, 1, &unused) || version == 0xff || !has_trace || !has_span ||
      (text[55] && !(later && text[55] == '-'))) {
    return false;
  }
  c.bits = GL_IN_TRACE | (flags & 1 ? GL_IN_SAMPLED_TRACE : 0);
  *caller = c;
  return true;
}

void gl_region_forked(void) { thread.id = thread.depth = 0; }
