// Launches of CUDA graphs, across switches of what CUPTI records, and when exact timers trace their nodes.
//
// A switch in the middle of a launch crashes CUPTI 13 and deadlocks CUPTI 12, so launches share a lock
// that a switch takes for itself. And a graph whose nodes were traced goes on writing their times over
// those of its last traced launch, so that launch's times are lost unless they were read first.
#include "cupti/private.h"

#define SHORTEST_SAMPLE (10 * MILLISECOND)
#define LONGEST_SAMPLE (2 * SECOND)
#define SHORTEST_REST (2 * SECOND)
#define FIRST_EARLY_REST (250 * MILLISECOND)
#define HOLD_WAIT (5 * MILLISECOND)
#define IN_USE_FOR (5 * SECOND)
// By then a launch's records have been flushed, unless it ran long.
#define READ_AFTER SECOND

enum { LAUNCHES_FOR_EACH_LOST = 500, MOST_EARLY_DOUBLINGS = 10, MAX_GRAPHS = 1 << 16 };

// Launches hold it for reading, from their call to their return. It is not used in the child of a fork.
static pthread_rwlock_t launching_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static __thread bool launching;

// Recent correlation ids of launches whose times were written over, each at its remainder.
static uint32_t overwritten[1 << 16];

struct graph {
  u64 handle;
  int64_t last_launch;
  uint32_t last_traced;       // the correlation id of its last launch, if that had its nodes traced
  uint32_t launches_to_wait;  // until the launch that it lost to a sample is a negligible share
  bool relaunched;
  bool traced_twice;  // its last two launches were
  bool sampled;       // a traced launch has kept its times
};

static struct {
  struct gl_lock lock;
  bool nodes_traced;
  struct graph *graphs;
  size_t count;
  struct gl_map places;  // by handle: one more than its index
  int64_t last_launch;
  int64_t sampling_changed;
  unsigned early_samples;
} state GL_STATE;

// A launch can block until another thread's launch has been made, so none is held up for long.
bool gl_graphs_hold(int tries) {
  if (launching) return false;  // a guest's callback, inside a launch
  for (int i = 0; i < tries; i++) {
    if (i > 0) usleep(HOLD_WAIT / MICROSECOND);
    const struct timespec deadline = gl_timespec(gl_wall_clock() + HOLD_WAIT);
    if (!pthread_rwlock_timedwrlock(&launching_lock, &deadline)) return true;
  }
  return false;
}

void gl_graphs_release(void) { pthread_rwlock_unlock(&launching_lock); }
void gl_graphs_note_tracing(bool nodes_traced) { STORE(state.nodes_traced, nodes_traced); }

// Call it under the lock. Returns null if there is no room.
static struct graph *find_or_add(u64 handle) {
  const u64 place = gl_map_get(&state.places, handle);
  if (place) return &state.graphs[place - 1];
  if (!state.graphs) state.graphs = calloc(MAX_GRAPHS, sizeof *state.graphs);
  if (!state.graphs || state.count == MAX_GRAPHS || !gl_map_put(&state.places, handle, state.count + 1)) return NULL;
  state.graphs[state.count] = (struct graph){.handle = handle};
  return &state.graphs[state.count++];
}

static void note_launch(u64 handle, uint32_t correlation) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  const int64_t now = gl_clock(CLOCK_MONOTONIC_COARSE);
  STORE(state.last_launch, now);
  struct graph *graph = find_or_add(handle);
  if (!graph) return;

  const bool traced = LOAD(state.nodes_traced);
  if (graph->last_traced && (traced || now - graph->last_launch > READ_AFTER)) graph->sampled = true;
  if (graph->last_traced && !traced) {
    STORE(overwritten[graph->last_traced % COUNT(overwritten)], graph->last_traced);
    graph->launches_to_wait = LAUNCHES_FOR_EACH_LOST;
  }
  if (graph->launches_to_wait) graph->launches_to_wait--;
  graph->traced_twice = traced && graph->last_traced;
  graph->last_traced = traced ? correlation : 0;
  graph->relaunched = graph->last_launch;
  graph->last_launch = now;
}

void gl_on_graph_launch(const struct driver_call *call) {
  if (call->site == CALL_RETURNING) {
    if (launching) pthread_rwlock_unlock(&launching_lock);
    launching = false;
    return;
  }
  if (!launching) launching = !pthread_rwlock_rdlock(&launching_lock);
  const struct graph_launch_parameters *parameters = call->parameters;
  const bool ever_recorded = gl_kinds_may_record() || LOAD(state.last_launch);
  if (ever_recorded && parameters && parameters->graph) note_launch((uintptr_t)parameters->graph, call->correlation);
}

static void forget(u64 handle) {
  GL_HOLD(held, state.lock, PART);
  const u64 place = held ? gl_map_get(&state.places, handle) : 0;
  if (!place) return;
  const struct graph last = state.graphs[--state.count];
  state.graphs[place - 1] = last;
  gl_map_put(&state.places, last.handle, place);
  gl_map_remove(&state.places, handle);
}

// It runs before the handle is free, and so before another thread can be given it.
void gl_on_graph_destruction(const struct driver_call *call) {
  const struct graph_launch_parameters *parameters = call->parameters;
  if (call->site != CALL_ENTERING || !parameters->graph) return;
  forget((uintptr_t)parameters->graph);
  gl_graph_forget_kernels(parameters->graph);
}

bool gl_graph_times_overwritten(uint32_t correlation) {
  return LOAD(overwritten[correlation % COUNT(overwritten)]) == correlation;
}

bool gl_graphs_in_use(void) {
  const int64_t last_launch = LOAD(state.last_launch);
  return last_launch && gl_monotonic_clock() - last_launch < IN_USE_FOR;
}

// How the graphs that are in use stand.
struct survey {
  size_t in_use;
  size_t never_sampled;  // of those that have been launched more than once
  size_t waiting;
  size_t traced_once;
  size_t traced_twice;
};

static struct survey survey(int64_t now) {
  struct survey found = {0};
  for (size_t i = 0; i < state.count; i++) {
    const struct graph *graph = &state.graphs[i];
    if (now - graph->last_launch >= IN_USE_FOR) continue;
    found.in_use++;
    if (graph->relaunched && !graph->sampled) found.never_sampled++;
    if (graph->launches_to_wait) found.waiting++;
    if (graph->traced_twice) found.traced_twice++;
    if (graph->last_traced && !graph->traced_twice) found.traced_once++;
  }
  return found;
}

// A graph's time is split only by its own nodes, and its last traced launch is lost.
// So a sample goes on until each graph that needs it has been launched twice.
static bool sample_is_over(struct survey graphs, int64_t length) {
  const bool complete = graphs.traced_twice && !graphs.traced_once && !graphs.never_sampled;
  return length >= SHORTEST_SAMPLE && (complete || length >= LONGEST_SAMPLE);
}

// A graph that has had no sample brings the next one forward, less and less often.
static bool rest_is_over(struct survey graphs, int64_t length) {
  if (graphs.in_use && !graphs.waiting && length >= SHORTEST_REST) return true;
  if (!graphs.never_sampled || length < FIRST_EARLY_REST << state.early_samples) return false;
  if (state.early_samples < MOST_EARLY_DOUBLINGS) state.early_samples++;
  return true;
}

bool gl_graphs_decide_sampling(bool sampling) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return sampling;
  const int64_t now = gl_monotonic_clock();
  const int64_t length = now - state.sampling_changed;
  const bool change = sampling ? sample_is_over(survey(now), length) : rest_is_over(survey(now), length);
  if (!change) return sampling;
  state.sampling_changed = now;
  return !sampling;
}
