// Someone else's profiler plugin, which has only the older version and asks for no events.
#include "../profiler.h"

static int init(void **context, int *mask, const char *name, uint64_t hash, int nodes, int ranks, int rank, void *log) {
  return 0;
}

const struct profiler ncclProfiler_v4 = {.name = "other", .init_v4 = init};
