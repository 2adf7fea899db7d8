// The meters' public interface.
#include "meter.h"

enum { ON_DEVICE = GPULOG_DEVICE_TIME | GPULOG_GPU_ENERGY, ALL = 31 };
#define SHORTEST_HOST_ENERGY (10 * MS)  // powercap's counters move once a millisecond

struct gpulog_meter {
  unsigned what, generation;
  uint32_t name_id;
  enum { UNUSED, RUNNING, STOPPED } state;
  bool has_step;
  int64_t step;
  struct gl_caller caller;
  struct gl_region region;
  struct gl_reading *reading;
  int device_status;  // why there is no reading
  void *stream;
  u64 microjoules[DOMAINS];
  bool sensor_failed;
  char name[];
};

static bool wants(const gpulog_meter *m, int domain) { return m->what & GPULOG_GPU_ENERGY << domain; }

int gpulog_meter_create(gpulog_meter **meter, const char *name, unsigned what) {
  if (!meter) return GPULOG_INVALID;
  *meter = NULL;
  if (!name || !*name || what & ~ALL) return GPULOG_INVALID;
  if (what & ON_DEVICE && !gl_driver()) return GPULOG_NO_SENSOR;
  for (int domain = CPU; domain <= DRAM; domain++) {
    if (what & GPULOG_GPU_ENERGY << domain && !gl_host_energy(domain, &(u64){0})) return GPULOG_NO_SENSOR;
  }
  const size_t size = strlen(name) + 1;
  gpulog_meter *m = calloc(1, sizeof *m + size);
  if (!m) return GPULOG_NO_MEMORY;
  m->what = what;
  m->generation = ~0U;
  memcpy(m->name, name, size);
  *meter = m;
  return GPULOG_OK;
}

// Forgets the last reading. Readings still work when there is no log to export them to.
static void reset(gpulog_meter *m) {
  if (m->generation != gl_log.generation) {
    m->name_id = gl_open(true) ? gl_name(m->name) : 0;
    m->generation = gl_log.generation;
    m->reading = NULL;  // if there is one, it is the parent process's
  }
  gl_reading_release(m->reading);
  m->reading = NULL;
  m->state = UNUSED;
  m->device_status = GPULOG_NOT_MEASURED;
  m->sensor_failed = false;
  m->region = (struct gl_region){.name = m->name_id};
}

void gpulog_meter_destroy(gpulog_meter *m) {
  if (!m) return;
  if (m->state == RUNNING && gpulog_meter_stop(m) == GPULOG_MISUSE && m->reading) {
    m->reading->status = GPULOG_MISUSE;
    gl_reading_submit(m->reading, &(struct gl_region){.name = m->name_id});
  }
  if (m->generation == gl_log.generation) gl_reading_release(m->reading);
  free(m);
}

int gpulog_meter_start(gpulog_meter *m, void *stream) {
  if (!m) return GPULOG_INVALID;
  if (m->state == RUNNING && m->generation == gl_log.generation) return GPULOG_MISUSE;
  reset(m);
  for (int domain = CPU; domain <= DRAM; domain++) {
    if (wants(m, domain) && !gl_host_energy(domain, &m->microjoules[domain])) return GPULOG_NO_SENSOR;
  }
  if (m->what & ON_DEVICE) {
    m->stream = stream;
    m->device_status = gl_reading_start(&m->reading, stream, wants(m, GPU));
    if (m->device_status == GPULOG_NO_MEMORY) {
      gl_drop(GPULOG_TRACER, 1);
    } else if (m->device_status && m->device_status != GPULOG_NOT_MEASURED) {
      return m->device_status;
    }
  }
  m->state = RUNNING;
  gl_region_begin(&m->region, &m->caller);
  m->caller.bits = 0;
  return GPULOG_OK;
}

