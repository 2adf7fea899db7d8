// Making activity records, and walking through a buffer of them.
#include <unistd.h>

#include "cupti.h"

enum { DEEPEST_EXTERNAL_STACK = 64 };

// Where a kind of record has its start, which its end follows.
#define TIMED(type) \
  { sizeof(type), offsetof(type, start) }

static const struct {
  size_t size, start;
} layouts[] = {
    [CUPTI_ACTIVITY_KIND_MEMCPY] = TIMED(CUpti_ActivityMemcpy6),
    [CUPTI_ACTIVITY_KIND_MEMSET] = TIMED(CUpti_ActivityMemset4),
    [CUPTI_ACTIVITY_KIND_KERNEL] = TIMED(CUpti_ActivityKernel9),
    [CUPTI_ACTIVITY_KIND_DRIVER] = TIMED(CUpti_ActivityAPI),
    [CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL] = TIMED(CUpti_ActivityKernel9),
    [CUPTI_ACTIVITY_KIND_MEMCPY2] = TIMED(CUpti_ActivityMemcpyPtoP4),
    [CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION] = {.size = sizeof(CUpti_ActivityExternalCorrelation)},
    [CUPTI_ACTIVITY_KIND_MEMORY2] = {.size = sizeof(CUpti_ActivityMemory4)},
    [CUPTI_ACTIVITY_KIND_GRAPH_TRACE] = TIMED(CUpti_ActivityGraphTrace2),
};

static unsigned kind_of(const void *record) {
  unsigned kind;
  memcpy(&kind, record, sizeof kind);
  return kind;
}

size_t record_size(const void *record) {
  const unsigned kind = kind_of(record);
  return kind < COUNT(layouts) ? layouts[kind].size : 0;
}

void set_times(void *record, uint64_t start, uint64_t end) {
  const uint64_t times[] = {start, end};
  memcpy((char *)record + layouts[kind_of(record)].start, times, sizeof times);
}

// It takes no lock, because it touches only the caller's buffer.
CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t valid, CUpti_Activity **record) {
  if (!buffer || !record) return CUPTI_ERROR_INVALID_PARAMETER;
  uint8_t *next = *record ? (uint8_t *)*record + record_size(*record) : buffer;
  if (next >= buffer + valid) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  if (!record_size(next)) return CUPTI_ERROR_INVALID_KIND;
  *record = (CUpti_Activity *)next;
  return CUPTI_SUCCESS;
}

// The fields that all records of work have.
#define PLACE_OF(work)                                                                             \
  .deviceId = (uint32_t)(work)->stream->context->device, .contextId = (work)->stream->context->id, \
  .streamId = (work)->stream->id, .correlationId = (work)->correlation, .graphId = (work)->graph

static void record_kernel(struct work *work, unsigned kind) {
  const CUpti_ActivityKernel9 record = {
      .kind = kind,
      .name = work->kernel.name,
      .registersPerThread = REGISTERS_PER_THREAD,
      .gridX = (int32_t)work->kernel.grid[0],
      .gridY = (int32_t)work->kernel.grid[1],
      .gridZ = (int32_t)work->kernel.grid[2],
      .blockX = (int32_t)work->kernel.block[0],
      .blockY = (int32_t)work->kernel.block[1],
      .blockZ = (int32_t)work->kernel.block[2],
      .staticSharedMemory = (int32_t)work->kernel.static_shared,
      .dynamicSharedMemory = (int32_t)work->kernel.dynamic_shared,
      .gridId = work->kernel.grid_id,
      .graphNodeId = work->node,
      PLACE_OF(work),
  };
  add_record(&record, work, work);
}

static void record_copy(struct work *work) {
  const CUpti_ActivityMemcpy6 record = {
      .kind = CUPTI_ACTIVITY_KIND_MEMCPY,
      .copyKind = work->copy.direction,
      .bytes = work->copy.bytes,
      .graphNodeId = work->node,
      PLACE_OF(work),
  };
  add_record(&record, work, work);
}

static void record_peer_copy(struct work *work) {
  const CUpti_ActivityMemcpyPtoP4 record = {
      .kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
      .copyKind = work->copy.direction,
      .bytes = work->copy.bytes,
      .srcDeviceId = (uint32_t)work->copy.from_context->device,
      .srcContextId = work->copy.from_context->id,
      .dstDeviceId = (uint32_t)work->copy.to_context->device,
      .dstContextId = work->copy.to_context->id,
      PLACE_OF(work),
  };
  add_record(&record, work, work);
}

