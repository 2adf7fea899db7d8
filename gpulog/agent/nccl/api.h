// The part of NCCL's interface for profiler plugins that we use: version 4 (NCCL 2.27) and 5 (2.28 and later).
// NCCL ships no header for it. test/fake/nccl declares it again, and test/gpu tries it on a real NCCL.
#ifndef GPULOG_NCCL_API_H
#define GPULOG_NCCL_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The types of event, which are also the bits of the mask by which a plugin asks for them.
enum {
  NCCL_GROUP = 1,  // brackets the tasks of one kernel, after its launch or in a graph's replay
  NCCL_COLLECTIVE_TASK = 2,
  NCCL_PEER_TASK = 4,  // a send or a receive
  NCCL_CHANNEL = 64,   // a task's time in one thread block of the kernel
  // From version 5:
  NCCL_COLLECTIVE_CALL = 512,
  NCCL_KERNEL_LAUNCH = 2048,
};

enum { NCCL_SUCCESS = 0, NCCL_CHANNEL_STOPPED = 22 };

union nccl_details {
  struct {
    uint64_t sequence;  // from 0
    const char *function;
    void *unused0[2];
    size_t count;
    int unused1;
    const char *datatype;
    uint8_t channels;
    void *unused2[2];
    void *group;  // from version 5
  } collective_task;

  struct {
    const char *function;
    void *unused;
    const char *datatype;
    size_t count;
    int peer;
    uint8_t channels;
    void *group;  // from version 5
  } peer_task;

  struct {
    uint8_t unused;
    uint64_t start;  // on the GPU's global timer
  } channel;

  struct {
    const char *function;
    size_t count;
    const char *datatype;
    int unused0;
    void *unused1;
    bool captured;
  } collective_call;

  struct {
    void *stream;
  } kernel_launch;
};

// A task's parent is its group.
struct nccl_event_v4 {
  uint8_t type;
  void *parent;
  int unused;
  union nccl_details details;
};

// A task's parent is its call.
struct nccl_event_v5 {
  uint64_t type;
  void *parent;
  int unused;
  union nccl_details details;
};

struct nccl_state_details {
  uint64_t channel_stop;  // on the GPU's global timer
};

struct nccl_plugin_v4 {
  const char *name;
  int (*init)(void **context, int *mask, const char *name, uint64_t hash, int nodes, int ranks, int rank, void *log);
  int (*start)(void *context, void **handle, const struct nccl_event_v4 *event);
  int (*stop)(void *handle);
  int (*record_state)(void *handle, int state, const struct nccl_state_details *details);
  int (*finalize)(void *context);
};

struct nccl_plugin_v5 {
  const char *name;
  int (*init)(void **context, uint64_t hash, int *mask, const char *name, int nodes, int ranks, int rank, void *log);
  int (*start)(void *context, void **handle, const struct nccl_event_v5 *event);
  int (*stop)(void *handle);
  int (*record_state)(void *handle, int state, const struct nccl_state_details *details);
  int (*finalize)(void *context);
};

#endif
