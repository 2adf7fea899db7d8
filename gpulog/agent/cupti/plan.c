// Which kinds of record CUPTI should make. These are pure functions, with a table test.
#include "cupti/private.h"

// Timing graphs whole hides their nodes, from a guest too. But CUPTI crashes on doing it for a graph
// that was instantiated without it, so it is always on for that moment.
static bool times_graphs_whole(struct needs needs) {
  if (needs.all_nodes) return false;
  if (needs.instantiating) return true;
  return !needs.paused && !needs.sampling_nodes && !needs.guest_kinds;
}

u64 gl_wanted_kinds(struct needs needs) {
  u64 kinds = needs.guest_kinds;
  if (!needs.timing) return kinds;

  kinds |= KIND(ACTIVITY_MEMORY);  // even when paused, or the gauges would drift
  if (times_graphs_whole(needs)) kinds |= KIND(ACTIVITY_WHOLE_GRAPH);
  if (needs.paused) return kinds;

  kinds |= WORK_KINDS;
  if (needs.regions_used) kinds |= REGION_KINDS;
  return kinds;
}

// A switch is safe only while no graph is being launched. If launches do not let up, a guest
// still gets its switch, as it would without us, but not the one that is known to crash CUPTI.
u64 gl_switchable_kinds(bool launches_held, bool someone_waits) {
  const u64 all = ~0ULL;
  if (launches_held) return all;
  if (someone_waits) return all & ~KIND(ACTIVITY_WHOLE_GRAPH);
  return 0;
}
