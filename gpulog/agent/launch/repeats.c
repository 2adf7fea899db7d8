// The short way for a launch that is like an earlier one and is not to be timed, which is nearly every launch.
//
// Between two launches a framework runs so much code that ours has left the processor's caches. So this
// remembers a launch's stratum and stream, and touches as few lines of code and data as it can.
#include "launch/private.h"

enum { ENTRY_BITS = 12, STREAM_SHIFT = 16 };
_Static_assert(GL_COUNTERS < 1 << STREAM_SHIFT, "a stratum's id lies below a stream's");

// Threads write it with no lock. Two words from different writers fail the check.
struct entry {
  u64 check;  // the key, exclusive-or the ids
  u64 ids;
};

static struct entry entries[1 << ENTRY_BITS] GL_STATE;

static struct {
  struct gl_stratum *strata;  // these are indexed by id
  struct gl_stream *streams;
} state GL_STATE;

static struct entry *entry_of(u64 key) { return &entries[key >> (64 - ENTRY_BITS)]; }
static struct gl_stratum *stratum_in(uint32_t ids) { return &LOAD(state.strata)[ids % (1 << STREAM_SHIFT)]; }
static struct gl_stream *stream_in(uint32_t ids) { return &LOAD(state.streams)[ids >> STREAM_SHIFT]; }

void gl_repeat_remember(u64 key, struct gl_stratum *stratum, struct gl_stream *stream) {
  if (!stream->id) return;
  if (!LOAD(state.streams)) {
    STORE(state.strata, stratum - stratum->counter->id);
    STORE(state.streams, stream - stream->id);
  }
  const u64 ids = stratum->counter->id | (u64)stream->id << STREAM_SHIFT;
  STORE(entry_of(key)->ids, ids);
  STORE(entry_of(key)->check, key ^ ids);
}

void gl_repeats_forget(void) {
  if (!LOAD(state.streams)) return;
  for (size_t i = 0; i < COUNT(entries); i++) {
    if (LOAD(entries[i].check)) STORE(entries[i].check, 0);
  }
}

GL_HOT uint32_t gl_repeat_begin(u64 key) {
  const struct entry *entry = entry_of(key);
  const u64 check = LOAD(entry->check);
  const uint32_t ids = (uint32_t)LOAD(entry->ids);
  if ((check ^ ids) != key) return 0;

  struct gl_stratum *stratum = stratum_in(ids);
  __builtin_prefetch(stratum->counter, 1);
  const bool sample_due = LOAD(stratum->uncovered) + 1 >= LOAD(stratum->gap);
  const bool needs_more = sample_due || gl_is_notable(stratum) || !LOAD(stream_in(ids)->follower);
  if (needs_more || !gl_stream_try_to_enter(stream_in(ids), RESERVED, false)) return 0;
  ADD(stratum->uncovered, 1);
  return ids;
}

GL_HOT void gl_repeat_end(uint32_t ids, int error) {
  struct gl_stream *stream = stream_in(ids);
  struct gl_stratum *stratum = stratum_in(ids);
  if (error) {
    gl_schedule_withdraw(stratum);
    gl_fault_in_stream(stream, error);
  } else {
    ADD(stratum->counter->launches, 1);
    const uint32_t stack = gl_stack_here();
    gl_progress_after(stream, stratum, stack);
    gl_idle_note_launch(stream, stratum, stack);
  }
  if (stream->guarded) ADD(stream->traffic, -UNDER_WAY);
}
