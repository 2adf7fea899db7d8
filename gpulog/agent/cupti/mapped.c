// Whether pinned host memory is also mapped into the device. Its records do not say, but the call that made it does.
#include "cupti/private.h"

static struct {
  struct gl_lock lock;
  struct gl_map asked;    // addresses that a call asked to have mapped, until their record comes
  struct gl_map counted;  // and from then until their release

  // A flush can take an allocation's record before its call has returned the address.
  int calls_under_way;
  int64_t under_way_since;
  u64 recorded_early;  // such an address, or 0
} state GL_STATE;

static void note_entry(void) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  if (!state.calls_under_way) state.under_way_since = gl_wall_clock();
  state.calls_under_way++;
}

// The address is 0 if the call failed.
static void note_return(u64 address) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  const bool already_counted = address == state.recorded_early;
  if (address && !already_counted) gl_map_put(&state.asked, address, true);
  if (state.calls_under_way) state.calls_under_way--;
  if (already_counted || !state.calls_under_way) state.recorded_early = 0;
}

static void note_call(const struct driver_call *call, unsigned flags, void *const *memory) {
  if (!gl_cupti_timing() || !(flags & CUDA_MAPPED_MEMORY)) return;
  if (call->site == CALL_ENTERING) {
    note_entry();
  } else {
    note_return(*call->result ? 0 : (uintptr_t)*memory);
  }
}

void gl_on_host_alloc(const struct driver_call *call) {
  const struct host_alloc_parameters *parameters = call->parameters;
  note_call(call, parameters->flags, parameters->memory);
}

void gl_on_host_register(const struct driver_call *call) {
  const struct host_register_parameters *parameters = call->parameters;
  note_call(call, parameters->flags, &parameters->memory);
}

static bool take(struct gl_map *addresses, u64 address) {
  const bool present = gl_map_get(addresses, address);
  gl_map_remove(addresses, address);
  return present;
}

bool gl_mapped_note_record(const struct memory_activity *record, int64_t time) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return false;
  if (record->operation == MEMORY_RELEASED) return take(&state.counted, record->address);

  if (!take(&state.asked, record->address)) {
    const bool from_a_call_under_way = state.calls_under_way && time >= state.under_way_since;
    if (!from_a_call_under_way || state.recorded_early) return false;
    state.recorded_early = record->address;
  }
  gl_map_put(&state.counted, record->address, true);
  return true;
}
