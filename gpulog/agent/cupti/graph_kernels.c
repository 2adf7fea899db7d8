// Which kernels a graph has. It is read when the graph is instantiated, since an executable graph tells nothing.
#include "cupti/private.h"

// A graph's list is written again this often while it is in use, for an exporter that has restarted.
#define REPEAT_PERIOD (30 * SECOND)

enum { MOST_KERNELS = 1024, MOST_GRAPHS = 1 << 16, DEEPEST_CHILD = 8 };

// Some programs update a graph before each launch. After the first few updates, it is read only this often.
#define UPDATE_PERIOD SECOND
enum { FIRST_UPDATES = 4 };

// Stands in for CUPTI's ids before CUDA 12.3, and lies above them.
enum { FIRST_OWN_ID = 1000001 };

struct graph {
  uint32_t id;
  uint32_t updates;  // that it was read after
  int64_t last_read;
  int64_t last_written;
  size_t count;
  u64 head;  // of the frame that the kernels follow in
  struct gl_graph_kernel kernels[];
};

static struct {
  struct gl_lock lock;
  struct gl_map graphs;  // by the handle of the executable graph
  uint32_t own_ids;
} state GL_STATE;

// What is known while a graph's nodes are read.
struct listing {
  struct graph *graph;
  struct gl_map by_function;  // one more than a kernel's index
  void *any_node;
  bool has_children;
};

static const char *name_of(const struct cuda_kernel_node *node) {
  const struct gl_cuda *cuda = gl_cuda();
  const char *name = NULL;
  if (node->function && cuda->FuncGetName) cuda->FuncGetName(&name, node->function);
  if (!name && node->kernel && cuda->KernelGetName) cuda->KernelGetName(&name, node->kernel);
  return name;
}

static size_t index_of_name(struct graph *graph, uint32_t name) {
  size_t index = 0;
  while (index < graph->count && graph->kernels[index].name != name) index++;
  if (index == graph->count) {
    graph->kernels[graph->count++] = (struct gl_graph_kernel){.graph = graph->id, .name = name};
  }
  return index;
}

static void add_kernel(struct listing *listing, void *handle) {
  struct cuda_kernel_node node = {0};
  if (gl_cuda()->GraphKernelNodeGetParams_v2(handle, &node)) return;
  const u64 function = (uintptr_t)(node.function ? node.function : node.kernel);
  if (!function) return;

  u64 place = gl_map_get(&listing->by_function, function);
  if (!place) {
    const char *name = listing->graph->count < MOST_KERNELS - 1 ? name_of(&node) : NULL;
    place = 1 + index_of_name(listing->graph, name ? gl_kernel_name(name) : 0);
    gl_map_put(&listing->by_function, function, place);
  }
  listing->graph->kernels[place - 1].nodes++;
}

// NOLINTNEXTLINE(misc-no-recursion): its depth is bounded
static void add_nodes(struct listing *listing, void *graph, int depth) {
  size_t count = 0;
  if (gl_cuda()->GraphGetNodes(graph, NULL, &count) || !count) return;
  void **nodes = (void **)calloc(count, sizeof *nodes);
  if (!nodes || gl_cuda()->GraphGetNodes(graph, nodes, &count)) count = 0;

  for (size_t i = 0; i < count; i++) {
    int type;
    void *child;
    if (gl_cuda()->GraphNodeGetType(nodes[i], &type)) continue;
    listing->any_node = nodes[i];
    if (type == CUDA_CHILD_NODE) listing->has_children = true;
    if (type == CUDA_KERNEL_NODE) add_kernel(listing, nodes[i]);
    const bool has_child = type == CUDA_CHILD_NODE && !gl_cuda()->GraphChildGraphNodeGetGraph(nodes[i], &child);
    if (has_child && depth < DEEPEST_CHILD) add_nodes(listing, child, depth + 1);
  }
  free((void *)nodes);
}

static size_t bytes_for(size_t kernels) { return sizeof(struct graph) + kernels * sizeof(struct gl_graph_kernel); }

static uint32_t id_of(void *executable) {
  uint32_t id = 0;
  if (gl_cupti()->GetGraphExecId) gl_cupti()->GetGraphExecId(executable, &id);
  return id ? id : FIRST_OWN_ID + ADD(state.own_ids, 1) - 1;
}

// Call it under the lock.
static struct graph *find(void *executable) {
  return executable ? (struct graph *)(uintptr_t)gl_map_get(&state.graphs, (uintptr_t)executable) : NULL;
}

// Takes over the graph, which may be null.
static void replace(void *executable, struct graph *graph) {
  GL_HOLD(held, state.lock, PART);
  if (held) {
    free(find(executable));
    gl_map_remove(&state.graphs, (uintptr_t)executable);
  }
  const bool has_room = held && graph && state.graphs.used < MOST_GRAPHS;
  if (!has_room || !gl_map_put(&state.graphs, (uintptr_t)executable, (uintptr_t)graph)) free(graph);
}

// Returns null if there is no memory.
static struct graph *read_graph(void *definition, uint32_t id, uint32_t updates) {
  struct listing listing = {.graph = malloc(bytes_for(MOST_KERNELS))};
  if (!listing.graph) return NULL;
  GL_OWN_CALLS();
  *listing.graph = (struct graph){.id = id, .updates = updates, .last_read = gl_monotonic_clock()};
  add_nodes(&listing, definition, 0);
  free(listing.by_function.slots);
  if (!updates && listing.any_node && !listing.has_children) gl_captured_graph_instantiated(id, listing.any_node);
  struct graph *shrunk = realloc(listing.graph, bytes_for(listing.graph->count));
  return shrunk ? shrunk : listing.graph;
}

void gl_graph_list_kernels(const void *parameters) {
  const struct instantiate_parameters *call = parameters;
  replace(*call->executable, read_graph(call->graph, id_of(*call->executable), 0));
}

// Returns the id of a graph that is to be read again after an update, or 0.
static uint32_t due_for_reading(void *executable, uint32_t *updates) {
  GL_HOLD(held, state.lock, PART);
  const struct graph *graph = held ? find(executable) : NULL;
  if (!graph) return 0;
  *updates = graph->updates;
  const bool due = graph->updates < FIRST_UPDATES || gl_monotonic_clock() - graph->last_read >= UPDATE_PERIOD;
  return due ? graph->id : 0;
}

void gl_on_graph_update(const void *parameters) {
  const struct update_parameters *call = parameters;
  uint32_t updates;
  const uint32_t id = due_for_reading(call->executable, &updates);
  if (id) replace(call->executable, read_graph(call->graph, id, updates + 1));
}

void gl_graph_forget_kernels(void *executable) { replace(executable, NULL); }

uint32_t gl_graph_launched(void *executable) {
  GL_HOLD(held, state.lock, PART);
  struct graph *graph = held ? find(executable) : NULL;
  if (!graph) return 0;

  const int64_t now = gl_clock(CLOCK_MONOTONIC_COARSE);
  if (!graph->last_written || now - graph->last_written >= REPEAT_PERIOD) {
    graph->last_written = now;
    gl_write_records(GL_GRAPH_KERNEL, &graph->head, graph->count, sizeof *graph->kernels);
  }
  return graph->id;
}
