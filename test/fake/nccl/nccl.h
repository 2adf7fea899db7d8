// A fake NCCL, which drives a profiler plugin as 2.27 or 2.28 does. FAKE_NCCL_PROFILER=4 makes it the first.
// It moves no data: a launch is a spin on the fake driver. README.md lists the rules that it keeps.
#ifndef FAKE_NCCL_H
#define FAKE_NCCL_H

#include "../program/program.h"

enum { NCCL_CHANNELS = 2, NCCL_MAX_TASKS = 16 };

struct nccl_task {
  const char *function;  // NCCL's name for it
  size_t count;
  const char *datatype;
  int peer;
  bool unreported;  // it has no task event, like a broadcast in NCCL 2.29

  // The fake sets these.
  void *api_handle;
};

// The calls between ncclGroupStart and ncclGroupEnd, which make one kernel.
struct nccl_plan {
  int64_t duration;
  struct nccl_task tasks[NCCL_MAX_TASKS];
  unsigned silent_channels;  // a bit for each that fails to report

  // The fake sets these.
  int mask;
  bool captured;
};

struct nccl_place {
  uint64_t hash;
  int nodes;
  int ranks;
  int rank;
  bool uses_network;  // this rank has work for the host in each launch
};

struct nccl_comm *nccl_create(const struct gpu *gpu, struct nccl_place place);
// Returns the GPU with the stream that the communicator launches on.
const struct gpu *nccl_gpu(const struct nccl_comm *comm);
// Waits for the channels of all launches first.
void nccl_destroy(struct nccl_comm *comm);
// Ends a communicator whose proxy is held. nccl_report_late then reports its channels, and frees it.
void nccl_abort(struct nccl_comm *comm);
void nccl_report_late(struct nccl_comm *comm);

void nccl_launch(struct nccl_comm *comm, struct nccl_plan plan);
// Call it while the stream is being captured.
void nccl_capture(struct nccl_comm *comm, struct nccl_plan *plan);
// Does what the plan's host node does in a launch of its graph, if it has one.
void nccl_replay(struct nccl_comm *comm, const struct nccl_plan *plan);
// Waits until the kernels have ended and their channels have been reported.
void nccl_synchronize(struct nccl_comm *comm);
// While the proxy is held, no channel is reported.
void nccl_hold_proxy(struct nccl_comm *comm, bool held);

// Returns the name of the plugin that is loaded, or "none".
const char *nccl_plugin_name(void);
int nccl_mask(void);

#endif
