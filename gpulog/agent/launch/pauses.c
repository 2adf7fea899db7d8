// Looks at the host at random moments, to find where it is while a device has nothing to do. Each look stands for the
// time until the next. It runs on the thread that asks about streams.
#include "launch/private.h"

#define MEAN_PERIOD (10 * MILLISECOND)
#define WRITE_PERIOD (200 * MILLISECOND)

// These hold in a long pause, whose end wakes the thread.
#define SLOW_PERIOD (100 * MILLISECOND)
#define SLOW_WRITE_PERIOD SECOND

// A look that comes so late shows that the process was stopped.
#define STOPPED_FOR SECOND

// What a look found for one device.
struct finding {
  bool counts;
  uint8_t reason;
  uint32_t stack;
};

static struct {
  struct gl_turn crediting;  // guards the next two, which the exit takes too
  struct finding findings[GL_ORDINALS];
  int64_t found_at;

  int64_t last_write;
  unsigned seed;
} state GL_STATE;

// Credits the time since the last findings to those, and puts others in their place.
static void replace_findings(const struct finding *next, unsigned devices) {
  if (!gl_turn_take(&state.crediting, SECOND)) return;
  const int64_t now = gl_monotonic_clock();
  const int64_t nanoseconds = now - state.found_at;
  state.found_at = now;
  for (unsigned device = 0; device < devices; device++) {
    struct finding found = state.findings[device];
    state.findings[device] = next ? next[device] : (struct finding){.counts = false};
    if (!found.counts) continue;
    if (nanoseconds >= STOPPED_FOR && found.reason != GL_ELSEWHERE) found = (struct finding){.reason = GL_ELSEWHERE};
    gl_idle_add((struct gl_idle){
        .nanoseconds = nanoseconds, .stack = found.stack, .device = (uint8_t)device, .reason = found.reason});
  }
  gl_turn_end(&state.crediting);
}

// A feed as it was at one moment.
struct moment {
  enum feed_phase phase;
  int64_t last_call;
  int64_t age;  // of that
};

static struct moment moment_of(const struct gl_feed *feed) {
  struct moment moment = {.phase = LOAD(feed->phase), .last_call = LOAD(feed->last_call)};
  moment.age = gl_monotonic_clock() - moment.last_call;
  return moment;
}

// Returns where the host is, or 0 if it has only just made a call.
static uint32_t place_of_host(const struct gl_feed *feed, struct moment moment) {
  if (moment.age < SHORTEST_PAUSE) return 0;
  if (moment.phase == IN_WAIT) return LOAD(feed->waiting_at);
  if (moment.phase == IN_LAUNCH) return LOAD(feed->launch_stack);
  const uint32_t stack = gl_stack_of_host();
  return stack ? stack : gl_stack_after(LOAD(feed->launch_stack));
}

static struct finding find(const struct gl_feed *feed, uint8_t device, struct moment moment, uint32_t place) {
  const struct finding nothing = {.counts = false};
  if (moment.phase == IN_WAIT) return nothing;

  const bool has_paused = moment.age >= SHORTEST_PAUSE && moment.phase != IN_LAUNCH;
  if (has_paused)
    return (struct finding){.counts = gl_device_seems_idle(device), .reason = GL_ELSEWHERE, .stack = place};
  if (moment.phase == HAS_DRAINED || gl_device_is_behind(device)) return nothing;  // idle.c has the first
  if (moment.phase == HAS_WAITED && gl_device_seems_idle(device)) {
    return (struct finding){.counts = true, .reason = GL_SYNCHRONISING, .stack = LOAD(feed->wait_stack)};
  }
  return (struct finding){.counts = true, .reason = GL_LAUNCHING, .stack = LOAD(feed->launch_stack)};
}

// Returns the age of the process's last call. The host's place is published first, since the driver may block.
static int64_t look(const struct gl_feed *feeds, unsigned devices, struct finding *findings) {
  int64_t least_age = INT64_MAX;
  for (unsigned device = 0; device < devices; device++) {
    const struct gl_feed *feed = &feeds[device];
    if (!LOAD(feed->watched)) continue;
    const struct moment moment = moment_of(feed);
    const uint32_t place = place_of_host(feed, moment);
    if (moment.age < least_age) {
      least_age = moment.age;
      STORE(gl_log_header()->stack, place);
    }
    findings[device] = find(feed, (uint8_t)device, moment, place);
  }
  return least_age;
}

int64_t gl_pauses_look(bool timers_run) {
  unsigned devices;
  const struct gl_feed *feeds = gl_feeds(&devices);
  replace_findings(NULL, devices);  // time in which the driver blocks the look is no finding's

  struct finding findings[GL_ORDINALS] = {0};
  if (!timers_run) STORE(gl_log_header()->stack, 0);
  const bool is_quiet = !timers_run || look(feeds, devices, findings) >= LONG_PAUSE;
  replace_findings(findings, devices);

  const bool due = gl_due(&state.last_write, is_quiet ? SLOW_WRITE_PERIOD : WRITE_PERIOD);
  if (due || !timers_run) gl_idle_write(timers_run);
  return is_quiet ? SLOW_PERIOD : MEAN_PERIOD / 2 + rand_r(&state.seed) % MEAN_PERIOD;
}

void gl_pauses_finish(void) {
  replace_findings(NULL, GL_ORDINALS);
  gl_idle_write(false);
}
