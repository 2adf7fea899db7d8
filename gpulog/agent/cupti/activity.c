// Turns CUPTI's activity records into ours. Several threads may each convert a buffer at once.
#include "cupti/private.h"

enum { RECORDS_IN_A_FRAME = 120, NAME_HINT_BITS = 12 };

struct conversion {
  struct clock_fit fit;
  bool nodes_are_a_sample;
  size_t count;
  struct gl_awaited awaited[RECORDS_IN_A_FRAME];
  struct {
    u64 head;
    struct gl_work work[RECORDS_IN_A_FRAME];
  } body;
};
_Static_assert(sizeof(struct conversion) <= CONVERSION_BYTES, "it must fit its workspace");

// By the hash of CUPTI's pointer to a name: the id that it last had.
static uint32_t name_hints[1 << NAME_HINT_BITS];

// The pointer is only a hint, because CUPTI uses the memory again after a module is unloaded.
static uint32_t name_id(const char *name) {
  if (!name) return 0;
  uint32_t *hint = &name_hints[gl_hash((uintptr_t)name) >> (64 - NAME_HINT_BITS)];
  uint32_t id = LOAD(*hint);
  if (id && !strcmp(gl_name_text(id), name)) return id;
  id = gl_kernel_name(name);
  STORE(*hint, id);
  return id;
}

static void write_frame(struct conversion *conversion) {
  // Records that were held back come all at once. A thread that is not the program's gives the reader time for them.
  if (gl_on_worker() || gl_on_cupti_thread()) gl_ring_let_reader_catch_up();
  gl_write_awaited((u64 *)&conversion->body, conversion->awaited, conversion->count);
  conversion->count = 0;
}

// Completes a record from CUPTI's timestamps, and queues it.
static void add(struct conversion *conversion, struct gl_work work, u64 start, u64 end) {
  struct origin origin;
  const struct counted counted = gl_correlation_take(work.correlation, &origin);
  if (counted.light) return;
  work.count = 1;
  work.region = origin.region;
  if (!work.stack) work.stack = origin.stack;
  work.pageable = work.kind == GL_COPY && counted.awaited.stratum && gl_stratum_is_pageable(counted.awaited.stratum);
  work.start = gl_wall_time(&conversion->fit, start);
  work.end = gl_wall_time(&conversion->fit, end);

  // A forced flush comes before some have. After a fault, a record's times can be garbage.
  const bool ended = work.start > 0 && work.end >= work.start;
  const bool overwritten = work.graph && gl_graph_times_overwritten(work.correlation);
  if (!ended || overwritten) {
    work.start = gl_wall_clock();
    work.end = work.start;
    work.flags |= GL_UNTIMED;
  }
  const bool is_node = work.graph && work.kind != GL_GRAPH;
  if (is_node && conversion->nodes_are_a_sample) work.flags |= GL_SAMPLED_NODE;

  conversion->awaited[conversion->count] = counted.awaited;
  conversion->body.work[conversion->count++] = work;
  if (conversion->count == RECORDS_IN_A_FRAME) write_frame(conversion);
}

static void add_kernel(struct conversion *conversion, const struct kernel_activity *kernel) {
  if (kernel->name && !strcmp(kernel->name, CLOCK_KERNEL)) {
    const struct clock_fit *fit = &conversion->fit;
    gl_anchors_complete(kernel->context, gl_wall_time(fit, kernel->start), gl_wall_time(fit, kernel->end));
    return;
  }
  if (kernel->name && gl_is_calibration_kernel(kernel->name)) return;
  const struct gl_work work = {
      .kind = GL_KERNEL,
      .name = name_id(kernel->name),
      .correlation = kernel->correlation,
      .graph = kernel->graph,
      .stack = gl_captured_stack(kernel->graph, kernel->node),
      .launch = (uint32_t)kernel->grid_id,
      .device = (uint8_t)kernel->device,
      .context = kernel->context,
      .stream = kernel->stream,
      .shared = kernel->static_shared + kernel->dynamic_shared,
      .registers = kernel->registers,
      .grid = {kernel->grid[0], kernel->grid[1], kernel->grid[2]},
      .block = {(uint16_t)kernel->block[0], (uint16_t)kernel->block[1], (uint16_t)kernel->block[2]},
  };
  add(conversion, work, kernel->start, kernel->end);
}

