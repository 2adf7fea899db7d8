// The commands that the layer has seen enqueued. The worker asks whether they have ended, which costs
// a driver less than a callback does.
#include "opencl/private.h"

// Commands mostly end in order, so after many that have not ended the rest can wait.
enum { MAX_COMMANDS = 65536, COMMANDS_BETWEEN_WAKES = 1024, MAX_UNFINISHED_IN_A_SWEEP = 256 };

#define SWEEP_PERIOD (20 * MILLISECOND)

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
  bool in_use;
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
  *command = (struct command){.event = event, .device = device, .enqueued = enqueued, .work = work};

  const int count = ADD(state.count, 1);
  gl_queue_add(&state.queue, &command->link);
  const bool first_ever = !LOAD(state.in_use);  // the first commands set the clock, so they are watched closely
  if (first_ever) STORE(state.in_use, true);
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
  bool last;  // commands that have not ended are written untimed
  int64_t began;
  int unfinished;
};

static enum gl_visit visit(struct gl_link *link, void *context) {
  struct command *command = (struct command *)link;
  struct sweep *sweep = context;
  int status = STATUS_COMPLETE;
  ask(command->event, FN_EVENT_INFO, ASK_EVENT_STATUS, sizeof status, &status);
  if (status > STATUS_COMPLETE && !sweep->last) {
    const bool waited_long = sweep->began - command->enqueued.not_after > SWEEP_PERIOD / 2;
    if (status > STATUS_RUNNING && waited_long) command->enqueued.held_up = true;
    sweep->unfinished++;
    return sweep->unfinished < MAX_UNFINISHED_IN_A_SWEEP ? GL_KEEP : GL_KEEP_THE_REST;
  }
  write_work(command, status == STATUS_COMPLETE);
  release_event(command->event);
  free(command);
  ADD(state.count, -1);
  gl_worker_progress();
  return GL_REMOVE;
}

int64_t gl_opencl_tick(void) {
  if (!LOAD(state.count)) return GL_IDLE_TICK;
  gl_queue_sweep(&state.queue, visit, &(struct sweep){.began = gl_wall_clock()});
  return SWEEP_PERIOD;
}

void gl_opencl_finish_commands(void) { gl_queue_sweep(&state.queue, visit, &(struct sweep){.last = true}); }
