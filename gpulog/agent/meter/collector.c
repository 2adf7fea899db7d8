// Readings on a CUDA stream: their two events, and their completion once the GPU has reached both.
// The worker completes them in the background, unless a thread that reads one gets there first.
#include "meter/private.h"

// The GPU mostly finishes in order, so after many readings that are not ready the rest can wait.
enum { READINGS_BETWEEN_WAKES = 2048, MAX_UNREADY_IN_A_SWEEP = 64 };

#define COUNTER_STEP (100 * MILLISECOND)  // the energy counter moves ten times a second
#define SHORTEST_ENERGY_READING (10 * COUNTER_STEP)
#define ENERGY_TICK (5 * MILLISECOND)
// Reading the counter takes milliseconds, so readings that are this close together share one.
#define COUNTER_REUSE (20 * MILLISECOND)

static struct {
  struct gl_queue queue;
  unsigned submitted;
} state GL_STATE;

struct sweep {
  bool last;  // a reading that is not ready fails
  int unready;
  bool energy_pending;
  struct counter_reading recent;
};

// An event that is recorded during a capture would become part of the program's graph.
static int check_not_capturing(void *stream) {
  int capturing = 0;
  const int error = gl_cuda()->StreamIsCapturing(stream, &capturing);
  if (capturing || error == CUDA_IMPLICIT_CAPTURE) return GPULOG_NOT_MEASURED;
  return error ? GPULOG_CUDA_FAILED : GPULOG_OK;
}

static void enqueue(struct reading *reading) {
  const bool urgent = reading->gpu || ADD(state.submitted, 1) % READINGS_BETWEEN_WAKES == 0;
  gl_queue_add(&state.queue, &reading->link);
  if (urgent) gl_worker_wake();
}

int gl_reading_start(void *stream, bool energy, struct reading **started) {
  // Without a worker, nothing else would return readings to their pools.
  if (!gl_worker_start()) gl_collector_tick();

  struct gl_context context;
  if (!gl_context_of_stream(stream, &context)) return GPULOG_CUDA_FAILED;
  struct reading *reading = NULL;
  int status = check_not_capturing(stream);
  if (!status) status = gl_reading_take(context, energy, &reading);
  if (status) return status;

  if (gl_cuda()->EventRecord(reading->start_event, stream)) {
    reading->references = 1;
    gl_reading_release(reading);
    return GPULOG_CUDA_FAILED;
  }
  if (energy) enqueue(reading);  // the counter is first read when the GPU reaches the start
  *started = reading;
  return GPULOG_OK;
}

int gl_reading_stop(struct reading *reading, void *stream) {
  if (!gl_stream_alive(stream)) return GPULOG_CUDA_FAILED;
  const int status = check_not_capturing(stream);
  if (status) return status;
  return gl_cuda()->EventRecord(reading->stop_event, stream) ? GPULOG_CUDA_FAILED : GPULOG_OK;
}

void gl_reading_submit(struct reading *reading, const struct gl_region *region, int stop_status) {
  reading->region = *region;
  reading->stop_status = stop_status;
  STORE(reading->stopped, true);
  const bool queued_at_start = reading->gpu;
  if (!queued_at_start) enqueue(reading);
}

// Leaves the GPU's counter in sweep->recent.
static bool read_counter(struct sweep *sweep, void *gpu) {
  const int64_t now = gl_monotonic_clock();
  if (sweep->recent.gpu == gpu && now - sweep->recent.time < COUNTER_REUSE) return true;
  u64 millijoules;
  if (!gl_nvml_energy(gpu, &millijoules)) return false;
  sweep->recent = (struct counter_reading){.gpu = gpu, .millijoules = millijoules, .time = now};
  return true;
}

static void read_first_energy(struct reading *reading, struct sweep *sweep) {
  if (LOAD(reading->first_energy.time)) return;
  const bool gpu_reached_start = !gl_cuda()->EventQuery(reading->start_event);
  if (!gpu_reached_start || !read_counter(sweep, reading->gpu)) return;
  reading->first_energy.millijoules = sweep->recent.millijoules;
  STORE(reading->first_energy.time, sweep->recent.time);
}

