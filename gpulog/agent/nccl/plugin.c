// The functions that NCCL calls, from the program's threads, its own, and the driver's.
//
// Each returns success. After a failure of init, NCCL would go on calling the others.
#include "nccl/private.h"

// NCCL reports a replay only on ranks that have work for the host in it, as all do with channels, or with a node each.
// Elsewhere a replay takes no number, so that the ranks' numbers stay equal.
static u64 take_sequence(struct communicator *communicator, uint8_t operation, bool replayed) {
  const bool all_ranks_see_it = !replayed || gl_nccl_has_channels() || communicator->nodes == communicator->ranks;
  if (all_ranks_see_it) communicator->sequences[operation]++;
  return communicator->sequences[operation];
}

// An eager collective is counted as it is called, since NCCL may then block to connect, or report no task for it.
static void *start_collective_call(struct communicator *communicator, const union nccl_details *details) {
  if (details->collective_call.captured) return handle_of(CAPTURED_CALL, 0, 0);
  struct calls call = gl_nccl_call(details->collective_call.function, details->collective_call.datatype,
                                   details->collective_call.count, communicator->ranks);
  call.sequence = take_sequence(communicator, call.operation, false);
  communicator->calls_without_tasks++;
  return handle_of(EAGER_CALL, 0, gl_nccl_report_calls(communicator, call) ? call.sequence : 0);
}

static void *start_group(struct communicator *communicator) {
  communicator->has_launched = true;
  if (gl_samples_contents(communicator)) return handle_of(SAMPLED_GROUP, communicator->index, 0);
  return handle_of(GROUP, communicator->index, gl_channels_begin_launch(communicator));
}

static void *add_to_group(struct communicator *communicator, void *group, struct calls call, unsigned channels) {
  struct contents *sampled = kind_in(group) == SAMPLED_GROUP ? gl_samples_contents(communicator) : NULL;
  if (sampled) gl_nccl_add_to_contents(sampled, call);
  if (kind_in(group) != GROUP) return NULL;
  gl_channels_add_task(communicator, number_in(group), call, channels);
  return handle_of(TASK, communicator->index, number_in(group));
}

// `parent` is the handle of its call, which version 4 lacks.
static void *start_collective_task(struct communicator *communicator, void *parent, void *group,
                                   const union nccl_details *details) {
  struct calls call = gl_nccl_call(details->collective_task.function, details->collective_task.datatype,
                                   details->collective_task.count, communicator->ranks);
  bool counted;
  if (kind_in(parent) == EAGER_CALL) {
    communicator->calls_without_tasks--;
    call.sequence = number_in(parent);
    counted = call.sequence;
  } else {
    call.sequence = parent ? take_sequence(communicator, call.operation, true) : details->collective_task.sequence + 1;
    counted = gl_nccl_report_calls(communicator, call);
  }
  return add_to_group(communicator, group, counted ? call : (struct calls){0}, details->collective_task.channels);
}

// NCCL reports an all-to-all, a gather and a scatter as the sends and receives that they are made of.
static void *start_peer_task(struct communicator *communicator, void *group, const union nccl_details *details) {
  if ((uint32_t)details->peer_task.peer == communicator->rank) gl_channels_distrust(communicator);
  const struct calls call = gl_nccl_call(details->peer_task.function, details->peer_task.datatype,
                                         details->peer_task.count, communicator->ranks);
  const bool counted = gl_nccl_report_calls(communicator, call);
  return add_to_group(communicator, group, counted ? call : (struct calls){0}, details->peer_task.channels);
}

static void *start_channel(struct communicator *communicator, void *task, const union nccl_details *details) {
  if (kind_in(task) != TASK || index_in(task) != communicator->index) return NULL;
  gl_channels_note_start(communicator, number_in(task), details->channel.start);
  return handle_of(CHANNEL, communicator->index, number_in(task));
}

