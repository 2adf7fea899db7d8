// The meters' public interface.
#include "meter/private.h"
#include "opencl/opencl.h"

enum {
  ON_DEVICE = GPULOG_DEVICE_TIME | GPULOG_GPU_ENERGY,
  HOST_ENERGY = GPULOG_CPU_ENERGY | GPULOG_DRAM_ENERGY,
  ALL_QUANTITIES = GPULOG_HOST_TIME | GPULOG_DEVICE_TIME | GPULOG_SYSTEM_ENERGY,
};

#define SHORTEST_HOST_ENERGY_READING (10 * MILLISECOND)  // powercap's counters move once a millisecond
#define NO_GENERATION (~0U)

struct gpulog_meter {
  unsigned quantities;
  unsigned generation;  // of the process that name_id and the reading belong to
  uint32_t name_id;
  enum { UNUSED, RUNNING, STOPPED } phase;

  // For the next reading.
  bool has_step;
  int64_t step;
  struct gl_caller caller;

  // The reading that is under way, or else the last.
  struct gl_region region;
  void *stream;
  struct reading *reading;  // its part on the device
  int why_no_reading;
  u64 first_microjoules[ENERGY_DOMAINS];
  bool sensor_failed;

  char name[];
};

static bool includes(unsigned quantities, enum energy_domain domain) {
  return quantities & GPULOG_GPU_ENERGY << domain;
}

static bool in_phase(const gpulog_meter *meter, unsigned phase) {
  return meter->phase == phase && meter->generation == gl_generation();
}

static bool read_host_counters(unsigned quantities, u64 microjoules[ENERGY_DOMAINS]) {
  for (enum energy_domain domain = CPU; domain <= DRAM; domain++) {
    if (includes(quantities, domain) && !gl_powercap_energy(domain, &microjoules[domain])) return false;
  }
  return true;
}

int gpulog_meter_create(gpulog_meter **created, const char *name, unsigned quantities) {
  if (!created) return GPULOG_INVALID;
  *created = NULL;
  if (!name || !*name || quantities & ~ALL_QUANTITIES) return GPULOG_INVALID;
  if (quantities & ON_DEVICE && !gl_cuda_load()) return GPULOG_NO_SENSOR;
  u64 microjoules[ENERGY_DOMAINS];
  if (!read_host_counters(quantities, microjoules)) return GPULOG_NO_SENSOR;

  const size_t name_size = strlen(name) + 1;
  gpulog_meter *meter = calloc(1, sizeof *meter + name_size);
  if (!meter) return GPULOG_NO_MEMORY;
  meter->quantities = quantities;
  meter->generation = NO_GENERATION;
  memcpy(meter->name, name, name_size);
  *created = meter;
  return GPULOG_OK;
}

// Readings still work when there is no log to export them to.
static void join_this_process(gpulog_meter *meter) {
  gl_start(GL_MAKE_FOLDER);
  if (meter->quantities & HOST_ENERGY) gl_worker_start();  // it follows the counters as they wrap
  meter->name_id = gl_region_name(meter->name);
  meter->generation = gl_generation();
  meter->reading = NULL;  // if there is one, it is the parent process's
}

static void forget_last_reading(gpulog_meter *meter) {
  if (meter->generation != gl_generation()) join_this_process(meter);
  if (meter->reading) gl_reading_release(meter->reading);
  meter->reading = NULL;
  meter->phase = UNUSED;
  meter->why_no_reading = GPULOG_NOT_MEASURED;
  meter->sensor_failed = false;
  meter->region = (struct gl_region){.name = meter->name_id};
}

void gpulog_meter_destroy(gpulog_meter *meter) {
  if (!meter) return;
  if (in_phase(meter, RUNNING)) {
    const bool on_another_thread = gpulog_meter_stop(meter) == GPULOG_MISUSE;
    if (on_another_thread && meter->reading) {
      gl_reading_submit(meter->reading, &(struct gl_region){.name = meter->name_id}, GPULOG_MISUSE);
    }
  }
  if (meter->generation == gl_generation()) gl_reading_release(meter->reading);
  free(meter);
}

// A stream that is being captured, or an empty pool, leaves the rest of the reading to go ahead.
static int start_on_device(gpulog_meter *meter, void *stream) {
  meter->stream = stream;
  const int status = gl_reading_start(stream, includes(meter->quantities, GPU), &meter->reading);
  meter->why_no_reading = status;
  if (status == GPULOG_NO_MEMORY) gl_drop(GPULOG_TRACER, 1);
  return status == GPULOG_NO_MEMORY || status == GPULOG_NOT_MEASURED ? GPULOG_OK : status;
}

int gpulog_meter_start(gpulog_meter *meter, void *stream) {
  if (!meter) return GPULOG_INVALID;
  if (in_phase(meter, RUNNING)) return GPULOG_MISUSE;
  forget_last_reading(meter);
  if (!read_host_counters(meter->quantities, meter->first_microjoules)) return GPULOG_NO_SENSOR;
  const int status = meter->quantities & ON_DEVICE ? start_on_device(meter, stream) : GPULOG_OK;
  if (status) return status;

  meter->phase = RUNNING;
  const bool has_device_time = meter->reading;
  gl_region_begin(&meter->region, &meter->caller, has_device_time);
  meter->caller.id_bits = 0;
  return GPULOG_OK;
}