// Returns a gpulog_status. If the counter was read late at either end, or stands still, the difference
// is not the reading's energy.
static int measure_energy(const struct reading *reading, struct sweep *sweep, int64_t device_time, double *joules) {
  if (device_time < SHORTEST_ENERGY_READING) return GPULOG_TOO_SHORT;
  const int64_t first_time = LOAD(reading->first_energy.time);
  if (!first_time || !read_counter(sweep, reading->gpu)) return GPULOG_NO_SENSOR;

  const int64_t counted_time = sweep->recent.time - first_time;
  const bool on_time = llabs(counted_time - device_time) <= COUNTER_STEP + device_time / 10;
  if (!on_time || sweep->recent.millijoules <= reading->first_energy.millijoules) return GPULOG_NO_SENSOR;
  *joules = (double)(sweep->recent.millijoules - reading->first_energy.millijoules) / 1e3;
  return GPULOG_OK;
}

struct outcome {
  int time_status;
  int64_t device_time;
  int energy_status;
  double joules;
};

// Of the threads that get here with a reading, the first writes its region.
static void publish(struct reading *reading, struct outcome outcome) {
  const bool claimed_already = EXCHANGE(reading->claimed, true);
  if (claimed_already) return;

  struct gl_region *region = &reading->region;
  if (!outcome.time_status) {
    region->device_time = outcome.device_time;
    region->flags |= GL_HAS_DEVICE_TIME;
  }
  if (reading->gpu && !outcome.energy_status) {
    region->energy[GPU] = outcome.joules;
    region->flags |= GL_HAS_ENERGY << GPU;
  }
  reading->time_status = outcome.time_status;
  reading->energy_status = outcome.energy_status;
  STORE(reading->done, true);

  if (outcome.time_status && outcome.time_status != GPULOG_NOT_MEASURED) gl_drop(GPULOG_TRACER, 1);
  GL_WRITE_RECORD(GL_REGION, *region);
}

// Completes a stopped reading, unless the GPU has yet to reach its stop.
static bool try_to_complete(struct reading *reading, bool context_alive, struct sweep *sweep) {
  struct outcome outcome = {.time_status = reading->stop_status};
  if (!outcome.time_status && !context_alive) outcome.time_status = GPULOG_CUDA_FAILED;
  if (!outcome.time_status) {
    const int error = gl_cuda_elapsed(reading->start_event, reading->stop_event, &outcome.device_time);
    if (error == CUDA_NOT_READY && !sweep->last) return false;
    outcome.time_status = error ? GPULOG_CUDA_FAILED : GPULOG_OK;
  }
  outcome.energy_status = outcome.time_status;
  if (reading->gpu && !outcome.time_status) {
    outcome.energy_status = measure_energy(reading, sweep, outcome.device_time, &outcome.joules);
  }
  publish(reading, outcome);
  return true;
}

// Takes a reading as far as the GPU has come, and reports whether that is its end.
static bool advance(struct reading *reading, struct sweep *sweep) {
  if (LOAD(reading->claimed)) return true;
  const bool worth_asking = sweep->last || reading->gpu || sweep->unready < MAX_UNREADY_IN_A_SWEEP;
  if (!worth_asking) return false;
  const bool context_alive = gl_context_alive(gl_reading_context(reading));
  if (reading->gpu && context_alive) read_first_energy(reading, sweep);
  return LOAD(reading->stopped) && try_to_complete(reading, context_alive, sweep);
}

static enum gl_visit visit(struct gl_link *link, void *context) {
  struct reading *reading = (struct reading *)link;
  struct sweep *sweep = context;
  if (advance(reading, sweep)) {
    gl_reading_release(reading);
    gl_worker_progress();
    return GL_REMOVE;
  }
  sweep->unready++;
  if (reading->gpu) sweep->energy_pending = true;
  return GL_KEEP;
}

static int64_t collect(bool last) {
  if (gl_queue_empty(&state.queue)) return GL_IDLE_TICK;
  GL_OWN_CALLS();
  struct sweep sweep = {.last = last};
  gl_queue_sweep(&state.queue, visit, &sweep);
  return sweep.energy_pending ? ENERGY_TICK : GL_IDLE_TICK;
}

int64_t gl_collector_tick(void) { return collect(false); }
void gl_collector_finish(void) { collect(true); }

void gl_reading_wait(struct reading *reading) {
  if (reading->pool && !LOAD(reading->claimed)) {
    GL_OWN_CALLS();
    const bool context_alive = gl_context_alive(gl_reading_context(reading));
    if (context_alive && !reading->stop_status) gl_cuda()->EventSynchronize(reading->stop_event);
    try_to_complete(reading, context_alive, &(struct sweep){.last = true});
  }
  while (!LOAD(reading->done)) usleep(20);
}
