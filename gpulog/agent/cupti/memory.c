// How much memory the process holds, by kind.
//
// The totals are kept here and not by the exporter, which would lose count at a restart or a full ring.
#include "cupti/private.h"

enum { MAX_DEVICES = 64, CONTEXT_SLOTS = 64, MAX_DEFERRED = 1024, REPORTS_BETWEEN_REPEATS = 16 };

// Gauges are indexed by memory kind. Those of devices come after these, so index 0 is unused and means none.
enum { NO_GAUGE = GL_DEVICE_MEMORY, FIRST_DEVICE = GL_HOST_MEMORY + 1, GAUGES = FIRST_DEVICE + MAX_DEVICES };

// A mapping is stored as its bytes above the index of its gauge.
enum { GAUGE_BITS = 8 };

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

// What a context holds. Its end frees that with no records.
struct context_share {
  uint32_t id;
  int64_t bytes[GAUGES];
};

static struct {
  struct gl_lock lock;
  struct gauge gauges[GAUGES];
  struct context_share contexts[CONTEXT_SLOTS];  // each at the remainder of its id

  // Callbacks come at once and records later, so a callback's change waits for the records before it.
  struct change deferred[MAX_DEFERRED];
  size_t deferred_count;
  size_t applied_count;

  struct gl_map physical;  // by cuMemCreate's handle: its gauge
  struct gl_map mappings;  // by the address of a cuMemMap
  unsigned reports;
} state GL_STATE;

// The static functions that use the state run under its lock.

static void report(size_t index, int64_t time) {
  const struct gauge *gauge = &state.gauges[index];
  const bool of_device = index >= FIRST_DEVICE;
  const struct gl_memory memory = {
      .time = time,
      .bytes = gauge->bytes > 0 ? (u64)gauge->bytes : 0,
      .peak = (u64)gauge->peak,
      .kind = of_device ? GL_DEVICE_MEMORY : (uint8_t)index,
      .device = of_device ? (uint8_t)(index - FIRST_DEVICE) : 0,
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

static void defer(size_t gauge, int64_t bytes) {
  if (state.deferred_count - state.applied_count == MAX_DEFERRED) apply_oldest();
  state.deferred[state.deferred_count % MAX_DEFERRED] =
      (struct change){.gauge = gauge, .bytes = bytes, .time = gl_wall_clock()};
  state.deferred_count++;
}

static size_t gauge_of(const struct memory_activity *record, bool mapped) {
  switch (record->memory_kind) {
    case MEMORY_PINNED:
      return mapped ? GL_MAPPED_MEMORY : GL_PINNED_MEMORY;
    case MEMORY_MANAGED:
    case MEMORY_MANAGED_STATIC:
      return GL_MAPPED_MEMORY;
    case MEMORY_DEVICE:
    case MEMORY_ARRAY:
    case MEMORY_DEVICE_STATIC:
      return record->device < MAX_DEVICES ? FIRST_DEVICE + record->device : NO_GAUGE;
    default:
      return NO_GAUGE;
  }
}

void gl_memory_record(const struct memory_activity *record, int64_t time) {
  const bool mapped = record->memory_kind == MEMORY_PINNED && gl_mapped_note_record(record, time);
  GL_HOLD(held, state.lock, PART);
  if (!held) {
    gl_drop(GPULOG_TRACER, 1);
    return;
  }
  catch_up(time);
  const size_t gauge = gauge_of(record, mapped);
  if (gauge == NO_GAUGE) return;
  const int64_t bytes = record->operation == MEMORY_RELEASED ? -(int64_t)record->bytes : (int64_t)record->bytes;
  apply((struct change){.gauge = gauge, .bytes = bytes, .time = time});

  if (record->from_pool) return;  // a pool's memory outlives contexts
  struct context_share *share = &state.contexts[record->context % CONTEXT_SLOTS];
  share->id = record->context;
  share->bytes[gauge] += bytes;
}

void gl_memory_catch_up(int64_t until) {
  GL_HOLD(held, state.lock, PART);
  if (held) catch_up(until);
}

void gl_memory_context_ended(uint32_t context) {
  GL_HOLD(held, state.lock, PART);
  struct context_share *share = &state.contexts[context % CONTEXT_SLOTS];
  if (!held || share->id != context) return;
  for (size_t gauge = 0; gauge < GAUGES; gauge++) {
    if (!share->bytes[gauge]) continue;
    apply((struct change){.gauge = gauge, .bytes = -share->bytes[gauge], .time = gl_wall_clock()});
    share->bytes[gauge] = 0;
  }
}

// There are no records for the virtual memory calls that expandable allocators use. Such memory
// counts while it is mapped.
void gl_on_mem_create(const void *parameters) {
  const struct mem_create_parameters *call = parameters;
  const struct allocation_properties *where = call->properties;
  const bool on_device = where->location == LOCATION_DEVICE && where->device < MAX_DEVICES;
  GL_HOLD(held, state.lock, PART);
  if (held) gl_map_put(&state.physical, *call->handle, on_device ? FIRST_DEVICE + where->device : GL_PINNED_MEMORY);
}

void gl_on_mem_map(const void *parameters) {
  const struct mem_map_parameters *call = parameters;
  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  const size_t gauge = gl_map_get(&state.physical, call->handle);
  if (gauge == NO_GAUGE) return;  // another process made it
  if (gl_map_put(&state.mappings, call->address, call->bytes << GAUGE_BITS | gauge)) defer(gauge, (int64_t)call->bytes);
}

// One call can undo several adjacent mappings.
void gl_on_mem_unmap(const void *parameters) {
  const struct mem_map_parameters *call = parameters;
  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  for (u64 address = call->address; address < call->address + call->bytes;) {
    const u64 mapping = gl_map_get(&state.mappings, address);
    if (!mapping) return;
    const u64 bytes = mapping >> GAUGE_BITS;
    gl_map_remove(&state.mappings, address);
    defer(mapping % (1 << GAUGE_BITS), -(int64_t)bytes);
    address += bytes;
  }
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

// Reads the host's figure. Now and then it repeats the others, for an exporter that has restarted.
void gl_memory_report(void) {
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
