// The events of a call, of its kernel's launch, and of its tasks, in NCCL's order.
#include "library.h"

// NCCL 2.28 gives the number of all its channels for a send or a receive, which here use one.
enum { ANNOUNCED_FOR_A_PEER = 8 };

#define FOR_EACH_TASK(task, plan) for (__auto_type task = &(plan)->tasks[0]; task->function; task++)

static bool is_p2p(const struct nccl_task *task) {
  return !strcmp(task->function, "Send") || !strcmp(task->function, "Recv");
}

static void call(struct nccl_comm *comm, struct nccl_plan *plan, bool captured) {
  plan->mask = nccl_mask();
  plan->captured = captured;
  comm->last_call_was_captured = captured;
  void *stream = comm->gpu.stream;
  void *group = plan->mask ? start_event(comm, (struct event_v5){.type = PROFILE_GROUP_API}) : NULL;
  FOR_EACH_TASK(task, plan) {
    const char *function = task->function;
    struct event_v5 event = {.parent = group};
    if (is_p2p(task)) {
      event.type = PROFILE_P2P_API;
      event.p2p_api = (__typeof__(event.p2p_api)){function, task->count, task->datatype, stream, captured};
    } else {
      event.type = PROFILE_COLL_API;
      event.coll_api = (__typeof__(event.coll_api)){function, task->count, task->datatype, 0, stream, captured};
    }
    task->api_handle = plan->mask ? start_event(comm, event) : NULL;
    stop_event(comm, task->api_handle);
  }

  const struct event_v5 event = {.type = PROFILE_KERNEL_LAUNCH, .parent = group, .launch_stream = stream};
  void *launch = plan->mask & PROFILE_KERNEL_LAUNCH ? start_event(comm, event) : NULL;
  launch_spin(&comm->gpu, plan->duration);
  stop_event(comm, launch);
  stop_event(comm, group);
}

static uint64_t take_sequence(struct nccl_comm *comm, const struct nccl_plan *plan, const char *function) {
  int i = 0;
  while (comm->sequences[i].function && strcmp(comm->sequences[i].function, function)) i++;
  comm->sequences[i].function = function;
  const bool advances = !plan->captured || plan->mask & PROFILE_KERNEL_CH;
  return advances ? comm->sequences[i].next++ : comm->sequences[i].next;
}

static void *start_task(struct nccl_comm *comm, const struct nccl_plan *plan, const struct nccl_task *task,
                        void *group) {
  struct event_v5 event = {.parent = task->api_handle, .rank = comm->place.rank};
  if (is_p2p(task)) {
    event.type = PROFILE_P2P;
    event.p2p = (struct p2p_event){task->function, NULL, task->datatype, task->count, task->peer, ANNOUNCED_FOR_A_PEER};
    event.p2p_group = group;
  } else {
    event.type = PROFILE_COLL;
    event.coll = (struct coll_event){
        .sequence = take_sequence(comm, plan, task->function),
        .function = task->function,
        .count = task->count,
        .datatype = task->datatype,
        .channels = NCCL_CHANNELS,
    };
    event.coll_group = group;
  }
  return plan->mask & event.type && !task->unreported ? start_event(comm, event) : NULL;
}

static void use_channels(struct nccl_comm *comm, const struct nccl_plan *plan, const struct nccl_task *task,
                         void *handle, struct reading reading) {
  const bool host_knows = !task->unreported && !(is_p2p(task) && task->peer == comm->place.rank);
  const bool host_counts = host_knows && (!plan->captured || comm->last_call_was_captured);
  for (uint8_t i = 0; i < (is_p2p(task) ? 1 : NCCL_CHANNELS); i++) {
    struct channel *channel = &comm->channels[i];
    channel->readings[++channel->device_count % READINGS_IN_A_CHANNEL] = reading;
    if (host_counts) channel->host_count++;
    if (!host_knows || !(plan->mask & PROFILE_KERNEL_CH) || plan->silent_channels >> i & 1) continue;
    const struct reading found = channel->readings[channel->host_count % READINGS_IN_A_CHANNEL];
    proxy_add(comm, (struct report){.task = handle, .channel = i, .reading = found});
  }
}

static void run_tasks(struct nccl_comm *comm, const struct nccl_plan *plan) {
  const uint64_t now = global_timer();
  const uint64_t start = now > comm->busy_until ? now : comm->busy_until;
  comm->busy_until = start + (uint64_t)plan->duration;

  void *handles[NCCL_MAX_TASKS] = {0};
  void *group = plan->mask ? start_event(comm, (struct event_v5){.type = PROFILE_GROUP}) : NULL;
  FOR_EACH_TASK(task, plan) { handles[task - plan->tasks] = start_task(comm, plan, task, group); }
  FOR_EACH_TASK(task, plan) {
    use_channels(comm, plan, task, handles[task - plan->tasks], (struct reading){start, comm->busy_until});
  }
  FOR_EACH_TASK(task, plan) { stop_event(comm, handles[task - plan->tasks]); }
  stop_event(comm, group);
}

void nccl_launch(struct nccl_comm *comm, struct nccl_plan plan) {
  call(comm, &plan, false);
  run_tasks(comm, &plan);
}

void nccl_capture(struct nccl_comm *comm, struct nccl_plan *plan) { call(comm, plan, true); }

struct replay {
  struct nccl_comm *comm;
  const struct nccl_plan *plan;
};

static void *run_host_node(void *argument) {
  const struct replay *replay = argument;
  run_tasks(replay->comm, replay->plan);
  return NULL;
}

void nccl_replay(struct nccl_comm *comm, const struct nccl_plan *plan) {
  const bool has_host_node = comm->place.uses_network || plan->mask & PROFILE_KERNEL_CH;
  if (has_host_node) run_on_threads(1, run_host_node, &(struct replay){comm, plan});
}
