// Launches of CUDA graphs, across changes of what CUPTI records.
//
// A change in the middle of a launch crashes CUPTI 13 and deadlocks CUPTI 12, so launches share a
// lock that a change takes alone. And a graph whose nodes were traced goes on writing their times
// over those of its last traced launch, so that launch's times are void unless they were read first.
#include "cupti.h"

enum { SAMPLE_MS = 10, LONGEST_SAMPLE_MS = 2000, REST_MS = 2000, LAUNCHES_FOR_EACH_VOID = 500, MOST_GRAPHS = 1 << 16 };

static pthread_rwlock_t launching = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static bool nodes_traced;  // changes only while launches are held

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;  // guards the rest
static struct gl_map last_traced;                          // by graph: the correlation id of that launch
static uint32_t voided[1 << 16];                           // by correlation id
static u64 launches, graphs_traced;                        // since the last sample began
static int64_t last_launch, sample_changed;

// A launch can block until another thread's launch has been made, so none is held up for long.
bool gl_graphs_hold(int tries) {
  while (tries--) {
    const struct timespec until = gl_deadline(5);
    if (!pthread_rwlock_timedwrlock(&launching, &until)) return true;
    if (tries) usleep(5000);
  }
  return false;
}

void gl_graphs_release(bool nodes) {
  nodes_traced = nodes;
  pthread_rwlock_unlock(&launching);
}

static void note_launch(u64 graph, uint32_t correlation) {
  HOLD(mutex);
  launches++;
  last_launch = gl_clock(CLOCK_MONOTONIC_COARSE);
  const uint32_t last = (uint32_t)gl_map_get(&last_traced, graph);
  if (nodes_traced) {
    graphs_traced += !last;
    if (last || last_traced.used < MOST_GRAPHS) gl_map_put(&last_traced, graph, correlation);
  } else if (last) {
    STORE(voided[last % COUNT(voided)], last);
    gl_map_remove(&last_traced, graph);
  }
}

void gl_graph_launching(const struct api_call *call) {
  static __thread bool inside;
  if (call->site == API_EXIT) {
    if (inside) inside = pthread_rwlock_unlock(&launching);
    return;
  }
  if (!inside) inside = !pthread_rwlock_rdlock(&launching);
  const u64 graph = *(const u64 *)call->parameters;
  if (graph) note_launch(graph, call->correlation);
}

bool gl_graph_voided(uint32_t correlation) { return LOAD(voided[correlation % COUNT(voided)]) == correlation; }

bool gl_graphs_in_use(int64_t now) {
  HOLD(mutex);
  return last_launch && now - last_launch < 5000 * MS;
}

// A sample lasts until the graphs in it have had two launches each on average, since their last are
// void. The next waits until those are a negligible share.
bool gl_graphs_sample(bool sampling, int64_t now) {
  HOLD(mutex);
  const int64_t ms = (now - sample_changed) / MS;
  if (sampling ? ms < SAMPLE_MS || (launches < 2 * graphs_traced + !launches && ms < LONGEST_SAMPLE_MS)
               : ms < REST_MS || launches <= LAUNCHES_FOR_EACH_VOID * graphs_traced) {
    return sampling;
  }
  sample_changed = now;
  if (!sampling) launches = graphs_traced = 0;
  return !sampling;
}
