// Switching CUPTI's kinds of record to what we and the guest need.
#include "cupti/private.h"

enum { NO_KIND = 0 };

// How hard a switch tries. What cannot be done is left to the worker, which tries again on each tick.
struct effort {
  int64_t turn_patience;
  int tries_to_hold;
};
static const struct effort patiently = {.turn_patience = 2 * SECOND, .tries_to_hold = PATIENT_TRIES};
static const struct effort in_passing = {.turn_patience = 0, .tries_to_hold = 1};

// Any thread changes a need, and then takes the turn to bring CUPTI in line with all of them.
static struct {
  struct gl_turn switching;
  u64 enabled;  // in CUPTI
  bool behind;  // `enabled` is not what is wanted

  bool exact;
  bool may_record;

  bool all_nodes;
  bool nodes_count;
  bool sampling_nodes;
  int suspensions;
  int instantiations;  // under way
  u64 guest_kinds;
  bool launches_block;
} state GL_STATE;

struct needs gl_kinds_needs(void) {
  return (struct needs){
      .timing = gl_cupti_timing(),
      .paused = gl_timers_paused() || LOAD(state.suspensions) > 0,
      .light = gl_timers_light(),
      .all_nodes = LOAD(state.all_nodes),
      .sampling_nodes = LOAD(state.sampling_nodes),
      .instantiating = LOAD(state.instantiations) > 0,
      .no_memory = gl_memory_records_unwanted(),
      .guest_kinds = LOAD(state.guest_kinds),
  };
}

bool gl_launches_block(void) { return LOAD(state.launches_block); }
bool gl_kinds_exact(void) { return LOAD(state.exact); }
bool gl_kinds_may_record(void) { return LOAD(state.may_record); }
bool gl_kinds_nodes_count(void) { return LOAD(state.nodes_count); }

static void set_exact(bool exact) {
  (void)EXCHANGE(state.exact, exact);
  STORE(gl_log_header()->light, !exact && gl_cupti_timing());
}

static int enable(uint32_t kind) {
  if (KIND(kind) & EXACT_KINDS) {
    const bool were_on = EXCHANGE(state.may_record, true);
    gl_repeats_allow(false);
    if (!were_on && !gl_kinds_exact()) gl_correlation_leave_light();
  }
  const int result = gl_cupti()->ActivityEnable(kind);
  if (!result) SET_BITS(state.enabled, KIND(kind));
  return result;
}

// Kinds go off first, since some exclude others. Returns the result of enabling `awaited`.
static int switch_kinds(u64 off, u64 on, uint32_t awaited) {
  for (uint32_t kind = 0; kind < KINDS_IN_A_SET; kind++) {
    if (off & KIND(kind) && !gl_cupti()->ActivityDisable(kind)) CLEAR_BITS(state.enabled, KIND(kind));
  }
  int awaited_result = 0;
  for (uint32_t kind = 0; kind < KINDS_IN_A_SET; kind++) {
    const int result = on & KIND(kind) ? enable(kind) : 0;
    if (kind == awaited) awaited_result = result;
  }
  return awaited_result;
}

static bool traces_nodes(u64 kinds) { return kinds & KIND(ACTIVITY_KERNEL) && !(kinds & KIND(ACTIVITY_WHOLE_GRAPH)); }

static int switch_to(u64 wanted, struct effort effort, uint32_t awaited) {
  const u64 different = wanted ^ LOAD(state.enabled);
  if (!different) return 0;

  const bool launches_held = gl_graphs_hold(effort.tries_to_hold);
  const u64 switching = different & gl_switchable_kinds(launches_held, awaited != NO_KIND);
  const int result = switch_kinds(switching & ~wanted, switching & wanted, awaited);
  gl_graphs_note_tracing(traces_nodes(LOAD(state.enabled)));
  if (launches_held) gl_graphs_release();
  if (switching != different) STORE(state.behind, true);
  return result;
}

// Launches are left to CUPTI's records only while those are on, so that a switch leaves none untimed.
static int apply_in_turn(struct effort effort, uint32_t awaited) {
  (void)EXCHANGE(state.behind, false);
  const struct needs needs = gl_kinds_needs();
  if (!gl_wants_exact(needs)) set_exact(false);
  const int result = switch_to(gl_wanted_kinds(needs), effort, awaited);

  const u64 enabled = LOAD(state.enabled);
  if (gl_wants_exact(needs) && enabled & KIND(ACTIVITY_KERNEL)) set_exact(true);
  STORE(state.may_record, (enabled & EXACT_KINDS) != 0);
  gl_repeats_allow(needs.timing && !needs.paused && !gl_wants_exact(needs) && !gl_kinds_may_record());
  return result;
}

