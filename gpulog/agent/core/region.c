// Each thread's stack of regions.
#include "core/private.h"

enum { MAX_DEPTH = 64, IDS_AT_A_TIME = 256 };

struct thread {
  unsigned depth;
  uint32_t id;
  u64 last_id;  // this thread has the region ids after last_id, up to id_limit
  u64 id_limit;
  u64 stack[MAX_DEPTH];
};
static __thread struct thread this_thread;

static struct {
  void (*observer)(u64 id);
  int64_t wall_offset;  // from the monotonic clock
} state GL_STATE;

// A child of a fork inherits these.
static u64 ids_handed_out;
static unsigned generation;

unsigned gl_generation(void) { return generation; }

void gl_region_forked(void) {
  generation++;
  this_thread.id = 0;
  this_thread.depth = 0;
}

void gl_region_observe(void (*observer)(u64 id)) { STORE(state.observer, observer); }

// Regions are timed on the monotonic clock, so that a step of the wall clock changes no duration.
void gl_region_follow_wall_clock(void) {
  const int64_t before = gl_monotonic_clock();
  const int64_t wall = gl_wall_clock();
  const bool interrupted = gl_monotonic_clock() - before > 2 * MICROSECOND;
  if (!interrupted || !LOAD(state.wall_offset)) STORE(state.wall_offset, wall - before);
}

// Finding a thread's variables costs a call in a shared library. This keeps the compiler from making it again and
// again.
static struct thread *own_thread(void) {
  struct thread *thread = &this_thread;
  __asm__("" : "+r"(thread));
  return thread;
}

static u64 current(const struct thread *thread) { return thread->depth ? thread->stack[thread->depth - 1] : 0; }

u64 gl_region_current(void) { return current(&this_thread); }

static void tell_observer(u64 id) {
  void (*observer)(u64) = LOAD(state.observer);
  if (observer) observer(id);
}

static inline void identify(struct thread *thread, struct gl_region *region, const struct gl_caller *caller) {
  if (!thread->id) thread->id = gl_thread_id();
  if (thread->last_id == thread->id_limit) {
    thread->id_limit = ADD(ids_handed_out, IDS_AT_A_TIME);
    thread->last_id = thread->id_limit - IDS_AT_A_TIME;
  }
  region->parent = current(thread);
  region->thread = thread->id;
  region->count = 1;

  u64 trace_bits = region->parent & (GL_IN_TRACE | GL_IN_SAMPLED_TRACE);
  if (caller && caller->id_bits) {
    trace_bits = caller->id_bits;
    memcpy(region->trace, caller->trace, sizeof region->trace);
    memcpy(region->span, caller->span, sizeof region->span);
  }
  region->id = ++thread->last_id | trace_bits;
}

void gl_region_identify(struct gl_region *region, const struct gl_caller *caller) {
  identify(own_thread(), region, caller);
}

// Lets the region's kernels join the caller's trace before the region ends.
static void announce(struct gl_region region) {
  region.flags = GL_REGION_OPEN;
  region.start = gl_wall_clock();
  region.end = region.start;
  GL_WRITE_RECORD(GL_REGION, region);
}

static void remove_from_stack(struct thread *thread, unsigned index) {
  thread->depth--;
  for (unsigned i = index; i < thread->depth; i++) thread->stack[i] = thread->stack[i + 1];
}

// Until the region ends, its start is on the monotonic clock.
void gl_region_begin(struct gl_region *region, const struct gl_caller *caller) {
  struct thread *thread = own_thread();
  identify(thread, region, caller);
  if (region->id & GL_IN_SAMPLED_TRACE) announce(*region);

  if (thread->depth == MAX_DEPTH) remove_from_stack(thread, 0);
  thread->stack[thread->depth++] = region->id;
  tell_observer(region->id);
  region->start = gl_monotonic_clock();
}

// Regions may end in any order, as those of coroutines do.
bool gl_region_end(struct gl_region *region) {
  const int64_t now = gl_monotonic_clock();
  struct thread *thread = own_thread();
  if (region->thread != thread->id) return false;

  const int64_t wall_offset = LOAD(state.wall_offset);
  region->start += wall_offset;
  region->end = now + wall_offset;
  region->flags |= GL_HAS_HOST_TIME;

  for (unsigned i = thread->depth; i > 0; i--) {
    if (thread->stack[i - 1] != region->id) continue;
    remove_from_stack(thread, i - 1);
    tell_observer(current(thread));
    break;
  }
  return true;
}