static void record_memset(struct work *work) {
  const CUpti_ActivityMemset4 record = {
      .kind = CUPTI_ACTIVITY_KIND_MEMSET,
      .value = work->copy.value,
      .graphNodeId = work->node,
      .bytes = work->copy.bytes,
      PLACE_OF(work),
  };
  add_record(&record, work, work);
}

static unsigned kind_for(const struct work *work) {
  if (work->kind == MEMSET) return CUPTI_ACTIVITY_KIND_MEMSET;
  if (work->kind == COPY) return work->copy.to_context ? CUPTI_ACTIVITY_KIND_MEMCPY2 : CUPTI_ACTIVITY_KIND_MEMCPY;
  const bool serial = is_on(CUPTI_ACTIVITY_KIND_KERNEL, work->stream->context);
  return serial ? CUPTI_ACTIVITY_KIND_KERNEL : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
}

bool record_work(struct work *work) {
  if (!is_traceable(work->kind) || work->unrecorded) return false;
  const unsigned kind = kind_for(work);
  if (!is_on(kind, work->stream->context)) return false;

  if (kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    record_memset(work);
  } else if (kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    record_copy(work);
  } else if (kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
    record_peer_copy(work);
  } else {
    record_kernel(work, kind);
  }
  return true;
}

void record_graph(struct work *first, struct work *last) {
  const CUpti_ActivityGraphTrace2 record = {.kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE, PLACE_OF(first)};
  add_record(&record, first, last);
}

// Nothing in the record says whether pinned memory is mapped.
void record_memory(const struct call *call, struct allocation allocation, bool released) {
  if (!is_on(CUPTI_ACTIVITY_KIND_MEMORY2, allocation.context)) return;
  if (call->id == CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync && !allocation.pooled) {
    fake_crash("memory that is not a pool's was freed with cuMemFreeAsync while its records were on");
  }
  const CUpti_ActivityMemory4 record = {
      .kind = CUPTI_ACTIVITY_KIND_MEMORY2,
      .memoryOperationType =
          released ? CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE : CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
      .memoryKind = allocation.kind,
      .correlationId = call->correlation,
      .address = allocation.address,
      .bytes = allocation.bytes,
      .timestamp = timestamp(),
      .processId = (uint32_t)getpid(),
      .deviceId = (uint32_t)allocation.context->device,
      .contextId = allocation.context->id,
      .isAsync = allocation.pooled,
  };
  add_record(&record, NULL, NULL);
}

static __thread struct {
  uint64_t ids[DEEPEST_EXTERNAL_STACK];
  size_t depth;
} external[CUPTI_EXTERNAL_CORRELATION_KIND_SIZE];

CUptiResult cuptiActivityPushExternalCorrelationId(unsigned kind, uint64_t id) {
  ENTER();
  if (kind == 0 || kind >= COUNT(external)) return CUPTI_ERROR_INVALID_PARAMETER;
  if (external[kind].depth == DEEPEST_EXTERNAL_STACK) fake_crash("external ids are pushed and not popped");
  external[kind].ids[external[kind].depth++] = id;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPopExternalCorrelationId(unsigned kind, uint64_t *id) {
  ENTER();
  if (kind == 0 || kind >= COUNT(external)) return CUPTI_ERROR_INVALID_PARAMETER;
  if (external[kind].depth == 0) return CUPTI_ERROR_QUEUE_EMPTY;
  external[kind].depth--;
  if (id) *id = external[kind].ids[external[kind].depth];
  return CUPTI_SUCCESS;
}

// External ids are recorded only for a call that is itself recorded.
void record_call_began(struct call *call) {
  if (!is_on(CUPTI_ACTIVITY_KIND_DRIVER, call->context)) return;
  call->start = timestamp();
  if (!is_on(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION, call->context)) return;

  for (unsigned kind = 0; kind < COUNT(external); kind++) {
    if (external[kind].depth == 0) continue;
    const CUpti_ActivityExternalCorrelation record = {
        .kind = CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION,
        .externalKind = kind,
        .externalId = external[kind].ids[external[kind].depth - 1],
        .correlationId = call->correlation,
    };
    add_record(&record, NULL, NULL);
  }
}

void record_call_ended(const struct call *call) {
  if (!call->start || !is_on(CUPTI_ACTIVITY_KIND_DRIVER, call->context)) return;
  const CUpti_ActivityAPI record = {
      .kind = CUPTI_ACTIVITY_KIND_DRIVER,
      .cbid = call->id,
      .start = call->start,
      .end = timestamp(),
      .processId = (uint32_t)getpid(),
      .threadId = (uint32_t)gettid(),
      .correlationId = call->correlation,
      .returnValue = call->result,
  };
  add_record(&record, NULL, NULL);
}
