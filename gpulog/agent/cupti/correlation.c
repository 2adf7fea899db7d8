// What a launch's callback knew, kept until CUPTI's record of the launch comes with the same correlation id.
#include "cupti/private.h"

// An entry lies at the remainder of its id, or a little way after.
enum { ENTRIES = 1 << 17, REACH = 8 };

// The low half of an entry's tag. The high half is its correlation id.
enum phase {
  EMPTY,
  BEING_WRITTEN,
  AWAITED,
  TAKEN,  // it stays for the other nodes of a graph, until its place is needed
};

struct entry {
  u64 tag;
  u64 region;
  struct gl_stratum *stratum;
  u64 bytes;  // or LIGHT
  uint32_t stack;
};

#define LIGHT (~0ULL)

// No record comes so many calls late.
enum { LATEST_RECORD = 1 << 24 };

static struct {
  struct entry *entries;
  uint32_t last_lost;  // the latest id whose record will find no entry, though it needs one

  // Light timers count launches with no entry. Those have ids before light_before, once that is known.
  uint32_t switches;  // from light timers
  uint32_t light_before;
  uint32_t known_for;  // the switch that light_before is of
} state GL_STATE;

// A thread's first launch that was noted since a switch.
static __thread struct {
  uint32_t switches;
  uint32_t correlation;
} first_noted;

// Ids wrap around.
static bool is_shortly_before(uint32_t correlation, uint32_t later) { return later - correlation - 1 < LATEST_RECORD; }

static bool may_be_lost(uint32_t correlation) {
  const uint32_t last_lost = LOAD(state.last_lost);
  return last_lost && is_shortly_before(correlation, last_lost + 1);
}

static void note_lost(uint32_t correlation) {
  if (!may_be_lost(correlation)) STORE(state.last_lost, correlation);
}

static u64 tag_of(uint32_t correlation, enum phase phase) { return (u64)correlation << 32 | phase; }
static enum phase phase_of(u64 tag) { return (enum phase)(uint32_t)tag; }

// Only a process that uses exact timers pays for the memory.
static struct entry *table(void) {
  struct entry *entries = LOAD(state.entries);
  if (entries) return entries;
  struct entry *made = calloc(ENTRIES, sizeof *made);
  if (REPLACE(state.entries, entries, made)) return made;
  free(made);
  return entries;
}

static struct counted counted_in(const struct entry *entry) {
  const u64 bytes = LOAD(entry->bytes);
  return (struct counted){.awaited = {.stratum = LOAD(entry->stratum), .bytes = bytes}, .light = bytes == LIGHT};
}

// An entry that is no longer awaited goes first, and then the oldest.
static u64 readiness_to_go(u64 tag, uint32_t correlation) {
  if (phase_of(tag) == BEING_WRITTEN) return 0;
  const u64 age = phase_of(tag) == EMPTY ? UINT32_MAX : (uint32_t)(correlation - (tag >> 32));
  return 1 + age + ((u64)(phase_of(tag) != AWAITED) << 32);
}

// Returns null if other threads were quicker.
static struct entry *claim(struct entry *entries, uint32_t correlation) {
  struct entry *best = NULL;
  u64 best_tag = tag_of(0, BEING_WRITTEN);
  for (uint32_t i = 0; i < REACH; i++) {
    struct entry *entry = &entries[(correlation + i) % ENTRIES];
    const u64 tag = LOAD(entry->tag);
    if (readiness_to_go(tag, correlation) <= readiness_to_go(best_tag, correlation)) continue;
    best = entry;
    best_tag = tag;
    const bool long_done = phase_of(tag) != AWAITED && readiness_to_go(tag, correlation) > (1ULL << 32) + ENTRIES / 2;
    if (long_done) break;
  }
  if (!best || !REPLACE(best->tag, best_tag, tag_of(correlation, BEING_WRITTEN))) return NULL;

  if (phase_of(best_tag) != AWAITED) return best;

  // Its record will find no entry, and count for itself. Only its stack and its link to a region are lost.
  note_lost((uint32_t)(best_tag >> 32));
  gl_await_no_more(counted_in(best).awaited);
  if (LOAD(best->region)) gl_drop(GPULOG_TRACER, 1);
  return best;
}

// A launch that is under way just now may yet get a record.
void gl_correlation_leave_light(void) { ADD(state.switches, 1); }

static bool was_counted_unnoted(uint32_t correlation) {
  const uint32_t switches = LOAD(state.switches);
  if (!switches || !correlation || may_be_lost(correlation)) return false;
  return LOAD(state.known_for) != switches || is_shortly_before(correlation, LOAD(state.light_before));
}

// A call gets its id before its callback, and may be held up in between. So only a thread's second call since the
// switch is sure to have a later id than all that light timers counted.
static void find_end_of_light(uint32_t correlation) {
  const uint32_t switches = LOAD(state.switches);
  if (LOAD(state.known_for) == switches) return;
  if (first_noted.switches != switches) {
    first_noted.switches = switches;
    first_noted.correlation = correlation;
  }
  if (first_noted.correlation == correlation) return;
  STORE(state.light_before, correlation);
  STORE(state.known_for, switches);
}

void gl_correlation_note(uint32_t correlation, struct origin origin, struct counted counted) {
  find_end_of_light(correlation);

  struct entry *entries = table();
  struct entry *entry = NULL;
  for (int tries = 0; entries && !entry && tries < REACH; tries++) entry = claim(entries, correlation);
  if (!entry) {
    note_lost(correlation);
    return;
  }

  gl_await(counted.awaited);
  STORE(entry->region, origin.region);
  STORE(entry->stack, origin.stack);
  STORE(entry->stratum, counted.awaited.stratum);
  STORE(entry->bytes, counted.light ? LIGHT : counted.awaited.bytes);
  STORE(entry->tag, tag_of(correlation, AWAITED));
}

// One call of the runtime can make several launches, and one launch several records.
struct counted gl_correlation_take(uint32_t correlation, struct origin *origin) {
  struct entry *entries = LOAD(state.entries);
  struct counted found = {.light = was_counted_unnoted(correlation)};
  *origin = (struct origin){0};
  for (uint32_t i = 0; entries && i < REACH; i++) {
    struct entry *entry = &entries[(correlation + i) % ENTRIES];
    u64 tag = LOAD(entry->tag);
    if (tag != tag_of(correlation, AWAITED) && tag != tag_of(correlation, TAKEN)) continue;

    const struct origin its_origin = {.region = LOAD(entry->region), .stack = LOAD(entry->stack)};
    const struct counted counted = counted_in(entry);
    const bool first_to_take = phase_of(tag) == AWAITED && REPLACE(entry->tag, tag, tag_of(correlation, TAKEN));
    const bool replaced_meanwhile = !first_to_take && LOAD(entry->tag) != tag_of(correlation, TAKEN);
    if (replaced_meanwhile) continue;
    *origin = its_origin;
    if (first_to_take) return counted;
    found.light = counted.light;
  }
  return found;
}
