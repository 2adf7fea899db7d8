// Shares CUPTI with a profiler in the same process, the guest. CUPTI has one set of buffer
// callbacks, so ours stay, and the guest gets copies of the records that it asked for.
#include "cupti.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool sharing;  // false passes every call straight through
static request_fn request;
static complete_fn complete;
static u64 active, wanted;  // kinds that are on, and that were on since the guest's last flush

// One of the guest's buffers is kept in hand while it records: PyTorch flushes only if it has one out.
static uint8_t *held;
static size_t held_size, held_used;

static void take_buffer(void) {
  size_t most_records;
  held_used = held_size = 0;
  if (request) request(&held, &held_size, &most_records);
}

static void return_buffer(void) {
  if (held) complete(NULL, 0, held, held_size, held_used);
  held = NULL;
}

static bool for_guest(const struct act_external *record) {
  if (record->kind == ACT_EXTERNAL && record->external_kind == OUR_EXTERNAL_KIND) return false;
  const u64 only_ours = KIND(ACT_MEMCPY) | KIND(ACT_MEMSET) | KIND(ACT_DRIVER) | KIND(ACT_RUNTIME) | KIND(ACT_KERNEL) |
                        KIND(ACT_PEER_COPY) | KIND(ACT_EXTERNAL) | KIND(ACT_MEMORY) | KIND(ACT_GRAPH);
  return record->kind >= 64 || !(only_ours & ~wanted & KIND(record->kind));
}

void gl_guest_forward(uint8_t *buffer, size_t valid) {
  void *next = NULL;
  if (!LOAD(wanted) || cupti.ActivityGetNextRecord(buffer, valid, &next)) return;
  HOLD(mutex);
  for (uint8_t *record = next; record; record = next) {
    if (cupti.ActivityGetNextRecord(buffer, valid, &next)) next = NULL;
    const size_t size = (size_t)((next ? (uint8_t *)next : buffer + valid) - record);
    if (!for_guest((void *)record)) continue;
    if (!held || held_used + size > held_size) {
      return_buffer();
      take_buffer();
    }
    if (!held || size > held_size) return;  // the guest declines more
    memcpy(held + held_used, record, size);
    held_used += size;
  }
}

static int register_callbacks(request_fn guest_request, complete_fn guest_complete) {
  if (!LOAD(gl_cupti_on) && !LOAD(sharing)) return cupti.ActivityRegisterCallbacks(guest_request, guest_complete);
  if (!guest_request || !guest_complete) return 1;  // an invalid parameter
  HOLD(mutex);
  if (guest_complete != complete) return_buffer();
  STORE(sharing, true);
  request = guest_request;
  complete = guest_complete;
  return 0;
}

static int set_kind(uint32_t kind, bool on) {
  if (!LOAD(gl_cupti_on) && !LOAD(sharing)) return on ? cupti.ActivityEnable(kind) : cupti.ActivityDisable(kind);
  if (on && !LOAD(wanted)) gl_cupti_settle();
  int error = gl_cupti_guest_kind(kind, on);
  if (error) return error;
  const u64 bit = KIND(kind < 64 ? kind : 0);
  HOLD(mutex);
  active = on ? active | bit : active & ~bit;
  STORE(wanted, wanted | active);
  if (wanted && !held) take_buffer();
  return 0;
}

static int enable(uint32_t kind) { return set_kind(kind, true); }
static int disable(uint32_t kind) { return set_kind(kind, false); }

static int flush_all(uint32_t flags) {
  int error = cupti.ActivityFlushAll(flags);
  HOLD(mutex);
  return_buffer();
  STORE(wanted, active);
  if (wanted) take_buffer();
  return error;
}

// CUPTI has to stay up for us, so only the guest's part ends.
static int finalize(void) {
  if (!LOAD(gl_cupti_on) && !LOAD(sharing)) return cupti.Finalize();
  for (uint32_t kind = 1; kind < 64; kind++) {
    if (LOAD(active) & KIND(kind)) disable(kind);
  }
  if (LOAD(wanted)) flush_all(FLUSH_FORCED);
  return 0;
}

// The newer interface cannot be mixed with ours.
static int register_callbacks_v2(void *subscriber, void *guest_request, void *guest_complete) {
  gl_cupti_yield();
  return cupti.ActivityRegisterCallbacks_v2(subscriber, guest_request, guest_complete);
}

// A guest may give CUPTI a clock of its own, as PyTorch does with the processor's ticks. Readings of
// both clocks, side by side, turn its times back into the wall clock's.
struct reading {
  u64 ticks;
  int64_t wall, steady;
};
static pthread_mutex_t clock_mutex = PTHREAD_MUTEX_INITIALIZER;
static clock_fn guest_clock;
static struct reading first, latest;
static double ns_per_tick;

static struct reading read_clocks(clock_fn clock) {
  struct reading best = {0};
  for (u64 i = 0, narrowest = ~0ULL; i < 5; i++) {
    struct reading r = {clock(), gl_clock(CLOCK_REALTIME), gl_clock(CLOCK_MONOTONIC)};
    if (clock() - r.ticks < narrowest) {
      narrowest = clock() - r.ticks;
      best = r;
    }
  }
  return best;
}

void gl_guest_calibrate(clock_fn new_clock) {
  HOLD(clock_mutex);
  if (new_clock) {
    first = read_clocks(new_clock);
    usleep(5000);
    STORE(guest_clock, new_clock);
  }
  if (!guest_clock) return;
  latest = read_clocks(guest_clock);
  ns_per_tick = (double)(latest.steady - first.steady) / (double)(latest.ticks - first.ticks + 1);
}

int64_t gl_wall_time(u64 timestamp) {
  if (!LOAD(guest_clock)) return (int64_t)timestamp;
  HOLD(clock_mutex);
  const int64_t ticks = (int64_t)(timestamp - latest.ticks);
  if (llabs((int64_t)timestamp - latest.wall) < llabs(ticks)) return (int64_t)timestamp;  // from before the change
  return latest.wall + (int64_t)((double)ticks * ns_per_tick);
}

static int register_clock(clock_fn clock) {
  if (!clock || !LOAD(gl_cupti_on)) return cupti.ActivityRegisterTimestampCallback(clock);
  return clock == LOAD(guest_clock) ? 0 : gl_cupti_change_clock(clock);
}

bool gl_guest_hook(void *library) {
  static const struct gl_hook hooks[] = {
      {"cuptiActivityRegisterCallbacks", register_callbacks},
      {"cuptiActivityRegisterCallbacks_v2", register_callbacks_v2},
      {"cuptiActivityRegisterTimestampCallback", register_clock},
      {"cuptiActivityEnable", enable},
      {"cuptiActivityDisable", disable},
      {"cuptiActivityFlushAll", flush_all},
      {"cuptiFinalize", finalize},
      {"cuptiSubscribe", gl_guest_subscribe},
      {"cuptiSubscribe_v2", gl_guest_subscribe_v2},
      {"cuptiUnsubscribe", gl_guest_unsubscribe},
      {"cuptiEnableCallback", gl_guest_enable_callback},
      {"cuptiEnableDomain", gl_guest_enable_domain},
      {"cuptiEnableAllDomains", gl_guest_enable_all},
  };
  return gl_hook(library, hooks, COUNT(hooks));
}