// A counter that has not moved is not counting, as under some hypervisors.
static void stop_host_energy(gpulog_meter *meter) {
  struct gl_region *region = &meter->region;
  if (region->end - region->start < SHORTEST_HOST_ENERGY_READING) return;
  for (enum energy_domain domain = CPU; domain <= DRAM; domain++) {
    if (!includes(meter->quantities, domain)) continue;
    u64 now;
    if (!gl_powercap_energy(domain, &now) || now == meter->first_microjoules[domain]) {
      meter->sensor_failed = true;
      continue;
    }
    region->energy[domain] = (double)(now - meter->first_microjoules[domain]) / 1e6;
    region->flags |= GL_HAS_ENERGY << domain;
  }
}

int gpulog_meter_stop(gpulog_meter *meter) {
  if (!meter) return GPULOG_INVALID;
  struct gl_region *region = &meter->region;
  if (!in_phase(meter, RUNNING) || region->thread != gl_thread_id()) return GPULOG_MISUSE;

  const int status = meter->reading ? gl_reading_stop(meter->reading, meter->stream) : GPULOG_OK;
  gl_region_end(region);
  meter->phase = STOPPED;
  if (meter->has_step) {
    region->step = meter->step;
    region->flags |= GL_HAS_STEP;
    meter->has_step = false;
  }
  if (meter->quantities & HOST_ENERGY) stop_host_energy(meter);

  if (meter->reading) {
    gl_reading_submit(meter->reading, region, status);
  } else {
    gl_region_write(region);
  }
  return status == GPULOG_NOT_MEASURED ? GPULOG_OK : status;
}

static int read_host_time(const gpulog_meter *meter, double *seconds) {
  if (!(meter->region.flags & GL_HAS_HOST_TIME)) return GPULOG_NOT_MEASURED;
  *seconds = (double)(meter->region.end - meter->region.start) / SECOND;
  return GPULOG_OK;
}

static int read_device_time(const gpulog_meter *meter, double *seconds) {
  if (!meter->reading) return meter->why_no_reading;
  gl_reading_wait(meter->reading);
  if (meter->reading->time_status) return meter->reading->time_status;
  *seconds = (double)meter->reading->region.device_time / SECOND;
  return GPULOG_OK;
}

static int read_energy(const gpulog_meter *meter, unsigned quantities, double *joules) {
  if (quantities & ~meter->quantities) return GPULOG_NOT_MEASURED;
  const struct gl_region *region = &meter->region;
  if (includes(quantities, GPU)) {
    if (!meter->reading) return meter->why_no_reading;
    gl_reading_wait(meter->reading);
    if (meter->reading->energy_status) return meter->reading->energy_status;
    region = &meter->reading->region;
  }
  double sum = 0;
  for (enum energy_domain domain = GPU; domain < ENERGY_DOMAINS; domain++) {
    if (!includes(quantities, domain)) continue;
    if (!(region->flags & GL_HAS_ENERGY << domain)) return meter->sensor_failed ? GPULOG_NO_SENSOR : GPULOG_TOO_SHORT;
    sum += region->energy[domain];
  }
  *joules = sum;
  return GPULOG_OK;
}

int gpulog_meter_read(gpulog_meter *meter, unsigned quantities, double *value) {
  const bool is_time = quantities == GPULOG_HOST_TIME || quantities == GPULOG_DEVICE_TIME;
  const bool is_energy = quantities && !(quantities & ~GPULOG_SYSTEM_ENERGY);
  if (!meter || !value || !(is_time || is_energy)) return GPULOG_INVALID;
  if (!in_phase(meter, STOPPED)) return GPULOG_MISUSE;
  if (is_energy) return read_energy(meter, quantities, value);
  return quantities == GPULOG_HOST_TIME ? read_host_time(meter, value) : read_device_time(meter, value);
}

int gpulog_meter_parent(gpulog_meter *meter, const char *traceparent) {
  if (!meter || !traceparent) return GPULOG_INVALID;
  return gl_parse_traceparent(traceparent, &meter->caller) ? GPULOG_OK : GPULOG_INVALID;
}

int gpulog_meter_step(gpulog_meter *meter, long long step) {
  if (!meter) return GPULOG_INVALID;
  meter->has_step = true;
  meter->step = step;
  return GPULOG_OK;
}

int gpulog_meter_attribute(gpulog_meter *meter, const char *key, const char *value) {
  if (!meter || !key || !*key || strchr(key, '=') || !value) return GPULOG_INVALID;
  if (!in_phase(meter, RUNNING)) return GPULOG_MISUSE;
  struct gl_text text;
  gl_text_begin(&text, meter->region.id);
  gl_text_add(&text, "%.256s=%.1024s", key, value);
  gl_write_note(&text);
  return GPULOG_OK;
}

static void on_profile_done(void *data, int status) {
  struct reading *reading = data;
  reading->time_status = status;
  reading->energy_status = GPULOG_NOT_MEASURED;
  STORE(reading->done, true);
  gl_reading_release(reading);
}

int gpulog_meter_opencl(gpulog_meter *meter, void *first, void *last, long long step) {
  if (!meter || !first || !last) return GPULOG_INVALID;
  if (in_phase(meter, RUNNING)) return GPULOG_MISUSE;
  forget_last_reading(meter);
  struct reading *reading = calloc(1, sizeof *reading);
  if (!reading) return GPULOG_NO_MEMORY;
  reading->references = 2;
  reading->region.name = meter->name_id;
  gl_region_identify(&reading->region, NULL);
  if (step >= 0) {
    reading->region.step = step;
    reading->region.flags = GL_HAS_STEP;
  }

  const int status = gl_opencl_profile(first, last, &reading->region, on_profile_done, reading);
  if (status) {
    free(reading);
    return status;
  }
  meter->reading = reading;
  meter->phase = STOPPED;
  return GPULOG_OK;
}