static uint8_t direction_of(const struct copy_activity *copy) {
  static const uint8_t directions[] = {
      [COPY_HOST_TO_DEVICE] = GL_HOST_TO_DEVICE,    [COPY_HOST_TO_ARRAY] = GL_HOST_TO_DEVICE,
      [COPY_DEVICE_TO_HOST] = GL_DEVICE_TO_HOST,    [COPY_ARRAY_TO_HOST] = GL_DEVICE_TO_HOST,
      [COPY_ARRAY_TO_ARRAY] = GL_DEVICE_TO_DEVICE,  [COPY_ARRAY_TO_DEVICE] = GL_DEVICE_TO_DEVICE,
      [COPY_DEVICE_TO_ARRAY] = GL_DEVICE_TO_DEVICE, [COPY_DEVICE_TO_DEVICE] = GL_DEVICE_TO_DEVICE,
      [COPY_HOST_TO_HOST] = GL_HOST_TO_HOST,        [COPY_PEER_TO_PEER] = GL_PEER_TO_PEER,
  };
  if (copy->kind == ACTIVITY_MEMSET) return GL_MEMSET;
  return copy->copy_kind < COUNT(directions) ? directions[copy->copy_kind] : GL_OTHER_DIRECTION;
}

static void add_copy(struct conversion *conversion, const struct copy_activity *copy) {
  if (gl_is_own_stream(copy->context, copy->stream)) return;
  const bool peer = copy->kind == ACTIVITY_PEER_COPY;
  const struct gl_work work = {
      .kind = GL_COPY,
      .direction = direction_of(copy),
      .bytes = copy->bytes,
      .correlation = peer ? copy->peer_correlation : copy->correlation,
      .graph = peer ? copy->peer_graph : copy->graph,
      .stack = peer ? 0 : gl_captured_stack(copy->graph, copy->node),
      .device = (uint8_t)copy->device,
      .context = copy->context,
      .stream = copy->stream,
  };
  add(conversion, work, copy->start, copy->end);
}

static void add_graph(struct conversion *conversion, const struct graph_activity *graph) {
  const struct gl_work work = {
      .kind = GL_GRAPH,
      .correlation = graph->correlation,
      .graph = graph->graph,
      .device = (uint8_t)graph->device,
      .context = graph->context,
      .stream = graph->stream,
  };
  add(conversion, work, graph->start, graph->end);
}

static uint32_t kind_of(const void *record) { return *(const uint32_t *)record; }

// Takes what a kernel's record needs before it: the memory as it stood.
static void convert_context(const struct clock_fit *fit, uint8_t *buffer, size_t valid) {
  const struct gl_cupti *cupti = gl_cupti();
  u64 last_kernel_start = 0;
  for (void *record = NULL; !cupti->ActivityGetNextRecord(buffer, valid, &record);) {
    const uint32_t kind = kind_of(record);
    if (kind == ACTIVITY_KERNEL) {
      last_kernel_start = ((const struct kernel_activity *)record)->start;
    } else if (kind == ACTIVITY_MEMORY) {
      const struct memory_activity *memory = record;
      gl_memory_record(memory, gl_wall_time(fit, memory->time));
    }
  }
  if (last_kernel_start) gl_memory_catch_up(gl_wall_time(fit, last_kernel_start));
}

void gl_activity_convert(uint8_t *buffer, size_t valid, void *workspace) {
  struct conversion *conversion = workspace;
  conversion->fit = gl_clock_fit();
  conversion->nodes_are_a_sample = !gl_kinds_nodes_count();
  conversion->count = 0;
  convert_context(&conversion->fit, buffer, valid);

  const struct gl_cupti *cupti = gl_cupti();
  for (void *record = NULL; !cupti->ActivityGetNextRecord(buffer, valid, &record);) {
    const uint32_t kind = kind_of(record);
    if (kind == ACTIVITY_KERNEL) {
      add_kernel(conversion, record);
    } else if (kind == ACTIVITY_WHOLE_GRAPH) {
      add_graph(conversion, record);
    } else if (kind == ACTIVITY_COPY || kind == ACTIVITY_PEER_COPY || kind == ACTIVITY_MEMSET) {
      add_copy(conversion, record);
    }
  }
  write_frame(conversion);
}
