// What the files of the fake NCCL share.
#ifndef FAKE_NCCL_LIBRARY_H
#define FAKE_NCCL_LIBRARY_H

#include "../nccl.h"
#include "../profiler.h"

enum { READINGS_IN_A_CHANNEL = 64, MAX_FUNCTIONS = 8 };

struct reading {
  uint64_t start;
  uint64_t stop;
};

// A channel of one task, which the proxy has yet to report.
struct report {
  struct report *next;
  void *task;
  uint8_t channel;
  struct reading reading;
};

// The GPU stores each launch's reading by its own count, and the host looks it up by another.
struct channel {
  uint64_t device_count;
  uint64_t host_count;
  struct reading readings[READINGS_IN_A_CHANNEL];
};

struct nccl_comm {
  struct gpu gpu;
  struct nccl_place place;
  void *context;
  const struct profiler *profiler;  // or null

  struct {
    const char *function;
    uint64_t next;
  } sequences[MAX_FUNCTIONS];
  struct channel channels[NCCL_CHANNELS];
  uint64_t busy_until;
  bool last_call_was_captured;

  pthread_t proxy;
  pthread_mutex_t lock;  // guards what follows
  struct report *first;
  struct report *last;
  bool held;
  bool ending;
};

// plugin.c
int plugin_version(void);
void plugin_open(struct nccl_comm *comm);
void plugin_close(struct nccl_comm *comm);
// Returns the event's handle. An event that the version lacks has none.
void *start_event(const struct nccl_comm *comm, struct event_v5 event);
void stop_event(const struct nccl_comm *comm, void *handle);

// proxy.c
uint64_t global_timer(void);
void proxy_add(struct nccl_comm *comm, struct report report);

#endif
