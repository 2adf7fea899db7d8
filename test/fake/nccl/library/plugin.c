// Finding, loading and unloading a profiler plugin, and calling it in its version's way.
#include <dlfcn.h>

#include "library.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int communicators;
static void *library;
static const struct profiler *profiler;
static int version;
static int mask;

int plugin_version(void) { return version; }
int nccl_mask(void) { return __atomic_load_n(&mask, __ATOMIC_RELAXED); }
const char *nccl_plugin_name(void) { return profiler ? profiler->name : "none"; }

static const char *variable_or(const char *name, const char *fallback) {
  const char *value = getenv(name);
  return value && *value ? value : fallback;
}

static void *open_library(void) {
  const char *network_name = variable_or("NCCL_NET_PLUGIN", "libnccl-net.so");
  static void *network;
  if (!network) network = dlopen(network_name, RTLD_NOW);

  const char *name = variable_or("NCCL_PROFILER_PLUGIN", "libnccl-profiler.so");
  if (!strcmp(name, "none")) return NULL;
  void *opened = dlopen(strcmp(name, "STATIC_PLUGIN") ? name : NULL, RTLD_NOW);
  return opened || !network ? opened : dlopen(network_name, RTLD_NOW);
}

static void load(void) {
  library = open_library();
  const int newest = atoi(variable_or("FAKE_NCCL_PROFILER", "5"));
  for (version = newest; library && version >= 4; version--) {
    char symbol[32];
    snprintf(symbol, sizeof symbol, "ncclProfiler_v%d", version);
    profiler = dlsym(library, symbol);
    if (profiler) return;
  }
}

void plugin_open(struct nccl_comm *comm) {
  pthread_mutex_lock(&lock);
  if (!communicators++) load();
  comm->profiler = profiler;
  const bool could_switch_channels_on = communicators == 1 || nccl_mask() & PROFILE_KERNEL_CH;
  const struct nccl_place *at = &comm->place;
  if (profiler && version == 4) {
    CHECK(profiler->init_v4(&comm->context, &mask, NULL, at->hash, at->nodes, at->ranks, at->rank, NULL));
  } else if (profiler) {
    CHECK(profiler->init_v5(&comm->context, at->hash, &mask, NULL, at->nodes, at->ranks, at->rank, NULL));
  }
  // The real one would wait for ever for a reading that was never taken.
  EXPECT(could_switch_channels_on || !(nccl_mask() & PROFILE_KERNEL_CH));
  pthread_mutex_unlock(&lock);
}

void plugin_close(struct nccl_comm *comm) {
  if (comm->profiler && comm->context) CHECK(comm->profiler->finalize(comm->context));
  pthread_mutex_lock(&lock);
  if (!--communicators && library) {
    CHECK(dlclose(library));
    library = NULL;
    profiler = NULL;
  }
  pthread_mutex_unlock(&lock);
}

static void *start_v4(const struct nccl_comm *comm, const struct event_v5 *event) {
  struct event_v4 old;
  memset(&old, 0xff, sizeof old);  // the real one leaves the rest unset
  old.type = (uint8_t)event->type;
  old.parent = event->parent;
  switch (event->type) {
    case PROFILE_GROUP:
      break;
    case PROFILE_COLL:
      old.coll = event->coll;
      old.parent = event->coll_group;
      break;
    case PROFILE_P2P:
      old.p2p = event->p2p;
      old.parent = event->p2p_group;
      break;
    case PROFILE_KERNEL_CH:
      old.channel = event->channel;
      break;
    default:
      return NULL;
  }
  const bool is_task = event->type == PROFILE_COLL || event->type == PROFILE_P2P;
  void *handle = NULL;
  if (!is_task || old.parent) CHECK(comm->profiler->start(comm->context, &handle, &old));
  return handle;
}

void *start_event(const struct nccl_comm *comm, struct event_v5 event) {
  if (!comm->profiler) return NULL;
  if (plugin_version() == 4) return start_v4(comm, &event);
  void *handle = NULL;
  CHECK(comm->profiler->start(comm->context, &handle, &event));
  return handle;
}

void stop_event(const struct nccl_comm *comm, void *handle) {
  if (handle) CHECK(comm->profiler->stop(handle));
}
