// Sorts launches into strata, and counts them.
#include "launch/private.h"

enum {
  // Past these numbers of strata, streams are no longer told apart, then sizes, and nor are further graphs.
  MOST_BY_STREAM = 4096,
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

// What tells apart the strata of one kernel or direction. Either part may be 0, for any.
struct variant {
  u64 size;
  u64 stream;
};

// Streams are sampled independently, so that a reader can tell from the samples how much they overlap.
// A graph never runs beside itself.
static struct variant variant_of(const struct gl_launch *launch) {
  if (launch->work.kind == GL_GRAPH) return (struct variant){0};
  return (struct variant){.size = size_of(&launch->work), .stream = gl_stream_key(launch->stream)};
}

static u64 key_of(const struct gl_counter *counter, struct variant variant) {
  const u64 codes =
      counter->kind | (u64)counter->device << 8 | (u64)counter->direction << 16 | (u64)counter->pageable << 23;
  const u64 ids = counter->name | (u64)counter->graph << 32;
  return gl_combine(gl_combine(gl_combine(1, codes | variant.size << 24), ids), variant.stream) | 1;
}

// The next two run under the lock. They return an id, or 0 if there is no room.

static uint32_t find_or_add(struct gl_counter wanted, struct variant variant, bool may_add, uint32_t leave_free) {
  const u64 key = key_of(&wanted, variant);
  const uint32_t known = (uint32_t)gl_map_get(&state.ids, key);
  if (known || !may_add) return known;

  struct gl_counter *counter = gl_counter_add(wanted, leave_free);
  if (!counter) return 0;
  state.strata[counter->id] = (struct gl_stratum){.counter = counter};
  if (variant.size) state.sized++;
  if (wanted.graph) state.graphs++;
  gl_map_put(&state.ids, key, counter->id);
  return counter->id;
}

static uint32_t finest_with_room(struct gl_counter wanted, struct variant variant) {
  uint32_t id = variant.stream ? find_or_add(wanted, variant, state.sized < MOST_BY_STREAM, RESERVED_COUNTERS) : 0;
  if (id) return id;

  variant.stream = 0;
  id = variant.size ? find_or_add(wanted, variant, state.sized < MOST_SIZED, RESERVED_COUNTERS) : 0;
  if (id) return id;

  variant.size = 0;
  id = find_or_add(wanted, variant, wanted.kind != GL_GRAPH || state.graphs < MOST_GRAPHS, RESERVED_COUNTERS);
  if (id) return id;

  wanted.name = 0;
  wanted.graph = 0;
  return find_or_add(wanted, variant, true, 0);
}

static uint32_t look_up(struct gl_counter wanted, const struct gl_launch *launch, struct variant variant) {
  wanted.name = launch->name ? gl_kernel_name(launch->name) : 0;
  GL_HOLD(held, state.lock, PART);
  if (!held) return 0;
  if (!state.strata) state.strata = calloc(GL_COUNTERS + 1, sizeof *state.strata);
  if (!state.cache) STORE(state.cache, calloc(1 << CACHE_BITS, sizeof *state.cache));
  const uint32_t id = state.strata && state.cache ? finest_with_room(wanted, variant) : 0;
  const bool is_new = id && !LOAD(state.strata[id].micros);
  if (is_new) gl_progress_describe(&state.strata[id], launch);
  return id;
}

struct gl_stratum *gl_stratum_of(const struct gl_launch *launch) {
  const struct gl_work *work = &launch->work;
  const struct gl_counter wanted = {
      .graph = work->graph,
      .kind = work->kind,
      .device = work->device,
      .direction = work->direction,
      .pageable = work->pageable,
  };
  const struct variant variant = variant_of(launch);

  // A function's handle stands in for its name, which can be thousands of bytes long.
  const u64 function = gl_combine(gl_hash((uintptr_t)launch->function), LOAD(state.epoch));
  const u64 hash = gl_hash(gl_combine(key_of(&wanted, variant), function));
  const size_t index = hash >> (64 - CACHE_BITS);
  const u64 tag = hash << ID_BITS;

  const u64 *cache = LOAD(state.cache);
  const u64 entry = cache ? LOAD(cache[index]) : 0;
  const bool cached = entry && entry >> ID_BITS == tag >> ID_BITS;
  if (cached) return &state.strata[entry % (1 << ID_BITS)];

  const uint32_t id = look_up(wanted, launch, variant);
  if (!id) return NULL;
  STORE(state.cache[index], tag | id);
  return &state.strata[id];
}

bool gl_stratum_is_pageable(const struct gl_stratum *stratum) { return stratum->counter->pageable; }

void gl_stratum_count(struct gl_stratum *stratum, u64 bytes) {
  if (bytes) ADD(stratum->counter->bytes, bytes);
  ADD(stratum->counter->launches, 1);
}
