// Memory that belongs to a context: that of cuMemAlloc and its kin, on the device and on the host.
#include "cupti/private.h"

// Set in the keys of the totals of records, which no address has.
#define RECORDED (1ULL << 63)

struct allocation {
  u64 key;  // its address
  int64_t bytes;
  size_t gauge;
  uint32_t context;
  struct allocation *next;
  struct allocation **link;  // which points to this one
};

static struct {
  struct gl_lock lock;
  struct gl_map by_key;
  struct allocation *first;
} state GL_STATE;

// The next three run under the lock.

static struct allocation *find(u64 key) { return (struct allocation *)(uintptr_t)gl_map_get(&state.by_key, key); }

static bool insert(struct allocation wanted) {
  struct allocation *allocation = malloc(sizeof *allocation);
  if (!allocation || !gl_map_put(&state.by_key, wanted.key, (uintptr_t)allocation)) {
    free(allocation);
    return false;
  }
  *allocation = wanted;
  allocation->next = state.first;
  allocation->link = &state.first;
  if (state.first) state.first->link = &allocation->next;
  state.first = allocation;
  return true;
}

static struct allocation extract(struct allocation *allocation) {
  const struct allocation extracted = *allocation;
  gl_map_remove(&state.by_key, allocation->key);
  *allocation->link = allocation->next;
  if (allocation->next) allocation->next->link = allocation->link;
  free(allocation);
  return extracted;
}

// Adds to the allocation that has the same key, if there is one.
static bool remember(struct allocation wanted) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return false;
  struct allocation *known = find(wanted.key);
  if (!known) return insert(wanted);
  known->bytes += wanted.bytes;
  return true;
}

// Returns one whose key is 0 if there is none.
static struct allocation forget(u64 key) {
  GL_HOLD(held, state.lock, PART);
  struct allocation *allocation = held && key ? find(key) : NULL;
  return allocation ? extract(allocation) : (struct allocation){0};
}

static void count(struct allocation allocation) {
  if (!allocation.key) return;
  gl_pools_measure();
  if (remember(allocation)) {
    gl_memory_change(allocation.gauge, allocation.bytes);
  } else {
    gl_drop(GPULOG_TRACER, 1);
  }
}

static void count_in_current_context(u64 address, size_t bytes, size_t gauge) {
  if (gl_in_own_call()) return;
  struct allocation allocation = {.key = address, .bytes = (int64_t)bytes, .gauge = gauge};
  void *context = NULL;
  gl_cuda()->CtxGetCurrent(&context);
  gl_cupti()->GetContextId(context, &allocation.context);
  count(allocation);
}

static size_t current_device_gauge(void) {
  int device;
  return gl_cuda()->CtxGetDevice(&device) ? NO_GAUGE : gl_device_gauge((uint32_t)device);
}

static size_t host_gauge(unsigned flags) { return flags & CUDA_MAPPED_MEMORY ? GL_MAPPED_MEMORY : GL_PINNED_MEMORY; }

void gl_on_mem_alloc(const void *parameters) {
  const struct alloc_parameters *call = parameters;
  count_in_current_context(*call->address, call->bytes, current_device_gauge());
}

void gl_on_mem_alloc_pitch(const void *parameters) {
  const struct alloc_pitch_parameters *call = parameters;
  count_in_current_context(*call->address, *call->pitch * call->rows, current_device_gauge());
}

void gl_on_mem_alloc_managed(const void *parameters) {
  const struct alloc_parameters *call = parameters;
  count_in_current_context(*call->address, call->bytes, GL_MAPPED_MEMORY);
}

void gl_on_mem_alloc_host(const void *parameters) {
  const struct alloc_parameters *call = parameters;
  count_in_current_context(*call->address, call->bytes, GL_PINNED_MEMORY);
}

void gl_on_host_alloc(const void *parameters) {
  const struct alloc_parameters *call = parameters;
  count_in_current_context(*call->address, call->bytes, host_gauge(call->flags));
}

void gl_on_host_register(const void *parameters) {
  const struct host_register_parameters *call = parameters;
  count_in_current_context(call->address, call->bytes, host_gauge(call->flags));
}

// What this thread's call is freeing. Its key is 0 if that is none of these, as with a pool's memory.
static __thread struct allocation freeing;

// Another thread may be given the same address before this call has returned. So the memory counts as freed on entry,
// and is counted again if the call fails.
void gl_on_mem_free(const struct driver_call *call) {
  if (call->site == CALL_RETURNING) {
    if (*call->result) count(freeing);
    freeing.key = 0;
    return;
  }
  if (!gl_cupti_timing()) return;
  freeing = forget(((const struct free_parameters *)call->parameters)->freed);
  if (!freeing.key) return;
  gl_pools_measure();
  gl_memory_change(freeing.gauge, -freeing.bytes);
}

// CUPTI crashes on making the record of this call for memory that is not a pool's.
void gl_on_mem_free_async(const struct driver_call *call) {
  if (call->site == CALL_RETURNING && freeing.key) gl_memory_suspend_records(false);
  gl_on_mem_free(call);
  if (call->site == CALL_ENTERING && freeing.key) gl_memory_suspend_records(true);
}

void gl_allocations_note_record(uint32_t context, size_t gauge, int64_t bytes) {
  const u64 key = RECORDED | (u64)gauge << 32 | context;
  remember((struct allocation){.key = key, .bytes = bytes, .gauge = gauge, .context = context});
}

static void forget_context(uint32_t context, int64_t freed[GAUGES]) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  for (struct allocation *allocation = state.first, *next; allocation; allocation = next) {
    next = allocation->next;
    if (allocation->context != context) continue;
    freed[allocation->gauge] += allocation->bytes;
    extract(allocation);
  }
}

void gl_memory_context_ended(uint32_t context) {
  int64_t freed[GAUGES] = {0};
  forget_context(context, freed);
  for (size_t gauge = 0; gauge < GAUGES; gauge++) gl_memory_change(gauge, -freed[gauge]);
}
