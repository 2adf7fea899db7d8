// The part of CUPTI that we use. test/agent/abi.cpp compares it with the toolkits' headers.
#ifndef GPULOG_CUPTI_API_H
#define GPULOG_CUPTI_API_H

#include <stddef.h>
#include <stdint.h>

#include "cupti/memory_api.h"

// The API versions that these declarations were checked against. CUDA 12 counts them up, and
// later ones are MMmmpp: the toolkit's major and minor version, and a patch that moves no field.
enum {
  FIRST_VERIFIED_CUDA_12 = 18,      // 12.0
  LAST_VERIFIED_CUDA_12 = 28,       // 12.9
  FIRST_VERIFIED_CUDA_13 = 130000,  // 13.0
  LAST_VERIFIED_CUDA_13 = 130299,   // 13.2
  FIRST_TO_SURVIVE_REFUSAL = 27,    // earlier ones can crash when they are refused a buffer
};

enum cupti_result {
  RESULT_INVALID_PARAMETER = 1,
  RESULT_NOT_SUPPORTED = 27,
  RESULT_MULTIPLE_SUBSCRIBERS = 39,
};

typedef void (*cupti_request_fn)(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void (*cupti_complete_fn)(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t valid);
typedef uint64_t (*cupti_clock_fn)(void);
typedef void (*cupti_callback_fn)(void *data, int domain, uint32_t id, const void *info);

// Each function without its "cupti", and its parameters. All return 0 on success.
#define GL_CUPTI_FUNCTIONS(F)                                                          \
  F(GetVersion, (uint32_t * version))                                                  \
  F(GetResultString, (int result, const char **text))                                  \
  F(GetTimestamp, (uint64_t * time))                                                   \
  F(GetContextId, (void *context, uint32_t *id))                                       \
  F(GetDeviceId, (void *context, uint32_t *device))                                    \
  F(GetStreamIdEx, (void *context, void *stream, uint8_t per_thread, uint32_t *id))    \
  F(Finalize, (void))                                                                  \
  F(Subscribe, (void **subscriber, cupti_callback_fn callback, void *data))            \
  F(Unsubscribe, (void *subscriber))                                                   \
  F(EnableCallback, (uint32_t on, void *subscriber, int domain, uint32_t id))          \
  F(EnableDomain, (uint32_t on, void *subscriber, int domain))                         \
  F(EnableAllDomains, (uint32_t on, void *subscriber))                                 \
  F(ActivityRegisterCallbacks, (cupti_request_fn request, cupti_complete_fn complete)) \
  F(ActivityRegisterTimestampCallback, (cupti_clock_fn clock))                         \
  F(ActivityEnable, (uint32_t kind))                                                   \
  F(ActivityDisable, (uint32_t kind))                                                  \
  F(ActivityEnableContext, (void *context, uint32_t kind))                             \
  F(ActivityDisableContext, (void *context, uint32_t kind))                            \
  F(ActivitySetAttribute, (uint32_t attribute, size_t * size, void *value))            \
  F(ActivityFlushAll, (uint32_t flags))                                                \
  F(ActivityGetNextRecord, (uint8_t * buffer, size_t valid, void **record))            \
  F(ActivityGetNumDroppedRecords, (void *context, uint32_t stream, size_t *dropped))

// Those that only some versions have.
#define GL_CUPTI_LATER_FUNCTIONS(F)                                                                                \
  F(GetGraphExecId, (void *executable, uint32_t *id))                                                              \
  F(GetGraphNodeId, (void *node, uint64_t *id))                                                                    \
  F(ActivityEnableAndDump, (uint32_t kind))                                                                        \
  F(Subscribe_v2, (void **subscriber, cupti_callback_fn callback, void *data, struct subscriber_options *options)) \
  F(ActivityRegisterCallbacks_v2, (void *subscriber, void *request, void *complete))

struct subscriber_options {
  size_t size;
  const void *unused[3];
  uint8_t allow_multiple;
};

// ---- Activity records

enum activity_kind {
  ACTIVITY_COPY = 1,
  ACTIVITY_MEMSET = 2,
  ACTIVITY_SERIAL_KERNEL = 3,
  ACTIVITY_KERNEL = 10,
  ACTIVITY_PEER_COPY = 22,
  ACTIVITY_MEMORY = 49,
  ACTIVITY_WHOLE_GRAPH = 51,
};

enum {
  FLUSH_FORCED = 1,
  ATTRIBUTE_PER_THREAD_BUFFERS = 9,
};

struct kernel_activity {
  uint32_t kind;
  uint16_t unused0;
  uint16_t registers;
  uint64_t unused1;
  uint64_t start;
  uint64_t end;
  uint64_t unused2;
  uint32_t device;
  uint32_t context;
  uint32_t stream;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t static_shared;
  uint32_t dynamic_shared;
  uint32_t unused3[2];
  uint32_t correlation;
  uint64_t grid_id;
  const char *name;
  uint32_t unused4[8];
  uint64_t node;
  uint32_t unused5;
  uint32_t graph;
};

// An "array" is device memory.
enum copy_kind {
  COPY_HOST_TO_DEVICE = 1,
  COPY_DEVICE_TO_HOST,
  COPY_HOST_TO_ARRAY,
  COPY_ARRAY_TO_HOST,
  COPY_ARRAY_TO_ARRAY,
  COPY_ARRAY_TO_DEVICE,
  COPY_DEVICE_TO_ARRAY,
  COPY_DEVICE_TO_DEVICE,
  COPY_HOST_TO_HOST,
  COPY_PEER_TO_PEER,
};

// A copy, a peer copy, or but for copy_kind a memset. A peer copy has two of its ids further on.
struct copy_activity {
  uint32_t kind;
  uint8_t copy_kind;
  uint8_t unused0[3];
  uint64_t bytes;
  uint64_t start;
  uint64_t end;
  uint32_t device;
  uint32_t context;
  uint32_t stream;
  uint32_t correlation;
  uint32_t unused1[3];
  uint32_t peer_correlation;
  uint64_t node;
  uint32_t graph;
  uint32_t unused3;
  uint32_t peer_graph;
};

struct graph_activity {
  uint32_t kind;
  uint32_t correlation;
  uint64_t start;
  uint64_t end;
  uint32_t device;
  uint32_t graph;
  uint32_t context;
  uint32_t stream;
};

enum { MEMORY_RELEASED = 2 };  // an operation

enum memory_kind { MEMORY_ARRAY = 4, MEMORY_DEVICE_STATIC = 6, MEMORY_MANAGED_STATIC = 7 };

struct memory_activity {
  uint32_t kind;
  uint32_t operation;
  uint32_t memory_kind;
  uint32_t correlation;
  uint64_t address;
  uint64_t bytes;
  uint64_t time;
  uint32_t unused0[3];
  uint32_t device;
  uint32_t context;
};

// ---- Callbacks

enum { DOMAIN_DRIVER = 1, DOMAIN_RESOURCE = 3, DOMAIN_NVTX = 5 };

enum resource_event { RESOURCE_CONTEXT_CREATED = 1, RESOURCE_CONTEXT_ENDING = 2, RESOURCE_GRAPH_INSTANTIATED = 18 };

struct resource_info {
  void *context;
};

enum driver_function {
  CALL_CONTEXT_WAIT = 17,
  CALL_MODULE_LOAD = 18,
  CALL_MODULE_LOAD_DATA = 19,
  CALL_MODULE_LOAD_DATA_EX = 20,
  CALL_MODULE_LOAD_FAT_BINARY = 21,
  CALL_MODULE_UNLOAD = 22,
  CALL_EVENT_WAIT = 121,
  CALL_STREAM_WAIT = 126,
  CALL_STREAM_DESTROY = 127,
  CALL_CREATE_CONTEXT_V2 = 235,
  CALL_STREAM_DESTROY_V2 = 326,
  CALL_RETAIN_CONTEXT = 386,
  CALL_STREAM_WAIT_PTSZ = 440,
  CALL_BEGIN_CAPTURE = 495,
  CALL_BEGIN_CAPTURE_PTSZ = 496,
  CALL_END_CAPTURE = 497,
  CALL_END_CAPTURE_PTSZ = 498,
  CALL_INSTANTIATE = 513,
  CALL_GRAPH_LAUNCH = 514,
  CALL_GRAPH_LAUNCH_PTSZ = 515,
  CALL_GRAPH_DESTROY = 516,
  CALL_BEGIN_CAPTURE_V2 = 539,
  CALL_BEGIN_CAPTURE_V2_PTSZ = 540,
  CALL_GRAPH_UPDATE = 561,
  CALL_INSTANTIATE_V2 = 578,
  CALL_INSTANTIATE_WITH_FLAGS = 643,
  CALL_CREATE_CONTEXT_V3 = 645,
  CALL_INSTANTIATE_WITH_PARAMS = 656,
  CALL_INSTANTIATE_WITH_PARAMS_PTSZ = 657,
  CALL_LIBRARY_LOAD_DATA = 678,
  CALL_LIBRARY_LOAD_FILE = 679,
  CALL_LIBRARY_UNLOAD = 680,
  CALL_GRAPH_UPDATE_V2 = 696,
  CALL_BEGIN_CAPTURE_TO_GRAPH = 720,
  CALL_BEGIN_CAPTURE_TO_GRAPH_PTSZ = 721,
  CALL_CREATE_CONTEXT_V4 = 757,
  CALL_CONTEXT_WAIT_V2 = 800,
  CALL_GRAPH_LAUNCH_WITH_ARGUMENTS = 819,
};

enum { FIRST_CALLBACK = 1 };  // in each domain

// Each is more than the highest id.
enum { DOMAINS = 8, DRIVER_CALLS = 1024, RESOURCE_EVENTS = 32 };

enum { CALL_ENTERING, CALL_RETURNING };

struct driver_call {
  int site;
  const char *function;
  const void *parameters;
  const int *result;
  const char *kernel_name;
  void *context;
  uint32_t context_id;
  uint64_t *kept;  // for the subscriber, from entering until returning
  uint32_t correlation;
};

// The parameters of driver calls, as far as we read them.

struct context_parameters {
  void **context;
};

struct context_wait_parameters {
  void *context;  // or null, for the current one
};

struct stream_parameters {
  void *stream;
};

struct update_parameters {
  void *executable;
  void *graph;
};

struct instantiate_parameters {
  void **executable;
  void *graph;
};

// Those of destroying one too.
struct graph_launch_parameters {
  void *graph;
};

struct load_parameters {
  void **loaded;
  const void *image;  // where the call takes one
};

enum { CALL_CORE_DUMP_SET = 703, CALL_CORE_DUMP_SET_GLOBAL = 704 };
enum { CORE_DUMP_ON_EXCEPTION = 1, CORE_DUMP_ON_TRIGGER = 4 };

struct core_dump_parameters {
  uint32_t setting;
  const void *value;
};

#endif
