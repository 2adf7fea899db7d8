// Whether kernel timers run: one answer for CUDA, OpenCL and whatever else is attached.
#include "core/private.h"

enum setting { UNREAD, ON, PAUSED, OFF };

// A child of a fork inherits these.
static struct {
  enum setting variable;   // GPULOG_TIMERS
  enum setting requested;  // by the program or by `control`: ON, PAUSED, or UNREAD if neither has asked
} settings;

static struct {
  uint32_t outcome;  // of attaching, or GL_NOT_ATTACHED
} state GL_STATE;

static enum setting variable(void) {
  static const char *const values[] = {"on", "paused", "off", NULL};
  if (LOAD(settings.variable) == UNREAD) STORE(settings.variable, ON + gl_env_choice("GPULOG_TIMERS", 0, values));
  return LOAD(settings.variable);
}

bool gl_timers_off(void) { return variable() == OFF; }

bool gl_timers_paused(void) {
  const enum setting requested = LOAD(settings.requested);
  return (requested == UNREAD ? variable() : requested) == PAUSED;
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

void gpulog_pause(int paused) {
  (void)EXCHANGE(settings.requested, paused ? PAUSED : ON);
  gl_tell_parts_of_pause();
  publish();
}

void gl_capture_take_request(struct gl_header *header) {
  const uint32_t request = EXCHANGE(header->pause, 0);
  if (request) gpulog_pause(request == GL_PAUSE_REQUEST);
}
