// The commands that the layer has seen enqueued. The worker asks whether they have ended, which costs
// a driver less than a callback does.
#include "opencl/private.h"

// Commands mostly end in order, so after many that have not ended the rest can wait.
enum { MAX_COMMANDS = 65536, COMMANDS_BETWEEN_WAKES = 1024, MAX_UNFINISHED_IN_A_SWEEP = 256 };

#define SWEEP_PERIOD (20 * MILLISECOND)

// The first command that starts at once sets the device's clock, and is off by any wait that goes
// unseen. So sweeps are frequent until there has been one, or for the first second.
#define FIRST_SWEEP_PERIOD MILLISECOND
#define FIRST_SWEEPS_FOR SECOND
#define HELD_UP_AFTER (2 * FIRST_SWEEP_PERIOD)

// How long a thread of the program waits for a sweep. It may be in a callback, and hold a lock that the sweep needs.
#define SWEEP_PATIENCE (200 * MILLISECOND)
#define POLL_MICROSECONDS 20

struct command {
  struct gl_link link;
  void *event;
  struct opencl_device *device;
  struct enqueue_window enqueued;
  struct gl_work work;
};

static struct {
  struct gl_queue queue;
  int count;
  int64_t first_enqueued;  // on the wall clock, or 0
  bool one_started_at_once;
  struct gl_turn turn;  // to go through the queue
  u64 sweeps_asked_for;
  u64 sweeps_answered;
} state GL_STATE;

void gl_opencl_watch(void *queue, void *event, struct gl_work work, struct enqueue_window enqueued) {
  struct opencl_device *device = gl_opencl_device_of(queue);
  struct command *command = device && LOAD(state.count) < MAX_COMMANDS ? malloc(sizeof *command) : NULL;
  if (!command) {
    release_event(event);
    gl_drop(GPULOG_TRACER, 1);
    return;
  }
  work.count = 1;
  work.device = gl_opencl_device_index(device);
  work.stream = (uint32_t)((uintptr_t)queue >> 4);  // a queue has no id, and its address is aligned
  work.region = gl_region_current();
  enqueued.held_up = enqueued.not_after - enqueued.not_before > HELD_UP_AFTER;
  *command = (struct command){.event = event, .device = device, .enqueued = enqueued, .work = work};

  const int count = ADD(state.count, 1);
  gl_queue_add(&state.queue, &command->link);
  const bool first_ever = !LOAD(state.first_enqueued);
  if (first_ever) STORE(state.first_enqueued, enqueued.not_after);
  if (first_ever || count % COMMANDS_BETWEEN_WAKES == 0) gl_worker_wake();
}

static void write_work(const struct command *command, bool complete) {
  struct gl_work work = command->work;
  struct command_times times;
  if (complete && gl_opencl_read_times(command->device, command->event, command->event, command->enqueued, &times)) {
    work.queued = times.queued;
    work.submitted = times.submitted;
    work.start = times.start;
    work.end = times.end;
  } else {
    work.start = command->enqueued.not_after;
    work.end = work.start;
    work.flags = GL_UNTIMED;
  }
  GL_WRITE_RECORD(GL_WORK, work);
}

struct sweep {
  bool last;   // commands that have not ended are written untimed
  bool whole;  // a thread waits for every command that has ended
  int64_t began;
  int unfinished;
};

static enum gl_visit visit(struct gl_link *link, void *context) {
  struct command *command = (struct command *)link;
  struct sweep *sweep = context;
  int status = STATUS_COMPLETE;
  ask(command->event, FN_EVENT_INFO, ASK_EVENT_STATUS, sizeof status, &status);
  if (status > STATUS_COMPLETE && !sweep->last) {
    const bool waited_long = sweep->began - command->enqueued.not_after > HELD_UP_AFTER;
    if (status > STATUS_RUNNING && waited_long) command->enqueued.held_up = true;
    sweep->unfinished++;
    return sweep->whole || sweep->unfinished < MAX_UNFINISHED_IN_A_SWEEP ? GL_KEEP : GL_KEEP_THE_REST;
  }
  write_work(command, status == STATUS_COMPLETE);
  if (!command->enqueued.held_up) state.one_started_at_once = true;
  release_event(command->event);
  free(command);
  ADD(state.count, -1);
  gl_worker_progress();
  return GL_REMOVE;
}

static void sweep_commands(struct sweep sweep) {
  if (!gl_turn_take(&state.turn, SWEEP_PATIENCE)) {
    if (sweep.last) gl_drop(GPULOG_TRACER, (u64)LOAD(state.count));
    return;
  }
  const u64 asked_for = LOAD(state.sweeps_asked_for);
  sweep.whole = asked_for != LOAD(state.sweeps_answered);
  gl_queue_sweep(&state.queue, visit, &sweep);
  STORE(state.sweeps_answered, asked_for);
  gl_turn_end(&state.turn);
}

int64_t gl_opencl_tick(void) {
  const int64_t first_enqueued = LOAD(state.first_enqueued);
  if (!first_enqueued) return GL_IDLE_TICK;
  const bool had_commands = LOAD(state.count);
  const int64_t now = gl_wall_clock();
  sweep_commands((struct sweep){.began = now});

  const bool setting_the_clock = !state.one_started_at_once && now - first_enqueued < FIRST_SWEEPS_FOR;
  if (setting_the_clock) return FIRST_SWEEP_PERIOD;
  return had_commands ? SWEEP_PERIOD : GL_IDLE_TICK;
}

void gl_opencl_finish_commands(void) { sweep_commands((struct sweep){.last = true}); }

void gl_opencl_release_ended(void) {
  if (!LOAD(state.count) || gl_on_worker()) return;
  const u64 request = ADD(state.sweeps_asked_for, 1);
  const int64_t deadline = gl_monotonic_clock() + SWEEP_PATIENCE;
  gl_worker_wake();
  while (LOAD(state.sweeps_answered) < request && gl_worker_start() && gl_monotonic_clock() < deadline) {
    usleep(POLL_MICROSECONDS);
  }
}

struct search {
  void *event;
  bool found;
};

static enum gl_visit look_for_event(struct gl_link *link, void *context) {
  struct search *search = context;
  search->found = ((struct command *)link)->event == search->event;
  return search->found ? GL_KEEP_THE_REST : GL_KEEP;
}

// It asks again, since a sweep may have released the event after the first answer.
void gl_opencl_discount_reference(void *event, unsigned *references) {
  if (!gl_turn_take(&state.turn, SWEEP_PATIENCE)) return;
  struct search search = {.event = event};
  gl_queue_sweep(&state.queue, look_for_event, &search);
  const int error = ask_next(event, FN_EVENT_INFO, ASK_EVENT_REFERENCES, sizeof *references, references);
  if (!error && search.found) --*references;
  gl_turn_end(&state.turn);
}
