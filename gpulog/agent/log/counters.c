// Counters of launches. They live in the file itself, so a process that is killed loses no count.
#include <errno.h>

#include "log/private.h"

// Each segment of counters is four times as large as the one before.
enum { FIRST_SEGMENT_COUNTERS = 512, MOST_SEGMENTS = 4 };
_Static_assert(GL_COUNTERS == FIRST_SEGMENT_COUNTERS * (1 + 4 + 16 + 64), "they fill the segments");

#define RETRY_GROWTH_AFTER SECOND

// It changes under the file's lock.
static struct {
  const struct gl_segment *segments[MOST_SEGMENTS];
  unsigned segment_count;
  unsigned filling;  // the index of a segment
  uint32_t used;
  uint32_t capacity;
  int64_t retry_at;
} state GL_STATE;

static struct gl_counter *counters_of(const struct gl_segment *segment) {
  return (struct gl_counter *)segment->dictionary;
}

static uint32_t capacity_of(unsigned segment) { return FIRST_SEGMENT_COUNTERS << 2 * segment; }

static bool grow(void) {
  if (state.segment_count == MOST_SEGMENTS || gl_monotonic_clock() < state.retry_at) return false;
  const uint32_t counters = capacity_of(state.segment_count);
  const int program_errno = errno;
  const int index = gl_log_add_dictionary(counters * sizeof(struct gl_counter), 0);
  errno = program_errno;
  if (index < 0) {
    state.retry_at = gl_monotonic_clock() + RETRY_GROWTH_AFTER;
    return false;
  }
  state.segments[state.segment_count++] = gl_log_segment((unsigned)index);
  state.capacity += counters;
  return true;
}

struct gl_counter *gl_counter_add(struct gl_counter counter, uint32_t leave_free) {
  GL_HOLD(held, *gl_log_lock(), FILE);
  if (!held || !gl_log_header()) return NULL;
  const bool has_room = state.used + leave_free < state.capacity;
  if (!has_room && !grow()) return NULL;

  if (state.segments[state.filling]->control->counters == capacity_of(state.filling)) state.filling++;
  const struct gl_segment *segment = state.segments[state.filling];
  const u64 index = segment->control->counters;
  counter.id = state.used + 1;
  counters_of(segment)[index] = counter;
  STORE(segment->control->counters, index + 1);  // pairs with a reader's load
  STORE(state.used, counter.id);
  return &counters_of(segment)[index];
}

uint32_t gl_counters_ready(void) { return LOAD(state.used); }

struct gl_counter *gl_counter_at(uint32_t index) {
  unsigned segment = 0;
  for (; index >= capacity_of(segment); segment++) index -= capacity_of(segment);
  return &counters_of(state.segments[segment])[index];
}
