// Writing the records of collectives: each at once, so that a kill or a hang loses none, but sums at high rates.
#include "nccl/private.h"

// A communicator may write once in each interval, and may save up for a burst.
#define WRITE_INTERVAL (500 * MICROSECOND)
#define BURST (1000 * WRITE_INTERVAL)
#define FLUSH_PERIOD (10 * MILLISECOND)

static struct {
  bool some_untimed;
  bool flushing_often;  // the worker will be back within FLUSH_PERIOD
  bool worker_ended;
} state GL_STATE;

void gl_nccl_note_untimed(void) { STORE(state.some_untimed, true); }
void gl_nccl_stop_holding_back(void) { STORE(state.worker_ended, true); }

int64_t gl_nccl_schedule_flush(bool busy) {
  STORE(state.flushing_often, busy);
  return busy ? FLUSH_PERIOD : GL_IDLE_TICK;
}

// Moves the sums that are in use to `records`, and returns their number.
static size_t take_sums(const struct communicator *communicator, struct gl_collective sums[OPERATIONS],
                        struct gl_collective *records) {
  size_t count = 0;
  for (unsigned operation = 0; operation < OPERATIONS; operation++) {
    if (!sums[operation].calls) continue;
    struct gl_collective *record = &records[count++];
    *record = sums[operation];
    record->communicator = communicator->hash;
    record->rank = communicator->rank;
    record->ranks = communicator->ranks;
    record->operation = (uint8_t)operation;
    if (!LOAD(state.some_untimed)) record->flags |= GL_COLLECTIVE_ALL_TIMED;
    sums[operation] = (struct gl_collective){0};
  }
  return count;
}

// Calls come before times, so that no record times a call that has not been counted.
bool gl_nccl_flush(struct communicator *communicator) {
  struct unwritten *unwritten = &communicator->unwritten;
  if (!unwritten->any) return false;
  unwritten->any = false;

  struct {
    u64 head;
    struct gl_collective records[2 * OPERATIONS];
  } body;
  size_t count = take_sums(communicator, unwritten->made, body.records);
  count += take_sums(communicator, unwritten->timed, body.records + count);
  gl_write_records(GL_COLLECTIVE, (u64 *)&body, count, sizeof *body.records);
  return true;
}

static bool take_allowance(struct unwritten *unwritten) {
  const int64_t now = gl_monotonic_clock();
  if (unwritten->paid_until > now + BURST) return false;
  unwritten->paid_until = (unwritten->paid_until > now ? unwritten->paid_until : now) + WRITE_INTERVAL;
  return true;
}

static void write_or_hold_back(struct communicator *communicator) {
  communicator->unwritten.any = true;
  if (take_allowance(&communicator->unwritten) || LOAD(state.worker_ended)) {
    gl_nccl_flush(communicator);
  } else if (!LOAD(state.flushing_often) && !EXCHANGE(state.flushing_often, true)) {
    gl_worker_wake();
  }
}

static void add_calls(struct gl_collective *sum, struct calls calls) {
  sum->calls += calls.count;
  sum->bytes += calls.bytes;
  if (calls.sequence > sum->sequence) sum->sequence = calls.sequence;
}

bool gl_nccl_report_calls(struct communicator *communicator, struct calls calls) {
  if (gl_timers_paused()) {
    gl_nccl_note_untimed();
    return false;
  }
  struct gl_collective *sum = &communicator->unwritten.made[calls.operation];
  add_calls(sum, calls);
  sum->start = gl_wall_clock();
  sum->end = sum->start;
  write_or_hold_back(communicator);
  return true;
}

static void add_time(struct gl_collective *sum, int64_t start, int64_t end) {
  if (sum->calls) {
    sum->end += end - start;
    sum->flags |= GL_COLLECTIVE_FOLDED;
  } else {
    sum->start = start;
    sum->end = end;
    sum->flags = GL_COLLECTIVE_TIMED;
  }
}

void gl_nccl_report_time(struct communicator *communicator, const struct contents *contents, int64_t start,
                         int64_t end) {
  for (size_t i = 0; i < COUNT(contents->of) && contents->of[i].count; i++) {
    struct gl_collective *sum = &communicator->unwritten.timed[contents->of[i].operation];
    add_time(sum, start, end);
    add_calls(sum, contents->of[i]);
  }
  write_or_hold_back(communicator);
}