// `awaited` is a kind whose switch the caller cannot go on without. Returns CUPTI's result of enabling it.
static int apply(struct effort effort, uint32_t awaited) {
  if (gl_turn_take(&state.switching, effort.turn_patience)) {
    const int result = apply_in_turn(effort, awaited);
    gl_turn_end(&state.switching);
    return result;
  }
  STORE(state.behind, true);
  gl_repeats_allow(false);
  const u64 missing = gl_wanted_kinds(gl_kinds_needs()) & ~LOAD(state.enabled);
  return missing & KIND(awaited) ? enable(awaited) : 0;
}

void gl_kinds_apply(void) { apply(patiently, NO_KIND); }

void gl_kinds_retry(void) {
  if (LOAD(state.behind)) apply(in_passing, NO_KIND);
}

// With CUDA_LAUNCH_BLOCKING every launch would wait for the gate of light timers.
static bool launches_block(void) {
  const char *value = gl_env("CUDA_LAUNCH_BLOCKING");
  return value && strtol(value, NULL, 10);
}

// Without the callbacks for launches, none is counted, and no switch to or from timing graphs whole is safe.
int gl_kinds_start(bool sees_launches) {
  static const char *const graph_modes[] = {"sampled", "nodes", NULL};
  const bool nodes_asked_for = gl_env_choice("GPULOG_GRAPHS", 0, graph_modes);
  const bool all_nodes = nodes_asked_for || !sees_launches;
  STORE(state.all_nodes, all_nodes);
  STORE(state.nodes_count, all_nodes);

  STORE(state.launches_block, launches_block());

  const bool must_be_exact = all_nodes || gl_launches_block();
  const bool exact = must_be_exact || !gl_timers_light();
  set_exact(exact);
  if (must_be_exact) gl_timers_require_exact();
  return apply(patiently, exact && !gl_timers_paused() ? ACTIVITY_KERNEL : ACTIVITY_MEMORY);
}

void gl_kinds_suspend(void) {
  ADD(state.suspensions, 1);
  gl_kinds_apply();
}

void gl_kinds_resume(void) {
  ADD(state.suspensions, -1);
  gl_kinds_apply();
}

void gl_kinds_sample_nodes(bool sampling) {
  STORE(state.sampling_nodes, sampling);
  apply(in_passing, NO_KIND);
}

static int enable_for_guest(uint32_t kind) {
  SET_BITS(state.guest_kinds, KIND(kind));
  const int result = apply(patiently, kind);
  if (!result) return 0;
  CLEAR_BITS(state.guest_kinds, KIND(kind));
  // We may have switched something off for it. If CUPTI refuses us too, the worker tries once more.
  gl_kinds_apply();
  STORE(state.behind, true);
  return result;
}

int gl_kinds_set_for_guest(uint32_t kind, bool on) {
  const bool untracked = kind == NO_KIND || kind >= KINDS_IN_A_SET;
  if (untracked) return on ? gl_cupti()->ActivityEnable(kind) : gl_cupti()->ActivityDisable(kind);
  if (!on) {
    CLEAR_BITS(state.guest_kinds, KIND(kind));
    return apply(patiently, kind);
  }
  // The serial kind excludes ours. A guest that has ours on too would be refused without us as well.
  const bool would_be_refused = LOAD(state.guest_kinds) & KIND(ACTIVITY_KERNEL);
  if (kind == ACTIVITY_SERIAL_KERNEL && !would_be_refused) gl_cupti_yield();
  return enable_for_guest(kind);
}

void gl_on_graph_instantiation(const struct driver_call *call) {
  static __thread bool counted;
  const bool entering = call->site == CALL_ENTERING;
  if (!entering && !*call->result && gl_cupti_timing()) gl_graph_list_kernels(call->parameters);
  if (!gl_cupti_timing() || entering == counted) return;
  counted = entering;
  ADD(state.instantiations, entering ? 1 : -1);
  gl_kinds_apply();
}

// Under light timers no graph is made ready for CUPTI to time it whole, since that cost would stay. Under exact
// ones this is the last resort, for a call that we do not know or a switch that came too late.
// The driver may hold locks here.
void gl_on_graph_instantiated(const void *info) {
  (void)info;
  if (LOAD(state.enabled) & KIND(ACTIVITY_WHOLE_GRAPH)) return;
  const bool traced_all_already = EXCHANGE(state.all_nodes, true);
  if (traced_all_already || !gl_kinds_exact()) return;
  STORE(state.nodes_count, true);
  gl_say("a CUDA graph cannot be timed as a whole, so all nodes are traced from now on, which costs more");
}
