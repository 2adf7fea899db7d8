// The rhythm of each stratum's launches, from which a reader infers steps.
//
// What is launched once a step comes at regular intervals, if those are measured in the device's launches. In time they
// need not be regular at all: a step may wait for its data, or the host may run far ahead.
#include "launch/private.h"

#define REPORT_PERIOD (500 * MILLISECOND)

enum {
  ALIKE_WITHIN_ONE_PART_IN = 8,
  // A stratum is reported if alike intervals hold this much of its launches or time, and a few more times after that.
  FAIR_SHARE_ONE_PART_IN = 3,
  REPORTS_AFTER_A_FAIR_SHARE = 4,
  MOST_RECORDS = 256,  // in a report; they take well under half of the smallest ring
};

// A position is the number of the process's launches on the device so far. It wraps round.
struct device {
  _Alignas(64) uint32_t position;
  uint32_t last_wait;  // these two are the position of the launch that came next
  uint32_t last_feed;
  uint32_t meeting_stack;  // of the later of those two
  int64_t last_new;
};

static struct {
  struct device devices[GL_ORDINALS];
  struct gl_stratum *listed;  // never removed, so they are walked with no lock
  int64_t last_report;
} state GL_STATE;

// ---- On the launching thread

// It is cheaper than an atomic addition.
#define RAISE(x, amount) STORE(x, LOAD(x) + (amount))

static inline bool is_alike(uint32_t length, uint32_t other) {
  const uint32_t difference = length > other ? length - other : other - length;
  return difference <= other / ALIKE_WITHIN_ONE_PART_IN;
}

static inline void add_interval(struct gl_intervals *sums, uint32_t length, int64_t nanoseconds) {
  RAISE(sums->nanoseconds, nanoseconds);
  RAISE(sums->launches, length);
  RAISE(sums->count, 1);
}

static void begin_rhythm(struct gl_stratum *stratum, int64_t time) {
  struct gl_cadence *cadence = &stratum->rhythm;
  STORE(cadence->began, time);
  if (LOAD(cadence->listed) || EXCHANGE(cadence->listed, true)) return;
  struct gl_stratum *first = LOAD(state.listed);
  do {
    cadence->next = first;
  } while (!REPLACE(state.listed, first, stratum));
}

static inline void note_copy(struct device *device, const struct gl_counter *counter, uint32_t position,
                             uint32_t stack) {
  if (counter->direction != GL_DEVICE_TO_HOST && counter->direction != GL_HOST_TO_DEVICE) return;
  if (counter->direction == GL_DEVICE_TO_HOST) STORE(device->last_wait, position + 1);
  if (counter->direction == GL_HOST_TO_DEVICE) STORE(device->last_feed, position + 1);
  STORE(device->meeting_stack, stack);
}

static inline void add_alike(struct gl_cadence *cadence, const struct device *device, uint32_t length,
                             int64_t nanoseconds) {
  const uint32_t position = LOAD(cadence->last_position);
  if (position - LOAD(device->last_wait) < length) RAISE(cadence->sums.waited, 1);
  if (position - LOAD(device->last_feed) < length) RAISE(cadence->sums.fed, 1);
  if (nanoseconds > LOAD(cadence->longest)) STORE(cadence->longest, nanoseconds);
  add_interval(&cadence->sums.alike, length, nanoseconds);
  STORE(cadence->usual_length, length);
  STORE(cadence->meeting_stack, LOAD(device->meeting_stack));
}

static inline void note_interval(struct gl_stratum *stratum, struct device *device, uint32_t position, int64_t now) {
  struct gl_cadence *cadence = &stratum->rhythm;
  const int64_t start = LOAD(cadence->last_time);
  const uint32_t length = position - LOAD(cadence->last_position);
  STORE(cadence->last_time, now);
  STORE(cadence->last_position, position);
  if (!start) {
    STORE(device->last_new, now);
    return;
  }
  const bool overtaken = (int32_t)length <= 0;  // by another thread
  if (overtaken) return;

  const bool is_usual = is_alike(length, LOAD(cadence->usual_length));
  const bool is_repeated = is_alike(length, LOAD(cadence->last_length));
  const int64_t nanoseconds = now > start ? now - start : 0;
  STORE(cadence->last_length, length);
  if (!is_usual && !is_repeated) {
    add_interval(&cadence->sums.broken, length, nanoseconds);
    return;
  }
  if (!is_usual) begin_rhythm(stratum, start);
  add_alike(cadence, device, length, nanoseconds);
}