int gpulog_meter_stop(gpulog_meter *m) {
  if (!m) return GPULOG_INVALID;
  struct gl_region *r = &m->region;
  if (m->state != RUNNING || m->generation != gl_log.generation || r->thread != gl_thread()) return GPULOG_MISUSE;
  const int status = m->reading ? gl_reading_stop(m->reading, m->stream) : GPULOG_OK;
  gl_region_end(r);
  m->state = STOPPED;
  if (m->has_step) {
    r->step = m->step;
    r->flags |= GL_HAS_STEP;
    m->has_step = false;
  }
  for (int domain = CPU; domain <= DRAM; domain++) {
    u64 now;
    if (!wants(m, domain) || r->end - r->start < SHORTEST_HOST_ENERGY) continue;
    m->sensor_failed |= !gl_host_energy(domain, &now);
    if (m->sensor_failed) continue;
    r->energy[domain] = (double)(now - m->microjoules[domain]) / 1e6;
    r->flags |= GL_HAS_ENERGY << domain;
  }
  if (m->reading) {
    gl_reading_submit(m->reading, r);
  } else {
    WRITE_RECORD(GL_REGION, *r);
  }
  return status == GPULOG_NOT_MEASURED ? GPULOG_OK : status;
}

int gpulog_meter_read(gpulog_meter *m, unsigned what, double *value) {
  const bool energy = what && !(what & ~GPULOG_SYSTEM_ENERGY);
  if (!m || !value || !(energy || what == GPULOG_HOST_TIME || what == GPULOG_DEVICE_TIME)) return GPULOG_INVALID;
  if (m->state != STOPPED || m->generation != gl_log.generation) return GPULOG_MISUSE;
  if (energy && what & ~m->what) return GPULOG_NOT_MEASURED;
  const struct gl_region *r = &m->region;
  if (what & ON_DEVICE) {
    if (!m->reading) return m->device_status;
    gl_reading_wait(m->reading);
    const int status = energy ? m->reading->energy_status : m->reading->status;
    if (status) return status;
    r = &m->reading->region;
  }
  if (what == GPULOG_HOST_TIME && !(r->flags & GL_HAS_HOST_TIME)) return GPULOG_NOT_MEASURED;
  double sum = energy ? 0 : (double)(what == GPULOG_HOST_TIME ? r->end - r->start : r->device_time) / 1e9;
  for (int domain = 0; energy && domain < DOMAINS; domain++) {
    if (!(what & GPULOG_GPU_ENERGY << domain)) continue;
    if (!(r->flags & GL_HAS_ENERGY << domain)) return m->sensor_failed ? GPULOG_NO_SENSOR : GPULOG_TOO_SHORT;
    sum += r->energy[domain];
  }
  *value = sum;
  return GPULOG_OK;
}

int gpulog_meter_parent(gpulog_meter *m, const char *traceparent) {
  return m && traceparent && gl_parse_traceparent(traceparent, &m->caller) ? GPULOG_OK : GPULOG_INVALID;
}

int gpulog_meter_step(gpulog_meter *m, long long step) {
  if (!m) return GPULOG_INVALID;
  m->has_step = true;
  m->step = step;
  return GPULOG_OK;
}

int gpulog_meter_attribute(gpulog_meter *m, const char *key, const char *value) {
  if (!m || !key || !*key || strchr(key, '=') || !value) return GPULOG_INVALID;
  if (m->state != RUNNING) return GPULOG_MISUSE;
  struct gl_text text;
  text.bytes = 0;
  text.body[0] = m->region.id;
  gl_text_add(&text, "%.256s=%.1024s", key, value);
  gl_text_frame(GL_NOTE, &text);
  return GPULOG_OK;
}

int gpulog_meter_opencl(gpulog_meter *m, void *first, void *last, long long step) {
  if (!m || !first || !last) return GPULOG_INVALID;
  if (m->state == RUNNING) return GPULOG_MISUSE;
  reset(m);
  struct gl_reading *r = calloc(1, sizeof *r);
  if (!r) return GPULOG_NO_MEMORY;
  r->references = 2;
  r->region = (struct gl_region){.parent = gl_region_current(), .name = m->name_id, .thread = gl_thread(), .count = 1};
  r->region.id = gl_region_id(r->region.parent);
  if (step >= 0) {
    r->region.step = step;
    r->region.flags = GL_HAS_STEP;
  }
  const int status = gl_opencl_profile(r, first, last);
  if (status) {
    free(r);
    return status;
  }
  m->reading = r;
  m->state = STOPPED;
  return GPULOG_OK;
}
