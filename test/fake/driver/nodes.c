// Graphs and their nodes. A node's handle points to the plan of its work.
#include "driver.h"

uint32_t new_graph_id(void) {
  static uint32_t created;
  return ++created;
}

CUresult add_node(CUgraph graph, const struct work *plan) {
  if (graph->count == MOST_NODES) fake_crash("a graph has too many nodes for the fake");
  graph->nodes[graph->count] = *plan;
  graph->nodes[graph->count].node = (uint64_t)graph->id << 32 | graph->count;
  graph->count++;
  return CUDA_SUCCESS;
}

static const struct work *plan_of(CUgraphNode node) { return (const struct work *)node; }

static CUgraph clone(const struct CUgraph_st *graph) {
  CUgraph copy = fake_zeroed(sizeof *copy);
  *copy = *graph;
  copy->id = new_graph_id();
  for (size_t i = 0; i < copy->count; i++) {
    if (copy->nodes[i].child) copy->nodes[i].child = clone(copy->nodes[i].child);
  }
  return copy;
}

static void destroy(CUgraph graph) {
  if (!graph) return;
  for (size_t i = 0; i < graph->count; i++) destroy(graph->nodes[i].child);
  free(graph);
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
  BEGIN(cuGraphCreate, DRIVER);
  *graph = clone(&(struct CUgraph_st){0});
  return END(CUDA_SUCCESS);
}

CUresult cuGraphDestroy(CUgraph graph) {
  BEGIN(cuGraphDestroy, DRIVER);
  destroy(graph);
  return END(CUDA_SUCCESS);
}

// The node goes at the end of the chain, whatever it was meant to come after.
CUresult cuGraphAddChildGraphNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                  CUgraph child) {
  BEGIN(cuGraphAddChildGraphNode, DRIVER);
  *node = (CUgraphNode)&graph->nodes[graph->count];
  return END(add_node(graph, &(struct work){.kind = CHILD_GRAPH, .child = clone(child)}));
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
  BEGIN(cuGraphGetNodes, DRIVER);
  if (!graph) return END(CUDA_ERROR_INVALID_VALUE);
  for (size_t i = 0; nodes && i < *count; i++) nodes[i] = i < graph->count ? (CUgraphNode)&graph->nodes[i] : NULL;
  if (!nodes || *count > graph->count) *count = graph->count;
  return END(CUDA_SUCCESS);
}

CUresult cuGraphNodeGetType(CUgraphNode node, unsigned *type) {
  static const unsigned types[] = {
      [KERNEL] = CU_GRAPH_NODE_TYPE_KERNEL,     [COPY] = CU_GRAPH_NODE_TYPE_MEMCPY,
      [MEMSET] = CU_GRAPH_NODE_TYPE_MEMSET,     [MARKER] = CU_GRAPH_NODE_TYPE_EVENT_RECORD,
      [WAIT] = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, [CHILD_GRAPH] = CU_GRAPH_NODE_TYPE_GRAPH,
  };
  BEGIN(cuGraphNodeGetType, DRIVER);
  *type = types[plan_of(node)->kind];
  return END(CUDA_SUCCESS);
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *answer) {
  BEGIN(cuGraphKernelNodeGetParams_v2, DRIVER);
  const struct work *plan = plan_of(node);
  if (plan->kind != KERNEL) return END(CUDA_ERROR_INVALID_VALUE);
  *answer = (CUDA_KERNEL_NODE_PARAMS){
      .func = plan->kernel.function,
      .gridDimX = plan->kernel.grid[0],
      .gridDimY = plan->kernel.grid[1],
      .gridDimZ = plan->kernel.grid[2],
      .blockDimX = plan->kernel.block[0],
      .blockDimY = plan->kernel.block[1],
      .blockDimZ = plan->kernel.block[2],
      .sharedMemBytes = plan->kernel.dynamic_shared,
  };
  return END(CUDA_SUCCESS);
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *child) {
  BEGIN(cuGraphChildGraphNodeGetGraph, DRIVER);
  *child = plan_of(node)->child;
  return END(*child ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE);
}
