// Communicators, and the thread of each that reports channels after their tasks' events have stopped.
#include <time.h>

#include "library.h"

// A GPU's clock need not be near the host's.
#define CLOCK_AHEAD (1000 * SECOND)

uint64_t global_timer(void) { return (uint64_t)(monotonic_time() + CLOCK_AHEAD); }

void proxy_add(struct nccl_comm *comm, struct report report) {
  struct report *added = malloc(sizeof *added);
  *added = report;
  pthread_mutex_lock(&comm->lock);
  *(comm->first ? &comm->last->next : &comm->first) = added;
  comm->last = added;
  pthread_mutex_unlock(&comm->lock);
}

static void deliver(const struct nccl_comm *comm, struct report report) {
  const struct event_v5 event = {
      .type = PROFILE_KERNEL_CH,
      .parent = report.task,
      .channel = {report.channel, report.reading.start},
  };
  void *handle = start_event(comm, event);
  if (handle) CHECK(comm->profiler->record_state(handle, STATE_KERNEL_CH_STOP, &report.reading.stop));
  stop_event(comm, handle);
}

// Returns false if there is none whose kernel has ended.
static bool deliver_next(struct nccl_comm *comm) {
  pthread_mutex_lock(&comm->lock);
  struct report *report = comm->held ? NULL : comm->first;
  const struct report copy = report ? *report : (struct report){0};
  pthread_mutex_unlock(&comm->lock);
  if (!report || copy.reading.stop > global_timer()) return false;

  deliver(comm, copy);
  pthread_mutex_lock(&comm->lock);
  comm->first = report->next;
  pthread_mutex_unlock(&comm->lock);
  free(report);
  return true;
}

static void *run_proxy(void *argument) {
  struct nccl_comm *comm = argument;
  while (!__atomic_load_n(&comm->ending, __ATOMIC_ACQUIRE)) {
    if (!deliver_next(comm)) usleep(200);
  }
  return NULL;
}

void nccl_hold_proxy(struct nccl_comm *comm, bool held) {
  pthread_mutex_lock(&comm->lock);
  comm->held = held;
  pthread_mutex_unlock(&comm->lock);
}

static bool all_reported(struct nccl_comm *comm) {
  pthread_mutex_lock(&comm->lock);
  const bool empty = !comm->first;
  pthread_mutex_unlock(&comm->lock);
  return empty;
}

void nccl_synchronize(struct nccl_comm *comm) {
  synchronize(&comm->gpu);
  UNTIL(all_reported(comm)) usleep(200);
}

struct nccl_comm *nccl_create(const struct gpu *gpu, struct nccl_place place) {
  struct nccl_comm *comm = calloc(1, sizeof *comm);
  comm->gpu = with_new_stream(gpu);
  comm->place = place;
  pthread_mutex_init(&comm->lock, NULL);
  plugin_open(comm);
  comm->proxy = start_thread(run_proxy, comm);
  return comm;
}

const struct gpu *nccl_gpu(const struct nccl_comm *comm) { return &comm->gpu; }

void nccl_abort(struct nccl_comm *comm) {
  __atomic_store_n(&comm->ending, true, __ATOMIC_RELEASE);
  CHECK(pthread_join(comm->proxy, NULL));
  plugin_close(comm);
}

// In the child of a fork, the proxy may have been left holding the lock.
void nccl_report_late(struct nccl_comm *comm) {
  pthread_mutex_init(&comm->lock, NULL);
  nccl_hold_proxy(comm, false);
  UNTIL(all_reported(comm)) deliver_next(comm);
  free(comm);
}

void nccl_destroy(struct nccl_comm *comm) {
  nccl_synchronize(comm);
  nccl_abort(comm);
  free(comm);
}
