// Sorts launches into strata, and counts them.
#include "launch/private.h"

enum {
  // Past these numbers of strata, sizes are no longer told apart, and nor are further graphs.
  MOST_SIZED = 8192,
  MOST_GRAPHS = 4096,
  // Kept for the strata of launches that get none of their own.
  RESERVED_COUNTERS = 128,

  CACHE_BITS = 14,
  ID_BITS = 16,
};
_Static_assert(GL_COUNTERS < 1 << ID_BITS, "an entry of the cache holds an id");

static struct {
  struct gl_lock lock;
  struct gl_map ids;          // by key
  struct gl_stratum *strata;  // by id
  unsigned sized;
  unsigned graphs;
  uint32_t epoch;

  // Indexed by the top of a launch's hash. An entry has the rest of that hash above a stratum's id.
  u64 *cache;
} state GL_STATE;

void gl_strata_forget_functions(void) {
  ADD(state.epoch, 1);
  gl_repeats_forget();
}

uint32_t gl_functions_epoch(void) { return LOAD(state.epoch); }

// Amounts in one class differ by at most half of the least.
static u64 class_of(u64 amount) {
  if (amount < 4) return amount;
  const u64 top_bit = 63 - (u64)__builtin_clzll(amount);
  return 2 * top_bit + (amount >> (top_bit - 1) & 1);
}

static u64 size_of(const struct gl_work *work) {
  if (work->kind != GL_KERNEL) return class_of(work->bytes);
  const u64 blocks = (u64)work->grid[0] * work->grid[1] * work->grid[2];
  const u64 threads = (u64)work->block[0] * work->block[1] * work->block[2];
  return class_of(blocks) | class_of(threads) << 8 | class_of(work->shared) << 16;
}

static u64 key_of(const struct gl_counter *counter, u64 size) {
  const u64 codes = counter->kind | (u64)counter->device << 8 | (u64)counter->direction << 16;
  const u64 ids = counter->name | (u64)counter->graph << 32;
  return gl_combine(gl_combine(1, codes | size << 24), ids) | 1;
}

// The next two run under the lock. They return an id, or 0 if there is no room.

static uint32_t find_or_add(struct gl_counter wanted, u64 size, bool may_add, uint32_t leave_free) {
  const u64 key = key_of(&wanted, size);
  const uint32_t known = (uint32_t)gl_map_get(&state.ids, key);
  if (known || !may_add) return known;

  struct gl_counter *counter = gl_counter_add(wanted, leave_free);
  if (!counter) return 0;
  state.strata[counter->id] = (struct gl_stratum){.counter = counter};
  if (size) state.sized++;
  if (wanted.graph) state.graphs++;
  gl_map_put(&state.ids, key, counter->id);
  return counter->id;
}

static uint32_t finest_with_room(struct gl_counter wanted, u64 size) {
  const bool may_add = wanted.kind == GL_GRAPH ? state.graphs < MOST_GRAPHS : state.sized < MOST_SIZED;
  uint32_t id = find_or_add(wanted, size, may_add, RESERVED_COUNTERS);
  if (!id && size) id = find_or_add(wanted, 0, true, RESERVED_COUNTERS);
  if (id) return id;

  wanted.name = 0;
  wanted.graph = 0;
  return find_or_add(wanted, 0, true, 0);
}

static uint32_t look_up(const struct gl_launch *launch, u64 size) {
  const struct gl_counter wanted = {
      .name = launch->name ? gl_kernel_name(launch->name) : 0,
      .graph = launch->work.graph,
      .kind = launch->work.kind,
      .device = launch->work.device,
      .direction = launch->work.direction,
  };
  GL_HOLD(held, state.lock, PART);
  if (!held) return 0;
  if (!state.strata) state.strata = calloc(GL_COUNTERS + 1, sizeof *state.strata);
  if (!state.cache) STORE(state.cache, calloc(1 << CACHE_BITS, sizeof *state.cache));
  return state.strata && state.cache ? finest_with_room(wanted, size) : 0;
}

// A function's handle stands in for its name, which can be thousands of bytes long.
static u64 hash_of(const struct gl_launch *launch, u64 size) {
  const struct gl_work *work = &launch->work;
  const u64 codes = work->kind | (u64)work->device << 8 | (u64)work->direction << 16;
  const u64 ids = LOAD(state.epoch) | (u64)work->graph << 32;
  return gl_hash(gl_combine(gl_combine(gl_combine(1, (uintptr_t)launch->function), codes | size << 24), ids));
}

struct gl_stratum *gl_stratum_of(const struct gl_launch *launch) {
  const u64 size = size_of(&launch->work);
  const u64 hash = hash_of(launch, size);
  const size_t index = hash >> (64 - CACHE_BITS);
  const u64 tag = hash << ID_BITS;

  const u64 *cache = LOAD(state.cache);
  const u64 entry = cache ? LOAD(cache[index]) : 0;
  const bool cached = entry && entry >> ID_BITS == tag >> ID_BITS;
  if (cached) return &state.strata[entry % (1 << ID_BITS)];

  const uint32_t id = look_up(launch, size);
  if (!id) return NULL;
  STORE(state.cache[index], tag | id);
  return &state.strata[id];
}

void gl_stratum_count(struct gl_stratum *stratum, u64 bytes) {
  if (bytes) ADD(stratum->counter->bytes, bytes);
  ADD(stratum->counter->launches, 1);
}

void gl_stratum_await(struct gl_stratum *stratum, u64 bytes) {
  if (bytes) ADD(stratum->counter->awaited_bytes, (int64_t)bytes);
  ADD(stratum->counter->awaited, 1);
}

void gl_stratum_settle(struct gl_stratum *stratum, u64 bytes) {
  ADD(stratum->counter->awaited, -1);
  if (bytes) ADD(stratum->counter->awaited_bytes, -(int64_t)bytes);
}
