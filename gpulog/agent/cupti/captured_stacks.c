// The stacks that captured a graph's nodes.
//
// CUPTI's id of a node is its graph's id above its own number. In the record of a node that has run, the executable
// graph's id takes the place of the first. That does not hold for the nodes of child graphs.
#include "cupti/private.h"

// Past so many entries all are forgotten, and the nodes of older graphs get the stack of their graph's launch.
enum { MOST_ENTRIES = 1 << 17, GRAPH_SHIFT = 32 };

static struct {
  struct gl_lock lock;
  struct gl_map stacks;   // by the id of a node
  struct gl_map sources;  // by the id of an executable graph: that of the graph which it was made from
} state GL_STATE;

static void remember(struct gl_map *map, u64 key, u64 value) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  if (map->used == MOST_ENTRIES - 1) {
    free(map->slots);
    *map = (struct gl_map){0};
  }
  gl_map_put(map, key, value);
}

// Returns 0 if it is not known.
static uint64_t id_of(void *node) {
  uint64_t id = 0;
  if (gl_cupti()->GetGraphNodeId) gl_cupti()->GetGraphNodeId(node, &id);
  return id;
}

// What comes next in a stream that is being captured depends on the node that it got last.
void gl_captured_launch(void *stream) {
  const uint32_t stack = gl_stack_here();
  if (!stack || !gl_cuda()->StreamGetCaptureInfo_v2) return;

  GL_OWN_CALLS();
  int status = 0;
  void *const *last = NULL;
  size_t count = 0;
  if (gl_cuda()->StreamGetCaptureInfo_v2(stream, &status, NULL, NULL, &last, &count)) return;
  const uint64_t node = status == CUDA_CAPTURE_ACTIVE && count == 1 ? id_of(last[0]) : 0;
  if (node) remember(&state.stacks, node, stack);
}

void gl_captured_graph_instantiated(uint32_t executable, void *any_node) {
  const u64 source = id_of(any_node) >> GRAPH_SHIFT;
  if (source) remember(&state.sources, executable, source);
}

uint32_t gl_captured_stack(uint32_t executable, u64 node) {
  if (!executable || node >> GRAPH_SHIFT != executable) return 0;
  GL_HOLD(held, state.lock, PART);
  const u64 source = held ? gl_map_get(&state.sources, executable) : 0;
  return source ? (uint32_t)gl_map_get(&state.stacks, source << GRAPH_SHIFT | (uint32_t)node) : 0;
}
