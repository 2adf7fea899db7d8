// The part of CUPTI that we use. These numbers and offsets are the same in CUDA 12 and 13;
// test/c/abi.c compares them with both toolkits' headers.
#ifndef GPULOG_CUPTI_H
#define GPULOG_CUPTI_H

#include "driver.h"

enum {
  ACT_MEMCPY = 1,
  ACT_MEMSET = 2,
  ACT_DRIVER = 4,
  ACT_RUNTIME = 5,
  ACT_KERNEL = 10,
  ACT_PEER_COPY = 22,
  ACT_EXTERNAL = 39,
  ACT_MEMORY = 49,
  ACT_GRAPH = 51,
  OUR_EXTERNAL_KIND = 5,
  FLUSH_FORCED = 1,
};

enum { DOMAIN_DRIVER = 1, DOMAIN_RESOURCE = 3, CONTEXT_ENDING = 2, GRAPH_INSTANTIATED = 18 };
enum {
  CALL_MODULE_LOAD = 18,
  CALL_MODULE_LOAD_DATA = 19,
  CALL_MODULE_LOAD_DATA_EX = 20,
  CALL_MODULE_LOAD_FAT = 21,
  CALL_HOST_ALLOC = 39,
  CALL_HOST_REGISTER = 379,
  CALL_INSTANTIATE = 513,
  CALL_GRAPH_LAUNCH = 514,
  CALL_GRAPH_LAUNCH_PTSZ = 515,
  CALL_MEM_CREATE = 549,
  CALL_MEM_MAP = 551,
  CALL_MEM_UNMAP = 552,
  CALL_INSTANTIATE_V2 = 578,
  CALL_INSTANTIATE_FLAGS = 643,
  CALL_INSTANTIATE_PARAMS = 656,
  CALL_INSTANTIATE_PARAMS_PTSZ = 657,
  CALL_LIBRARY_LOAD_DATA = 678,
  CALL_LIBRARY_LOAD_FILE = 679,
};

#define KIND(kind) (1ULL << (kind))

struct act_kernel {
  uint32_t kind;
  uint16_t unused0, registers;
  u64 unused1, start, end, unused2;
  uint32_t device, context, stream, grid[3], block[3], static_shared, dynamic_shared, unused3[2], correlation;
  u64 grid_id;
  const char *name;
  uint32_t unused4[11], graph;
};

// A memset is the same but for copy_kind.
struct act_copy {
  uint32_t kind;
  uint8_t copy_kind, unused0[3];
  u64 bytes, start, end;
  uint32_t device, context, stream, correlation, unused1[3], peer_correlation, unused2[2], graph, unused3, peer_graph;
};

struct act_graph {
  uint32_t kind, correlation;
  u64 start, end;
  uint32_t device, graph, context, stream;
};

struct act_memory {
  uint32_t kind, operation, memory_kind, correlation;
  u64 address, bytes, time, unused0;
  uint32_t unused1, device, context, unused2[3], async;
};

enum { API_EXIT = 1 };

struct api_call {
  int site;
  const char *function;
  const void *parameters;
  const int *result;
  u64 unused[4];
  uint32_t correlation;
};

struct allocation_properties {
  uint32_t unused[2], location, device;
};

struct act_external {
  uint32_t kind, external_kind;
  u64 id;
  uint32_t correlation;
};

typedef void (*request_fn)(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void (*complete_fn)(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t valid);
typedef u64 (*clock_fn)(void);
typedef void (*callback_fn)(void *data, int domain, uint32_t id, const void *info);

extern struct gl_cupti {
  int (*ActivityRegisterCallbacks)(request_fn, complete_fn), (*ActivityRegisterTimestampCallback)(clock_fn);
  int (*ActivityEnable)(uint32_t), (*ActivityDisable)(uint32_t), (*ActivityFlushAll)(uint32_t);
  int (*ActivityGetNextRecord)(uint8_t *, size_t, void **), (*ActivityGetNumDroppedRecords)(void *, uint32_t, size_t *);
  int (*ActivityPushExternalCorrelationId)(int, u64), (*ActivityPopExternalCorrelationId)(int, u64 *);
  int (*GetContextId)(void *, uint32_t *), (*GetResultString)(int, const char **), (*Finalize)(void);
  int (*Subscribe)(void **, callback_fn, void *), (*Unsubscribe)(void *),
      (*EnableCallback)(uint32_t, void *, int, uint32_t);
  int (*EnableDomain)(uint32_t, void *, int), (*EnableAllDomains)(uint32_t, void *),
      (*GetStreamIdEx)(void *, void *, uint8_t, uint32_t *);
  // In later versions only.
  int (*Subscribe_v2)(void **, callback_fn, void *, void *), (*ActivityRegisterCallbacks_v2)(void *, void *, void *);
} cupti;

// cupti.c
extern bool gl_all_nodes;
int gl_cupti_guest_kind(uint32_t kind, bool on);  // a CUPTI result
void gl_graph_instantiating(const struct api_call *call);
void gl_graph_instantiated(uint32_t call, const void *info);
void gl_cupti_yield(void);
void gl_cupti_settle(void);
int gl_cupti_change_clock(clock_fn clock);

// graphs.c
bool gl_graphs_hold(int tries);
void gl_graphs_release(bool nodes_traced);
void gl_graph_launching(const struct api_call *call);
bool gl_graph_voided(uint32_t correlation);
bool gl_graphs_in_use(int64_t now);
bool gl_graphs_sample(bool sampling, int64_t now);  // whether nodes are to be traced now

// find.c
void *gl_find_cupti(void);

// activity.c
void gl_buffer_requested(uint8_t **buffer, size_t *size, size_t *most_records);
void gl_buffer_completed(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t valid);
extern atomic_uint gl_buffers_out;

// memory.c
void gl_memory_changed(const struct act_memory *record);
void gl_memory_called(uint32_t call, const void *parameters);
void gl_memory_context_ended(uint32_t context);
void gl_memory_catch_up(int64_t until);
void gl_memory_report(void);

// guest.c
bool gl_guest_hook(void *library);
void gl_guest_forward(uint8_t *buffer, size_t valid);
void gl_guest_calibrate(clock_fn new_clock);
int64_t gl_wall_time(u64 timestamp);

// hook.c
struct gl_hook {
  const char *name;
  void *replacement;
};
bool gl_hook(void *library, const struct gl_hook *hooks, size_t n);

// probes.c
void gl_module_loaded(uint32_t call, const void *parameters);

// callbacks.c
bool gl_callbacks_start(void);
void gl_callbacks_stop(void);
int gl_guest_subscribe(void **handle, callback_fn callback, void *data);
int gl_guest_subscribe_v2(void **handle, callback_fn callback, void *data, void *parameters);
int gl_guest_unsubscribe(void *handle);
int gl_guest_enable_callback(uint32_t on, void *handle, int domain, uint32_t id);
int gl_guest_enable_domain(uint32_t on, void *handle, int domain);
int gl_guest_enable_all(uint32_t on, void *handle);

#endif
