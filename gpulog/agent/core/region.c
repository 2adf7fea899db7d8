// Each thread's stack of regions.
#include "core/private.h"

// Ids start again after the last whole block that fits below the names in a launch's region.
enum { IDS_IN_BLOCK = 256, ID_BLOCKS = (1 << GL_REGION_LIST_SHIFT) / IDS_IN_BLOCK - 1 };

struct thread {
  unsigned depth;
  uint32_t id;
  u64 last_id;  // this thread has the region ids after last_id, up to id_limit
  u64 id_limit;
  struct gl_open_region stack[GL_REGION_DEPTH];
  u64 key;  // of the stack: the sum of its regions' keys
};
static __thread struct thread this_thread;

static struct {
  int64_t wall_offset;  // from the monotonic clock
} state GL_STATE;

// A child of a fork inherits these.
static u64 blocks_handed_out;
static unsigned generation;

unsigned gl_generation(void) { return generation; }

void gl_region_forked(void) {
  generation++;
  this_thread.id = 0;
  this_thread.depth = 0;
  this_thread.key = 0;
}

// Regions are timed on the monotonic clock, so that a step of the wall clock changes no duration.
void gl_region_follow_wall_clock(void) {
  const int64_t before = gl_monotonic_clock();
  const int64_t wall = gl_wall_clock();
  const bool interrupted = gl_monotonic_clock() - before > 2 * MICROSECOND;
  if (!interrupted || !LOAD(state.wall_offset)) STORE(state.wall_offset, wall - before);
}

static u64 current(const struct thread *thread) { return thread->depth ? thread->stack[thread->depth - 1].id : 0; }

u64 gl_region_current(void) {
  const struct thread *thread = GL_THREAD_ADDRESS(this_thread);
  if (!thread->depth) return 0;
  return current(thread) | gl_nesting_bits(thread->key, thread->stack, thread->depth);
}

// Ids of names do not hold across a fork, so neither do keys. Mixed only once, keys of close ids would have equal sums.
static u64 key_of(const struct gl_open_region *region) {
  const u64 word = (u64)region->name << 1 | region->has_device_time;
  return gpulog_term(generation, gpulog_term(0, word));
}

static inline void identify(struct thread *thread, struct gl_region *region, const struct gl_caller *caller) {
  if (!thread->id) thread->id = gl_thread_id();
  if (thread->last_id == thread->id_limit) {
    const u64 block = (ADD(blocks_handed_out, 1) - 1) % ID_BLOCKS;
    thread->last_id = block * IDS_IN_BLOCK;
    thread->id_limit = thread->last_id + IDS_IN_BLOCK;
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
  identify(GL_THREAD_ADDRESS(this_thread), region, caller);
}

// Lets the region's kernels join the caller's trace before the region ends.
static void announce(struct gl_region region) {
  region.flags = GL_REGION_OPEN;
  region.start = gl_wall_clock();
  region.end = region.start;
  GL_WRITE_RECORD(GL_REGION, region);
}

static void remove_from_stack(struct thread *thread, unsigned index) {
  thread->key -= key_of(&thread->stack[index]);
  thread->depth--;
  for (unsigned i = index; i < thread->depth; i++) thread->stack[i] = thread->stack[i + 1];
}

// Until the region ends, its start is on the monotonic clock.
void gl_region_begin(struct gl_region *region, const struct gl_caller *caller, bool has_device_time) {
  struct thread *thread = GL_THREAD_ADDRESS(this_thread);
  identify(thread, region, caller);
  if (region->id & GL_IN_SAMPLED_TRACE) announce(*region);

  if (thread->depth == GL_REGION_DEPTH) remove_from_stack(thread, 0);
  const struct gl_open_region open = {.id = region->id, .name = region->name, .has_device_time = has_device_time};
  thread->stack[thread->depth++] = open;
  thread->key += key_of(&open);
  region->start = gl_monotonic_clock();
}

// Regions may end in any order, as those of coroutines do.
bool gl_region_end(struct gl_region *region) {
  const int64_t now = gl_monotonic_clock();
  struct thread *thread = GL_THREAD_ADDRESS(this_thread);
  if (region->thread != thread->id) return false;

  const int64_t wall_offset = LOAD(state.wall_offset);
  region->start += wall_offset;
  region->end = now + wall_offset;
  region->flags |= GL_HAS_HOST_TIME;

  for (unsigned i = thread->depth; i > 0; i--) {
    if (thread->stack[i - 1].id != region->id) continue;
    remove_from_stack(thread, i - 1);
    break;
  }
  return true;
}

void gl_region_write(const struct gl_region *region) {
  static const uint8_t no_span[sizeof region->span];
  const bool has_caller = memcmp(region->span, no_span, sizeof no_span) != 0;
  if (has_caller || region->flags != GL_HAS_HOST_TIME) {
    GL_WRITE_RECORD(GL_REGION, *region);
    return;
  }
  const struct gl_range range = {
      .id = region->id,
      .parent = region->parent,
      .start = region->start,
      .end = region->end,
      .name = region->name,
      .thread = region->thread,
  };
  GL_WRITE_RECORD(GL_RANGE, range);
}
