// The region that each launch was made in. We tell CUPTI a thread's region as an external id, and it
// gives that back in a record for each API call, with the correlation id that the call's work has too.
#include "cupti/private.h"

// Recent API calls, each at the remainder of its correlation id.
static struct call {
  uint32_t correlation;
  u64 region;
} calls[1 << 16];

static struct { bool records_on; } state GL_STATE;

void gl_correlation_region_changed(u64 region) {
  static __thread bool pushed;
  // It takes a record of every API call, so it is off until the first region.
  if (!LOAD(state.records_on)) {
    gl_kinds_use_regions();
    STORE(state.records_on, true);
  }
  const struct gl_cupti *cupti = gl_cupti();
  uint64_t previous;
  if (pushed) cupti->ActivityPopExternalCorrelationId(OUR_EXTERNAL_KIND, &previous);
  pushed = region && gl_cupti_timing() && !cupti->ActivityPushExternalCorrelationId(OUR_EXTERNAL_KIND, region);
}

void gl_correlation_note(const struct external_id_activity *record) {
  if (record->external_kind != OUR_EXTERNAL_KIND) return;
  struct call *call = &calls[record->correlation % COUNT(calls)];
  STORE(call->correlation, 0);  // so that no thread pairs the old id with the new region
  STORE(call->region, record->id);
  STORE(call->correlation, record->correlation);
}

u64 gl_correlation_region(uint32_t correlation) {
  const struct call *call = &calls[correlation % COUNT(calls)];
  if (LOAD(call->correlation) != correlation) return 0;
  const u64 region = LOAD(call->region);
  const bool replaced_meanwhile = LOAD(call->correlation) != correlation;
  return replaced_meanwhile ? 0 : region;
}