GL_HOT void gl_rhythm_note_launch(struct gl_stratum *stratum, uint8_t device, int64_t now, uint32_t stack) {
  struct device *launches = &state.devices[device % GL_ORDINALS];
  const uint32_t position = LOAD(launches->position) + 1;
  STORE(launches->position, position);
  note_interval(stratum, launches, position, now);
  note_copy(launches, stratum->counter, position, stack);
}

void gl_rhythm_note_wait(uint8_t device, uint32_t stack) {
  struct device *launches = &state.devices[device % GL_ORDINALS];
  STORE(launches->last_wait, LOAD(launches->position) + 1);
  STORE(launches->meeting_stack, stack);
}

// ---- On the worker

// Returns how far a sum is past what has been reported of it, and marks that as reported.
// A thread that was held up may have stored an older sum.
#define TAKE_GAIN(cadence, sum, signed_type)                                                      \
  ({                                                                                              \
    const signed_type gain_ = (signed_type)(LOAD((cadence)->sums.sum) - (cadence)->reported.sum); \
    (cadence)->reported.sum += gain_;                                                             \
    gain_ > 0 ? gain_ : 0;                                                                        \
  })

static struct gl_rhythm take_gains(struct gl_stratum *stratum) {
  struct gl_cadence *cadence = &stratum->rhythm;
  const struct gl_counter *counter = stratum->counter;
  struct gl_rhythm rhythm = {
      .counter = counter->id,
      .name = counter->name,
      .kind = counter->kind,
      .device = counter->device,
      .direction = counter->direction,
  };
  rhythm.alike = TAKE_GAIN(cadence, alike.count, int32_t);
  rhythm.broken = TAKE_GAIN(cadence, broken.count, int32_t);
  if (!rhythm.alike && !rhythm.broken) return rhythm;

  rhythm.alike_nanoseconds = TAKE_GAIN(cadence, alike.nanoseconds, int64_t);
  rhythm.broken_nanoseconds = TAKE_GAIN(cadence, broken.nanoseconds, int64_t);
  rhythm.alike_launches = TAKE_GAIN(cadence, alike.launches, int32_t);
  rhythm.broken_launches = TAKE_GAIN(cadence, broken.launches, int32_t);
  rhythm.waited = TAKE_GAIN(cadence, waited, int32_t);
  rhythm.fed = TAKE_GAIN(cadence, fed, int32_t);
  rhythm.longest = EXCHANGE(cadence->longest, 0);
  rhythm.end = LOAD(cadence->last_time);
  rhythm.position = LOAD(cadence->last_position);
  rhythm.usual = LOAD(cadence->usual_length);
  rhythm.stack = LOAD(cadence->meeting_stack);
  rhythm.began = LOAD(cadence->began);
  rhythm.last_new = LOAD(state.devices[counter->device % GL_ORDINALS].last_new);
  return rhythm;
}

static bool is_fair_share(int64_t part, int64_t rest) { return part && part >= (part + rest) / FAIR_SHARE_ONE_PART_IN; }

static bool is_worth_reporting(struct gl_cadence *cadence, const struct gl_rhythm *rhythm) {
  if (!rhythm->usual) return false;
  if (is_fair_share(rhythm->alike_launches, rhythm->broken_launches) ||
      is_fair_share(rhythm->alike_nanoseconds, rhythm->broken_nanoseconds)) {
    cadence->reports_left = REPORTS_AFTER_A_FAIR_SHARE;
    return true;
  }
  if (!cadence->reports_left) return false;
  cadence->reports_left--;
  return true;
}

// A report is one frame, so a reader votes on all of it.
void gl_rhythm_report(void) {
  static struct {  // too large for a small stack
    u64 head;
    struct gl_rhythm records[MOST_RECORDS];
  } body;
  size_t count = 0;
  for (struct gl_stratum *stratum = LOAD(state.listed); stratum; stratum = stratum->rhythm.next) {
    const struct gl_rhythm rhythm = take_gains(stratum);
    if (is_worth_reporting(&stratum->rhythm, &rhythm) && count < MOST_RECORDS) body.records[count++] = rhythm;
  }
  if (count) gl_write_records(GL_RHYTHM, &body.head, count, sizeof *body.records);
}

int64_t gl_rhythm_tick(void) {
  if (gl_due(&state.last_report, REPORT_PERIOD)) gl_rhythm_report();
  return GL_IDLE_TICK;
}
