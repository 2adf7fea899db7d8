// Whether kernel timers run, and in which mode: one answer for CUDA, OpenCL and whatever else is attached.
#include "core/private.h"

// The bits of a setting, which is 0 until the variables have been read.
enum { READ = 1, PAUSED = 2, EXACT = 4, OFF = 8 };

// A child of a fork inherits these.
static struct {
  unsigned lasting;
  int64_t exact_until;  // on the monotonic clock, or 0; until then, timers run and are exact whatever the setting
} settings;

static struct {
  uint32_t outcome;  // of attaching, or GL_NOT_ATTACHED
  bool exact_required;
} state GL_STATE;

static unsigned read_variables(void) {
  static const char *const modes[] = {"light", "exact", NULL};
  static const char *const values[] = {"on", "light", "exact", "paused", "off", NULL};
  const unsigned mode = gl_env_choice("GPULOG_MODE", 0, modes) ? EXACT : 0;
  const unsigned by_value[] = {mode, 0, EXACT, mode | PAUSED, OFF};
  return READ | by_value[gl_env_choice("GPULOG_TIMERS", 0, values)];
}

static unsigned lasting_setting(void) {
  unsigned unread = 0;
  if (!LOAD(settings.lasting)) REPLACE(settings.lasting, unread, read_variables());
  return LOAD(settings.lasting);
}

bool gl_timers_off(void) { return lasting_setting() & OFF; }
bool gl_timers_paused(void) { return lasting_setting() & PAUSED && !LOAD(settings.exact_until); }

bool gl_timers_light(void) {
  return !(lasting_setting() & EXACT) && !LOAD(settings.exact_until) && !LOAD(state.exact_required);
}

static uint32_t capture(void) {
  const uint32_t outcome = LOAD(state.outcome);
  return outcome == GL_CAPTURING && gl_timers_paused() ? GL_PAUSED : outcome;
}

// It looks again, because another thread may have changed the state and published that first.
static void publish(void) {
  struct gl_header *header = gl_log_header();
  if (!header) return;
  uint32_t published;
  do {
    published = capture();
    (void)EXCHANGE(header->capture, published);
  } while (published != capture());
}

// Trouble with one API stays in view when another is timed.
void gl_capture_report(uint32_t outcome) {
  if (outcome == GL_CAPTURING) {
    uint32_t seen = LOAD(state.outcome);
    if (seen != GL_NOT_ATTACHED || !REPLACE(state.outcome, seen, outcome)) return;
  } else {
    STORE(state.outcome, outcome);
  }
  publish();
}

static void take_effect(void) {
  gl_tell_parts_of_timers();
  publish();
}

void gl_timers_require_exact(void) {
  STORE(state.exact_required, true);
  gl_tell_parts_of_timers();
}

static void change(unsigned cleared, unsigned set) {
  unsigned setting = lasting_setting();
  while (!REPLACE(settings.lasting, setting, (setting & ~cleared) | set)) continue;
}

void gpulog_pause(int paused) {
  change(PAUSED, paused ? PAUSED : 0);
  if (paused) STORE(settings.exact_until, 0);
  take_effect();
}

static void switch_mode(bool exact, int64_t length) {
  const bool for_a_while = exact && length;
  if (!for_a_while) change(PAUSED | EXACT, exact ? EXACT : 0);
  STORE(settings.exact_until, for_a_while ? gl_monotonic_clock() + length : 0);
  take_effect();
}

void gl_capture_take_request(struct gl_header *header) {
  const uint32_t request = EXCHANGE(header->pause, 0);
  if (request == GL_LIGHT_REQUEST || request == GL_EXACT_REQUEST) {
    switch_mode(request == GL_EXACT_REQUEST, LOAD(header->request_millis) * MILLISECOND);
  } else if (request) {
    gpulog_pause(request == GL_PAUSE_REQUEST);
  }

  const int64_t exact_until = LOAD(settings.exact_until);
  if (!exact_until || gl_monotonic_clock() < exact_until) return;
  STORE(settings.exact_until, 0);
  take_effect();
}
