// Puts CUPTI's times on the wall clock.
//
// They are on it already, except under WSL and when a guest gives CUPTI a clock of its own, as PyTorch
// does with the processor's ticks. Then readings of both clocks, side by side, give a line between them.
#include "cupti/private.h"

// The first two readings are this far apart. Later ones make the slope more exact.
#define FIRST_BASELINE (5 * MILLISECOND)

struct reading {
  u64 ticks;
  int64_t wall;
  int64_t monotonic;
};

static struct {
  struct gl_lock lock;
  cupti_clock_fn clock;  // null while CUPTI is on the wall clock
  struct reading first;
  struct clock_fit fit;
} state GL_STATE;

int64_t gl_wall_time(const struct clock_fit *fit, u64 timestamp) {
  if (fit->kind == FIT_SAME_CLOCK) return (int64_t)timestamp;
  if (fit->kind == FIT_UNKNOWN || !timestamp) return 0;
  const int64_t ticks = (int64_t)(timestamp - fit->ticks);
  const bool from_before_the_change = llabs((int64_t)timestamp - fit->wall) < llabs(ticks);
  if (from_before_the_change) return (int64_t)timestamp;
  return fit->wall + (int64_t)((double)ticks * fit->nanoseconds_per_tick);
}

struct clock_fit gl_clock_fit(void) {
  if (!LOAD(state.clock)) return (struct clock_fit){.kind = FIT_SAME_CLOCK};
  GL_HOLD(held, state.lock, PART);
  return held ? state.fit : (struct clock_fit){.kind = FIT_UNKNOWN};
}

// Keeps the try that was interrupted least.
static struct reading read_clocks(cupti_clock_fn clock) {
  gl_assert_unlocked();
  struct reading best = {0};
  u64 shortest = ~0ULL;
  for (int i = 0; i < 5; i++) {
    struct reading reading;
    reading.ticks = clock();
    reading.wall = gl_wall_clock();
    reading.monotonic = gl_monotonic_clock();
    const u64 length = clock() - reading.ticks;
    if (length >= shortest) continue;
    shortest = length;
    best = reading;
  }
  return best;
}

// The slope comes from the monotonic clock, so that a step of the wall clock changes no duration.
static struct clock_fit line_through(struct reading first, struct reading latest) {
  const double nanoseconds = (double)(latest.monotonic - first.monotonic);
  const double ticks = (double)(latest.ticks - first.ticks + 1);  // never 0
  return (struct clock_fit){
      .kind = FIT_LINE, .ticks = latest.ticks, .wall = latest.wall, .nanoseconds_per_tick = nanoseconds / ticks};
}

void gl_clock_calibrate(void) {
  const cupti_clock_fn clock = LOAD(state.clock);
  if (!clock) return;
  const struct reading latest = read_clocks(clock);
  GL_HOLD(held, state.lock, PART);
  if (held && state.clock == clock) state.fit = line_through(state.first, latest);
}

static void follow(cupti_clock_fn clock) {
  const struct reading first = read_clocks(clock);
  usleep(FIRST_BASELINE / MICROSECOND);
  const struct reading latest = read_clocks(clock);

  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  state.first = first;
  state.fit = line_through(first, latest);
  STORE(state.clock, clock);
}

static uint64_t cupti_own_clock(void) {
  uint64_t now = 0;
  gl_cupti()->GetTimestamp(&now);
  return now;
}

void gl_clock_start(void) {
  const int64_t before = gl_wall_clock();
  const int64_t now = (int64_t)cupti_own_clock();
  const bool on_wall_clock = now > before - SECOND && now < gl_wall_clock() + SECOND;
  if (now && !on_wall_clock) follow(cupti_own_clock);
}

// CUPTI cannot convert the times of work under way once its clock has changed, so that is taken first.
int gl_clock_change(cupti_clock_fn clock) {
  if (clock == LOAD(state.clock)) return 0;
  gl_buffers_settle();
  gl_kinds_suspend();
  if (!gl_guest_in_callback()) gl_buffers_flush(FLUSH_FORCED);
  follow(clock);
  const int result = gl_cupti()->ActivityRegisterTimestampCallback(clock);
  gl_kinds_resume();
  return result;
}
