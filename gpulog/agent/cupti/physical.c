// The memory of cuMemCreate, which JAX, NCCL and PyTorch's expandable segments use. It is held from its creation
// until its last handle is released and its last mapping is gone. Imported memory counts for the process that made it.
//
// A handle or an address may be used again before the call that gave it up has returned, so such calls count on entry.
#include "cupti/private.h"

struct memory {
  u64 handle;
  int64_t bytes;
  size_t gauge;
  int references;  // handles and mappings
};

struct mapping {
  size_t bytes;
  struct memory *memory;  // null if it is imported
};

static struct {
  struct gl_lock lock;
  struct gl_map memories;  // by handle
  struct gl_map mappings;  // by address
} state GL_STATE;

// The next three run under the lock.

static void *find(const struct gl_map *map, u64 key) { return (void *)(uintptr_t)gl_map_get(map, key); }

static bool insert_copy(struct gl_map *map, u64 key, const void *value, size_t size) {
  void *copy = malloc(size);
  if (copy && gl_map_put(map, key, (uintptr_t)memcpy(copy, value, size))) return true;
  free(copy);
  return false;
}

// Returns the memory if that was its last reference, and otherwise one of no bytes.
static struct memory drop_reference(struct memory *memory) {
  if (!memory) return (struct memory){0};
  memory->references--;
  if (memory->references > 0) return (struct memory){0};

  const struct memory freed = *memory;
  gl_map_remove(&state.memories, memory->handle);
  free(memory);
  return freed;
}

static bool add_memory(struct memory memory) {
  GL_HOLD(held, state.lock, PART);
  return held && insert_copy(&state.memories, memory.handle, &memory, sizeof memory);
}

void gl_on_mem_create(const void *parameters) {
  const struct mem_create_parameters *call = parameters;
  const struct memory memory = {
      .handle = *call->handle,
      .bytes = (int64_t)call->bytes,
      .gauge = gl_location_gauge(call->properties->location, call->properties->type),
      .references = 1,
  };
  gl_pools_measure();
  if (add_memory(memory)) {
    gl_memory_change(memory.gauge, memory.bytes);
  } else {
    gl_drop(GPULOG_TRACER, 1);
  }
}

// It gives the handle that the memory had before.
void gl_on_mem_retain(const void *parameters) {
  const struct mem_create_parameters *call = parameters;
  GL_HOLD(held, state.lock, PART);
  struct memory *memory = held ? find(&state.memories, *call->handle) : NULL;
  if (memory) memory->references++;
}

void gl_on_mem_map(const void *parameters) {
  const struct mem_map_parameters *call = parameters;
  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  const struct mapping mapping = {.bytes = call->bytes, .memory = find(&state.memories, call->handle)};
  const bool inserted = insert_copy(&state.mappings, call->address, &mapping, sizeof mapping);
  if (inserted && mapping.memory) mapping.memory->references++;
}

static struct memory release(u64 handle) {
  GL_HOLD(held, state.lock, PART);
  return drop_reference(held ? find(&state.memories, handle) : NULL);
}

void gl_on_mem_release(const struct driver_call *call) {
  if (call->site != CALL_ENTERING || !gl_cupti_timing()) return;
  gl_pools_measure();
  const struct memory freed = release(((const struct free_parameters *)call->parameters)->freed);
  gl_memory_change(freed.gauge, -freed.bytes);
}

// Undoes the mapping at an address, if it is no longer than `most` bytes. Returns its length, or 0.
static size_t unmap(u64 address, size_t most, struct memory *freed) {
  GL_HOLD(held, state.lock, PART);
  struct mapping *mapping = held ? find(&state.mappings, address) : NULL;
  if (!mapping || mapping->bytes > most) return 0;
  const size_t bytes = mapping->bytes;
  *freed = drop_reference(mapping->memory);
  gl_map_remove(&state.mappings, address);
  free(mapping);
  return bytes;
}

// One call can undo several adjacent mappings.
void gl_on_mem_unmap(const struct driver_call *call) {
  if (call->site != CALL_ENTERING || !gl_cupti_timing()) return;
  const struct mem_map_parameters *range = call->parameters;
  gl_pools_measure();
  for (size_t done = 0; done < range->bytes;) {
    struct memory freed;
    const size_t bytes = unmap(range->address + done, range->bytes - done, &freed);
    if (!bytes) return;
    gl_memory_change(freed.gauge, -freed.bytes);
    done += bytes;
  }
}
