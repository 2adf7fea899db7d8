// How much memory the process holds, by kind.
//
// The totals are kept here and not by the exporter, which would lose count at a restart or a full ring.
// CUPTI's records of memory follow what is in use rather than what is held, so they serve only for arrays and
// modules' variables, whose sizes no call gives. The rest comes from allocations.c, physical.c and pools.c.
#include "cupti/private.h"

enum { MAX_DEFERRED = 1024, REPORTS_BETWEEN_REPEATS = 16 };

// How long a call's change waits for records that may be on their way.
#define LONGEST_DEFERRAL (2 * SECOND)

struct gauge {
  int64_t bytes;  // signed: a release can be delivered before its allocation on another thread
  int64_t peak;
};

struct change {
  size_t gauge;
  int64_t bytes;
  int64_t time;
};

static struct {
  struct gl_lock lock;
  struct gauge gauges[GAUGES];

  // Callbacks come at once and records later, so a callback's change waits for the records before it.
  struct change deferred[MAX_DEFERRED];
  size_t deferred_count;
  size_t applied_count;

  unsigned reports;

  // These are used without the lock.
  int suspensions;
  bool has_arrays;
  bool records_too_costly;  // when the kinds of record were last chosen
} state GL_STATE;

// The static functions that use the state run under its lock.

static void report(size_t index, int64_t time) {
  const struct gauge *gauge = &state.gauges[index];
  const bool of_device = index >= FIRST_DEVICE_GAUGE;
  const struct gl_memory memory = {
      .time = time,
      .bytes = gauge->bytes > 0 ? (u64)gauge->bytes : 0,
      .peak = (u64)gauge->peak,
      .kind = of_device ? GL_DEVICE_MEMORY : (uint8_t)index,
      .device = of_device ? (uint8_t)(index - FIRST_DEVICE_GAUGE) : 0,
  };
  GL_WRITE_RECORD(GL_MEMORY, memory);
}

static void apply(struct change change) {
  struct gauge *gauge = &state.gauges[change.gauge];
  gauge->bytes += change.bytes;
  if (gauge->bytes > gauge->peak) gauge->peak = gauge->bytes;
  report(change.gauge, change.time);
}

static const struct change *oldest_deferred(void) { return &state.deferred[state.applied_count % MAX_DEFERRED]; }

static void apply_oldest(void) {
  apply(*oldest_deferred());
  state.applied_count++;
}

static void catch_up(int64_t until) {
  while (state.applied_count < state.deferred_count && oldest_deferred()->time <= until) apply_oldest();
}

void gl_memory_catch_up(int64_t until) {
  GL_HOLD(held, state.lock, PART);
  if (held) catch_up(until);
}

void gl_memory_change(size_t gauge, int64_t bytes) {
  if (gauge == NO_GAUGE || !bytes) return;
  GL_HOLD(held, state.lock, PART);
  if (!held) {
    gl_drop(GPULOG_TRACER, 1);
    return;
  }
  if (state.deferred_count - state.applied_count == MAX_DEFERRED) apply_oldest();
  state.deferred[state.deferred_count % MAX_DEFERRED] =
      (struct change){.gauge = gauge, .bytes = bytes, .time = gl_wall_clock()};
  state.deferred_count++;
}

size_t gl_device_gauge(uint32_t device) { return device < MAX_DEVICES ? FIRST_DEVICE_GAUGE + device : NO_GAUGE; }

size_t gl_location_gauge(struct memory_location location, uint32_t allocation_type) {
  if (allocation_type == ALLOCATION_MANAGED) return GL_MAPPED_MEMORY;
  return location.type == LOCATION_DEVICE ? gl_device_gauge(location.device) : GL_PINNED_MEMORY;
}

static size_t gauge_of(const struct memory_activity *record) {
  switch (record->memory_kind) {
    case MEMORY_MANAGED_STATIC:
      return GL_MAPPED_MEMORY;
    case MEMORY_ARRAY:
    case MEMORY_DEVICE_STATIC:
      return gl_device_gauge(record->device);
    default:
      return NO_GAUGE;
  }
}

void gl_memory_record(const struct memory_activity *record, int64_t time) {
  const size_t gauge = gauge_of(record);
  if (gauge == NO_GAUGE) return;
  const int64_t bytes = record->operation == MEMORY_RELEASED ? -(int64_t)record->bytes : (int64_t)record->bytes;
  gl_allocations_note_record(record->context, gauge, bytes);

  GL_HOLD(held, state.lock, PART);
  if (!held) {
    gl_drop(GPULOG_TRACER, 1);
    return;
  }
  catch_up(time);
  apply((struct change){.gauge = gauge, .bytes = bytes, .time = time});
}

// CUPTI cannot leave out the records of a pool's allocations, which take twice as long as the allocations do.
static bool records_too_costly(void) { return gl_pools_busy() && !LOAD(state.has_arrays); }

bool gl_memory_records_unwanted(void) { return LOAD(state.suspensions) > 0 || records_too_costly(); }

void gl_memory_suspend_records(bool suspended) {
  ADD(state.suspensions, suspended ? 1 : -1);
  gl_kinds_apply();
}

static void review_records(void) {
  const bool too_costly = records_too_costly();
  const bool before = EXCHANGE(state.records_too_costly, too_costly);
  if (too_costly != before) gl_kinds_apply();
}

void gl_on_array_create(const struct driver_call *call) {
  if (call->site != CALL_ENTERING || !gl_cupti_timing()) return;
  gl_pools_measure();
  const bool had_arrays = EXCHANGE(state.has_arrays, true);
  if (!had_arrays && gl_pools_busy()) gl_kinds_apply();
}

static int64_t status_bytes(const char *status, const char *key) {
  const char *line = strstr(status, key);
  return line ? strtoll(line + strlen(key), NULL, 10) * 1024 : 0;
}

// Its bytes are 0 if they cannot be read.
static struct gauge resident_set(void) {
  char status[4096];
  gl_read_file("/proc/self/status", status, sizeof status);
  const int64_t bytes = status_bytes(status, "VmRSS:");
  const int64_t peak = status_bytes(status, "VmHWM:");
  return (struct gauge){.bytes = bytes, .peak = peak > bytes ? peak : bytes};
}

// Reads the figures of the pools and the host. Now and then it repeats the others, for an exporter that has restarted.
void gl_memory_report(void) {
  review_records();
  gl_pools_measure();
  const struct gauge host = resident_set();
  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  const int64_t now = gl_wall_clock();
  catch_up(gl_buffers_outstanding() ? now - LONGEST_DEFERRAL : now);

  const bool host_changed = host.bytes && host.bytes != state.gauges[GL_HOST_MEMORY].bytes;
  if (host_changed) state.gauges[GL_HOST_MEMORY] = host;
  const bool repeat_all = state.reports++ % REPORTS_BETWEEN_REPEATS == 0;
  if (!repeat_all) {
    if (host_changed) report(GL_HOST_MEMORY, now);
    return;
  }
  for (size_t gauge = 0; gauge < GAUGES; gauge++) {
    const bool known_from_the_start = gauge == GL_PINNED_MEMORY || gauge == GL_MAPPED_MEMORY;
    if (known_from_the_start || state.gauges[gauge].peak) report(gauge, now);
  }
}
