// Launches under exact timers are counted until their records are written, so that a process that is killed loses none.
//
// A kill must not leave a launch in both a record and a count, either. So a counter has its total of recorded launches
// twice: as it will be once the frame at hand is in the ring, and as it was before. The header's frame_end tells a
// reader which of the two holds.
#include "launch/private.h"

static struct {
  struct gl_lock lock;  // one frame is written at a time
} state GL_STATE;

static void change_awaited(struct gl_awaited launch, int64_t sign) {
  if (!launch.stratum) return;
  if (launch.bytes) ADD(launch.stratum->counter->awaited_bytes, sign * (int64_t)launch.bytes);
  ADD(launch.stratum->counter->awaited, sign);
}

void gl_await(struct gl_awaited launch) { change_awaited(launch, 1); }
void gl_await_no_more(struct gl_awaited launch) { change_awaited(launch, -1); }

static void prepare(struct gl_awaited launch) {
  if (!launch.stratum) return;
  struct gl_counter *counter = launch.stratum->counter;
  STORE(counter->recording, counter->recording + 1);
  STORE(counter->recording_bytes, counter->recording_bytes + (int64_t)launch.bytes);
}

static void confirm(struct gl_awaited launch) {
  if (!launch.stratum) return;
  struct gl_counter *counter = launch.stratum->counter;
  STORE(counter->recorded, counter->recording);
  STORE(counter->recorded_bytes, counter->recording_bytes);
}

static void learn_times(const struct gl_work *work, const struct gl_awaited *launches, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const bool timed = launches[i].stratum && !(work[i].flags & GL_UNTIMED);
    if (timed) gl_progress_learn(launches[i].stratum, work[i].end - work[i].start);
  }
}

void gl_write_awaited(u64 *body, const struct gl_awaited *launches, size_t count) {
  if (!count) return;
  learn_times((const struct gl_work *)(body + 1), launches, count);
  GL_HOLD(held, state.lock, PART);
  if (!held) {
    gl_write_records(GL_WORK, body, count, sizeof(struct gl_work));
    for (size_t i = 0; i < count; i++) gl_await_no_more(launches[i]);
    return;
  }
  STORE(gl_log_header()->frame_end, 0);
  for (size_t i = 0; i < count; i++) prepare(launches[i]);
  gl_write_announced_work(body, count);
  for (size_t i = 0; i < count; i++) confirm(launches[i]);
}