// `group` has a meaning only for a task.
static void *start(void *context, uint64_t type, void *parent, void *group, const union nccl_details *details) {
  if (type == NCCL_KERNEL_LAUNCH) return gl_samples_before_launch(context, details->kernel_launch.stream);
  HOLD_COMMUNICATOR(communicator, context);
  if (!communicator) {
    if (type == NCCL_COLLECTIVE_TASK || type == NCCL_PEER_TASK) gl_drop(GPULOG_TRACER, 1);
    return type == NCCL_GROUP ? handle_of(GROUP, 0, 0) : NULL;  // NCCL 2.27 reports no tasks without one
  }
  switch (type) {
    case NCCL_COLLECTIVE_CALL:
      return start_collective_call(communicator, details);
    case NCCL_GROUP:
      return start_group(communicator);
    case NCCL_COLLECTIVE_TASK:
      return start_collective_task(communicator, parent, group, details);
    case NCCL_PEER_TASK:
      return start_peer_task(communicator, group, details);
    case NCCL_CHANNEL:
      return start_channel(communicator, parent, details);
    default:
      return NULL;
  }
}

static int stop(void *handle) {
  const enum handle_kind kind = kind_in(handle);
  if (kind == KERNEL_LAUNCH) gl_samples_after_launch(handle);
  if (kind != GROUP && kind != SAMPLED_GROUP) return NCCL_SUCCESS;
  HOLD_COMMUNICATOR(communicator, handle);
  if (communicator && kind == GROUP) gl_channels_end_tasks(communicator, number_in(handle));
  if (communicator && kind == SAMPLED_GROUP) gl_samples_submit(communicator);
  return NCCL_SUCCESS;
}

static int record_state(void *handle, int state, const struct nccl_state_details *details) {
  if (kind_in(handle) != CHANNEL || state != NCCL_CHANNEL_STOPPED || !details) return NCCL_SUCCESS;
  HOLD_COMMUNICATOR(communicator, handle);
  if (communicator) gl_channels_note_stop(communicator, number_in(handle), details->channel_stop);
  return NCCL_SUCCESS;
}

static int finalize(void *context) {
  gl_nccl_close(context);
  return NCCL_SUCCESS;
}

// With channels, an all-to-all is reported to fail in NCCL 2.27, which is the one with version 4.
static bool wants_channels(int version) {
  return gl_nccl_setting() == GL_NCCL_WITH_CHANNELS || (version > 4 && !gl_timers_light());
}

static int init(void **context, int *mask, int version, uint64_t hash, int nodes, int ranks, int rank) {
  *context = gl_nccl_open(wants_channels(version), hash, nodes, ranks, rank);
  int events = NCCL_GROUP | NCCL_COLLECTIVE_TASK | NCCL_PEER_TASK;
  if (version > 4) events |= NCCL_COLLECTIVE_CALL | NCCL_KERNEL_LAUNCH;
  if (gl_nccl_has_channels()) events |= NCCL_CHANNEL;
  if (gl_log_header()) STORE(*mask, events);
  return NCCL_SUCCESS;
}

static int init_v4(void **context, int *mask, const char *name, uint64_t hash, int nodes, int ranks, int rank,
                   void *log) {
  (void)name;
  (void)log;
  return init(context, mask, 4, hash, nodes, ranks, rank);
}

static int init_v5(void **context, uint64_t hash, int *mask, const char *name, int nodes, int ranks, int rank,
                   void *log) {
  (void)name;
  (void)log;
  return init(context, mask, 5, hash, nodes, ranks, rank);
}

static int start_v4(void *context, void **handle, const struct nccl_event_v4 *event) {
  void *parent = event->type == NCCL_CHANNEL ? event->parent : NULL;
  *handle = start(context, event->type, parent, event->parent, &event->details);
  return NCCL_SUCCESS;
}

static int start_v5(void *context, void **handle, const struct nccl_event_v5 *event) {
  void *group = NULL;
  if (event->type == NCCL_COLLECTIVE_TASK) group = event->details.collective_task.group;
  if (event->type == NCCL_PEER_TASK) group = event->details.peer_task.group;
  *handle = start(context, event->type, event->parent, group, &event->details);
  return NCCL_SUCCESS;
}

const void *gpulog_nccl_plugin(int version) {
  static const struct nccl_plugin_v4 v4 = {"gpulog", init_v4, start_v4, stop, record_state, finalize};
  static const struct nccl_plugin_v5 v5 = {"gpulog", init_v5, start_v5, stop, record_state, finalize};
  if ((version != 4 && version != 5) || gl_timers_off() || gl_nccl_setting() == GL_NCCL_OFF) return NULL;
  return version == 4 ? (const void *)&v4 : (const void *)&v5;
}
