// Launches of CUDA graphs, across switches of what CUPTI records.
//
// A switch in the middle of a launch crashes CUPTI 13 and deadlocks CUPTI 12, so launches pass a gate
// that a switch closes. And a graph whose nodes were traced goes on writing their times over those
// of its last traced launch, so that launch's times are lost unless they were read first.
#include "cupti/private.h"

#define SHORTEST_SAMPLE (10 * MILLISECOND)
#define LONGEST_SAMPLE (2 * SECOND)
#define SHORTEST_REST (2 * SECOND)
#define HOLD_WAIT (5 * MILLISECOND)
#define IN_USE_FOR (5 * SECOND)

enum { LAUNCHES_FOR_EACH_LOST = 500, MAX_GRAPHS = 1 << 16 };

// Launches hold it for reading, from their call to their return. It is not used in the child of a fork.
static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static __thread bool launching;

// Recent correlation ids of launches whose times were written over, each at its remainder.
static uint32_t overwritten[1 << 16];

static struct {
  struct gl_lock lock;
  bool nodes_traced;
  struct gl_map last_traced;  // by graph: the correlation id of that launch
  u64 launches;               // since the last sample began
  u64 graphs_traced;          // in the last sample
  int64_t last_launch;
  int64_t sampling_changed;
} state GL_STATE;

// A launch can block until another thread's launch has been made, so none is held up for long.
bool gl_graphs_hold(int tries) {
  if (launching) return false;  // a guest's callback, inside a launch
  for (int i = 0; i < tries; i++) {
    if (i > 0) usleep(HOLD_WAIT / MICROSECOND);
    const struct timespec deadline = gl_timespec(gl_wall_clock() + HOLD_WAIT);
    if (!pthread_rwlock_timedwrlock(&gate, &deadline)) return true;
  }
  return false;
}

void gl_graphs_release(void) { pthread_rwlock_unlock(&gate); }
void gl_graphs_note_tracing(bool nodes_traced) { STORE(state.nodes_traced, nodes_traced); }

static void note_launch(u64 graph, uint32_t correlation) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  state.launches++;
  STORE(state.last_launch, gl_clock(CLOCK_MONOTONIC_COARSE));

  const uint32_t last_traced = (uint32_t)gl_map_get(&state.last_traced, graph);
  if (LOAD(state.nodes_traced)) {
    if (!last_traced) state.graphs_traced++;
    if (last_traced || state.last_traced.used < MAX_GRAPHS) gl_map_put(&state.last_traced, graph, correlation);
  } else if (last_traced) {
    STORE(overwritten[last_traced % COUNT(overwritten)], last_traced);
    gl_map_remove(&state.last_traced, graph);
  }
}

void gl_on_graph_launch(const struct driver_call *call) {
  if (call->site == CALL_RETURNING) {
    if (launching) pthread_rwlock_unlock(&gate);
    launching = false;
    return;
  }
  if (!launching) launching = !pthread_rwlock_rdlock(&gate);
  const struct graph_launch_parameters *parameters = call->parameters;
  if (parameters && parameters->graph) note_launch((uintptr_t)parameters->graph, call->correlation);
}

bool gl_graph_times_overwritten(uint32_t correlation) {
  return LOAD(overwritten[correlation % COUNT(overwritten)]) == correlation;
}

bool gl_graphs_in_use(void) {
  const int64_t last_launch = LOAD(state.last_launch);
  return last_launch && gl_monotonic_clock() - last_launch < IN_USE_FOR;
}

// Each graph's last traced launch is lost, so a sample needs two launches of each on average.
static bool sample_is_over(int64_t length) {
  const bool enough_launches = state.launches > 0 && state.launches >= 2 * state.graphs_traced;
  return length >= SHORTEST_SAMPLE && (enough_launches || length >= LONGEST_SAMPLE);
}

// The next sample waits until the launches that the last one lost are a negligible share.
static bool rest_is_over(int64_t length) {
  return length >= SHORTEST_REST && state.launches > LAUNCHES_FOR_EACH_LOST * state.graphs_traced;
}

bool gl_graphs_decide_sampling(bool sampling) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return sampling;
  const int64_t now = gl_monotonic_clock();
  const int64_t length = now - state.sampling_changed;
  const bool change = sampling ? sample_is_over(length) : rest_is_over(length);
  if (!change) return sampling;

  state.sampling_changed = now;
  if (sampling) return false;
  state.launches = 0;
  state.graphs_traced = 0;
  return true;
}
