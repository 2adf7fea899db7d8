// NCCL's interface for profiler plugins, versions 4 and 5, as far as the fake uses it. It includes nothing of
// libgpulog.
#ifndef FAKE_NCCL_PROFILER_H
#define FAKE_NCCL_PROFILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
  PROFILE_GROUP = 1 << 0,
  PROFILE_COLL = 1 << 1,
  PROFILE_P2P = 1 << 2,
  PROFILE_KERNEL_CH = 1 << 6,
  PROFILE_GROUP_API = 1 << 8,
  PROFILE_COLL_API = 1 << 9,
  PROFILE_P2P_API = 1 << 10,
  PROFILE_KERNEL_LAUNCH = 1 << 11,
};

enum { STATE_KERNEL_CH_STOP = 22 };

struct coll_event {
  uint64_t sequence;
  const char *function;
  const void *send_buffer;
  void *receive_buffer;
  size_t count;
  int root;
  const char *datatype;
  uint8_t channels;
  uint8_t warps;
  const char *algorithm;
  const char *protocol;
};

struct p2p_event {
  const char *function;
  void *buffer;
  const char *datatype;
  size_t count;
  int peer;
  uint8_t channels;
};

struct channel_event {
  uint8_t channel;
  uint64_t time;
};

struct event_v4 {
  uint8_t type;
  void *parent;
  int rank;
  union {
    struct coll_event coll;
    struct p2p_event p2p;
    struct channel_event channel;
  };
};

struct event_v5 {
  uint64_t type;
  void *parent;
  int rank;
  union {
    struct {
      const char *function;
      size_t count;
      const char *datatype;
      int root;
      void *stream;
      bool captured;
    } coll_api;
    struct {
      const char *function;
      size_t count;
      const char *datatype;
      void *stream;
      bool captured;
    } p2p_api;
    void *launch_stream;
    struct {
      struct coll_event coll;
      void *coll_group;
    };
    struct {
      struct p2p_event p2p;
      void *p2p_group;
    };
    struct channel_event channel;
  };
};

// The versions differ in the type of an event, and in the order of init's arguments.
struct profiler {
  const char *name;
  union {
    int (*init_v4)(void **context, int *mask, const char *name, uint64_t hash, int nodes, int ranks, int rank,
                   void *log);
    int (*init_v5)(void **context, uint64_t hash, int *mask, const char *name, int nodes, int ranks, int rank,
                   void *log);
  };
  int (*start)(void *context, void **handle, void *event);
  int (*stop)(void *handle);
  int (*record_state)(void *handle, int state, uint64_t *time);
  int (*finalize)(void *context);
};

#endif
