#include "profiler.h"

size_t buffer_bytes = MIB;
void (*after_buffer)(void);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // guards the rest
static struct seen seen;
static bool has_external_id[1 << 16];  // by correlation id

static bool *external_mark(uint32_t correlation) { return &has_external_id[correlation % sizeof has_external_id]; }

void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
  *buffer = buffer_bytes ? malloc(buffer_bytes) : NULL;
  *size = buffer_bytes;
  *most_records = 0;
}

static bool is_kernel(const CUpti_Activity *record) {
  return record->kind == KERNELS_KIND || record->kind == CUPTI_ACTIVITY_KIND_KERNEL;
}

static void count_kernel(const CUpti_ActivityKernel9 *kernel) {
  seen.start = kernel->start;
  seen.end = kernel->end;
  if (kernel->graphId) {
    seen.nodes++;
    return;
  }
  seen.kernels++;
  seen.timed_kernels += kernel->start && kernel->end;
  seen.linked_kernels += *external_mark(kernel->correlationId);
}

static void count_external_id(const CUpti_ActivityExternalCorrelation *external) {
  if (external->externalId == EXTERNAL_ID) {
    *external_mark(external->correlationId) = true;
  } else {
    seen.foreign_ids++;
  }
}

// External ids come first, because CUPTI does not say whether one precedes its kernel.
static void count_records(uint8_t *buffer, size_t valid) {
  CUpti_Activity *record = NULL;
  while (cuptiActivityGetNextRecord(buffer, valid, &record) == CUPTI_SUCCESS) {
    if (record->kind == CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION) count_external_id((void *)record);
  }

  const CUpti_ActivityKernel9 *first_kernel = NULL;
  bool mixed = false;
  record = NULL;
  while (cuptiActivityGetNextRecord(buffer, valid, &record) == CUPTI_SUCCESS) {
    if (is_kernel(record)) {
      const CUpti_ActivityKernel9 *kernel = (void *)record;
      count_kernel(kernel);
      if (!first_kernel) first_kernel = kernel;
      mixed |= kernel->streamId != first_kernel->streamId;
    } else if (record->kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) {
      seen.graphs++;
    } else {
      seen.other_records++;
    }
  }
  seen.mixed_buffers += mixed;
}

void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t valid) {
  size_t dropped = 0;
  cuptiActivityGetNumDroppedRecords(context, stream, &dropped);

  pthread_mutex_lock(&lock);
  count_records(buffer, valid);
  seen.dropped += dropped;
  pthread_mutex_unlock(&lock);

  free(buffer);
  if (after_buffer) after_buffer();
}

void start_profiling(unsigned kind) {
  CHECK(cuptiActivityRegisterCallbacks(give_buffer, take_buffer));
  CHECK(cuptiActivityEnable(kind));
}

struct seen stop_profiling(unsigned kind) {
  CHECK(cuptiActivityDisable(kind));
  CHECK(cuptiActivityFlushAll(FORCED));
  return take_seen();
}

struct seen take_seen(void) {
  pthread_mutex_lock(&lock);
  const struct seen taken = seen;
  seen = (struct seen){0};
  pthread_mutex_unlock(&lock);
  return taken;
}

uint64_t fast_clock(void) { return (uint64_t)monotonic_time() * TICKS_PER_NANOSECOND; }

void count_launches(void *count, unsigned domain, uint32_t id, const void *info) {
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id != CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) return;
  const CUpti_CallbackData *call = info;
  if (call->callbackSite == CUPTI_API_ENTER) __atomic_fetch_add((int *)count, 1, __ATOMIC_RELAXED);
}

CUptiResult enable_launch_callback(CUpti_SubscriberHandle subscriber) {
  return cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
}
