// What the pools of cuMemAllocAsync hold, and those that the driver keeps for graphs that allocate.
//
// A pool grows and shrinks by itself, and a program may allocate from it for every tensor. So allocations are not
// followed: the driver is asked for each pool's size, and for the most that it has been.
#include "cupti/private.h"

enum { MAX_POOLS = 256, ALLOCATIONS_OF_A_BUSY_PROGRAM = 10000 };

#define TURN_PATIENCE SECOND

struct size {
  u64 now;
  u64 most;  // since the start, or since the program last reset it
};

struct pool {
  void *handle;  // null for the graphs' memory, and in a free place
  bool destroyed;
  size_t gauge;
  struct size counted;
  struct size measured;
};

// The first places are for the graphs' memory on each device.
enum { FIRST_POOL = MAX_DEVICES };

static struct {
  u64 devices;  // a bit for each that has had a context. Asking about any other would initialise it.
  bool in_use;
  int allocations;  // it stops counting once the program is busy

  struct gl_turn turn;  // guards the rest. A pool's handle and `destroyed` are also used without it.
  struct pool places[FIRST_POOL + MAX_POOLS];
  size_t pool_count;  // the places after these have never been used
} state GL_STATE;

void gl_on_context_created(const void *info) {
  uint32_t device;
  if (gl_cupti()->GetDeviceId(((const struct resource_info *)info)->context, &device)) return;
  if (device < MAX_DEVICES) SET_BITS(state.devices, 1ULL << device);
}

bool gl_pools_busy(void) { return LOAD(state.allocations) >= ALLOCATIONS_OF_A_BUSY_PROGRAM; }

void gl_on_pool_use(const void *parameters) {
  (void)parameters;
  if (gl_pools_busy()) return;
  ADD(state.allocations, 1);
  STORE(state.in_use, true);
}

void gl_on_graph_memory_use(const void *parameters) {
  (void)parameters;
  STORE(state.in_use, true);
}

// Returns the pool that has a handle and is alive, or with null a free place. Returns null if there is none.
static struct pool *find(const void *handle) {
  const size_t count = LOAD(state.pool_count);
  for (size_t i = 0; i < count; i++) {
    struct pool *pool = &state.places[FIRST_POOL + i];
    if (LOAD(pool->handle) == handle && !LOAD(pool->destroyed)) return pool;
  }
  return NULL;
}

static void add_in_turn(void *handle, size_t gauge) {
  if (find(handle)) return;
  if (!find(NULL) && state.pool_count < MAX_POOLS) ADD(state.pool_count, 1);
  struct pool *pool = find(NULL);
  if (!pool) {
    GL_SAY_ONCE("the program has more than %d memory pools, and what the later ones hold is not counted", MAX_POOLS);
    return;
  }
  pool->gauge = gauge;
  STORE(pool->handle, handle);
}

static void add(void *handle, size_t gauge) {
  if (!gl_turn_take(&state.turn, TURN_PATIENCE)) {
    gl_drop(GPULOG_TRACER, 1);
    return;
  }
  add_in_turn(handle, gauge);
  gl_turn_end(&state.turn);
}

void gl_on_pool_create(const void *parameters) {
  const struct pool_create_parameters *call = parameters;
  add(*call->pool, gl_location_gauge(call->properties->location, call->properties->type));
}

// This is how a program gets at the default pools for host and managed memory.
void gl_on_pool_get(const void *parameters) {
  const struct pool_get_parameters *call = parameters;
  add(*call->pool, gl_location_gauge(*call->location, call->type));
}

static void measure_device(int device) {
  struct pool *graphs = &state.places[device];
  graphs->gauge = gl_device_gauge((uint32_t)device);
  gl_cuda()->DeviceGetGraphMemAttribute(device, GRAPHS_RESERVED, &graphs->measured.now);
  gl_cuda()->DeviceGetGraphMemAttribute(device, GRAPHS_MOST_RESERVED, &graphs->measured.most);

  if (!LOAD(state.allocations)) return;  // asking for the default pool would create it
  void *default_pool;
  if (!gl_cuda()->DeviceGetDefaultMemPool(&default_pool, device)) add_in_turn(default_pool, graphs->gauge);
}

static void measure_pool(struct pool *pool) {
  if (LOAD(pool->destroyed)) {
    pool->measured.now = 0;
  } else if (pool->handle) {
    gl_cuda()->MemPoolGetAttribute(pool->handle, POOL_RESERVED, &pool->measured.now);
    gl_cuda()->MemPoolGetAttribute(pool->handle, POOL_MOST_RESERVED, &pool->measured.most);
  }
}

static void count_as(struct pool *pool, u64 bytes) {
  gl_memory_change(pool->gauge, (int64_t)(bytes - pool->counted.now));
  pool->counted.now = bytes;
}

static void count_shrinking(struct pool *pool) {
  if (pool->measured.now < pool->counted.now) count_as(pool, pool->measured.now);
}

// A pool that has grown and shrunk again since the last measurement still makes a peak.
static void count_passing_peak(struct pool *pool) {
  const u64 before = pool->counted.now;
  const bool new_peak = pool->measured.most != pool->counted.most;
  pool->counted.most = pool->measured.most;
  if (!new_peak || pool->measured.most <= pool->measured.now) return;
  count_as(pool, pool->measured.most);
  count_as(pool, before);
}

static void count_growth(struct pool *pool) { count_as(pool, pool->measured.now); }

static void free_if_destroyed(struct pool *pool) {
  if (!LOAD(pool->destroyed) || pool->counted.now) return;
  STORE(pool->handle, NULL);
  pool->counted = pool->measured = (struct size){0};
  STORE(pool->destroyed, false);
}

static void for_each_pool(void (*visit)(struct pool *pool)) {
  for (size_t i = 0; i < FIRST_POOL + state.pool_count; i++) visit(&state.places[i]);
}

static void measure_in_turn(void) {
  GL_OWN_CALLS();  // or asking a pool would end any capture
  const u64 devices = LOAD(state.devices);
  for (int device = 0; device < MAX_DEVICES; device++) {
    if (devices & 1ULL << device) measure_device(device);
  }
  for_each_pool(measure_pool);

  // In this order, no peak adds up pools that may have been large at different times.
  for_each_pool(count_shrinking);
  for_each_pool(count_passing_peak);
  for_each_pool(count_growth);
}

void gl_pools_measure(void) {
  if (!gl_turn_take(&state.turn, TURN_PATIENCE)) return;
  if (LOAD(state.in_use)) measure_in_turn();
  for_each_pool(free_if_destroyed);
  gl_turn_end(&state.turn);
}

// The first measurement takes the pool's last peak. The second waits for any other that may still use its handle.
void gl_on_pool_destroy(const struct driver_call *call) {
  if (call->site != CALL_ENTERING || !gl_cupti_timing()) return;
  const void *handle = (const void *)(uintptr_t)((const struct free_parameters *)call->parameters)->freed;
  struct pool *pool = handle ? find(handle) : NULL;
  if (!pool) return;
  gl_pools_measure();
  STORE(pool->destroyed, true);
  gl_pools_measure();
}
