// What CUPTI does when the driver tells it of something.
#include "cupti.h"

static bool launches_a_graph(const struct call *call) {
  return call->id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch || call->id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz ||
         call->id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunchWithArguments;
}

static void announce_call(struct call *call, unsigned site) {
  const CUpti_CallbackData info = {
      .callbackSite = site,
      .functionName = call->name,
      .functionParams = call->parameters,
      .functionReturnValue = &call->result,
      .symbolName = call->kernel,
      .context = call->context ? call->context->handle : NULL,
      .contextUid = call->context ? call->context->id : 0,
      .correlationData = &call->subscriber_data,
      .correlationId = call->correlation,
  };
  call_subscriber(CUPTI_CB_DOMAIN_DRIVER_API, call->id, &info);
}

// A graph's launch is under way from after its first callback until before its second.
static void call_began(struct call *call) {
  announce_call(call, CUPTI_API_ENTER);
  if (launches_a_graph(call)) graph_launches_under_way++;
  record_call_began(call);
}

static void call_ended(struct call *call) {
  record_call_ended(call);
  if (launches_a_graph(call)) graph_launches_under_way--;
  announce_call(call, CUPTI_API_EXIT);
}

static void announce_resource(uint32_t id, const struct context *context, void *descriptor) {
  const CUpti_ResourceData info = {.context = context->handle, .resourceDescriptor = descriptor};
  call_subscriber(CUPTI_CB_DOMAIN_RESOURCE, id, &info);
}

static void context_created(struct context *context) {
  announce_resource(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, context, NULL);
}

static void context_ending(struct context *context) {
  announce_resource(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, context, NULL);
}

static void work_launched(struct work *work) { record_work(work); }

static void graph_instantiated(const struct call *call, CUgraphExec executable) {
  executable->can_be_timed_whole = is_on(CUPTI_ACTIVITY_KIND_GRAPH_TRACE, call->context);
  CUpti_GraphData descriptor = {.graphExec = executable};
  announce_resource(CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED, call->context, &descriptor);
}

// Timing a graph as a whole hides its nodes. A node that was once traced goes on writing its times
// to the place of its last traced launch.
static void graph_launched(CUgraphExec executable, struct work **nodes) {
  const size_t count = executable->graph.count;
  const bool whole = is_on(CUPTI_ACTIVITY_KIND_GRAPH_TRACE, nodes[0]->stream->context);
  if (whole && !executable->can_be_timed_whole) {
    fake_crash("a graph was timed as a whole that was instantiated without GRAPH_TRACE");
  }
  if (whole) record_graph(nodes[0], nodes[count - 1]);

  for (size_t i = 0; i < count; i++) {
    struct work **last_traced = &executable->last_traced[i];
    const bool traced = !whole && record_work(nodes[i]);
    if (traced) {
      fake_release(*last_traced);
      *last_traced = fake_hold(nodes[i]);
    } else if (*last_traced) {
      nodes[i]->overwrites = fake_hold(*last_traced);
    }
  }
}

__attribute__((constructor)) static void loaded(void) {
  static const struct tracer tracer = {
      .call_began = call_began,
      .call_ended = call_ended,
      .context_created = context_created,
      .context_ending = context_ending,
      .memory_changed = record_memory,
      .work_launched = work_launched,
      .graph_instantiated = graph_instantiated,
      .graph_launched = graph_launched,
  };
  LOCK_UNTIL_RETURN();
  fake_attach(&tracer);
}
