// Which kinds of record CUPTI should make. These are pure functions, with a table test.
#include "cupti/private.h"

// Timing graphs whole hides their nodes, from a guest too. But CUPTI crashes on doing it for a graph
// that was instantiated without it, so it is always on for that moment.
static bool times_graphs_whole(struct needs needs) {
  if (needs.all_nodes) return false;
  if (needs.instantiating) return true;
  return !needs.paused && !needs.sampling_nodes && !needs.guest_kinds;
}

// A guest that has CUPTI record work has paid for exact timers already, and should see no events of ours.
bool gl_wants_exact(struct needs needs) { return !needs.light || needs.guest_kinds & EXACT_KINDS; }

u64 gl_wanted_kinds(struct needs needs) {
  u64 kinds = needs.guest_kinds;
  if (!needs.timing) return kinds;

  if (!needs.no_memory) kinds |= KIND(ACTIVITY_MEMORY);  // even when paused, or the gauges would drift
  if (!gl_wants_exact(needs)) return kinds;
  if (times_graphs_whole(needs)) kinds |= KIND(ACTIVITY_WHOLE_GRAPH);
  return needs.paused ? kinds : kinds | WORK_KINDS;
}

// A switch is safe only while no graph is being launched. If launches do not let up, a guest
// still gets its switch, as it would without us, but not the one that is known to crash CUPTI.
u64 gl_switchable_kinds(bool launches_held, bool someone_waits) {
  const u64 all = ~0ULL;
  if (launches_held) return all;
  if (someone_waits) return all & ~KIND(ACTIVITY_WHOLE_GRAPH);
  return 0;
}
