// Turns CUPTI's activity records into ours.
#include "cupti.h"

atomic_uint gl_buffers_out;

// CUPTI holds a buffer for each thread that launches, and more behind a kernel that runs long.
// Past the cap it drops records, and says how many.
enum { BUFFER_BYTES = 256 << 10, MOST_BUFFERS = 1024, SPARE_BUFFERS = 16 };

static pthread_mutex_t pool_mutex = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *spare[SPARE_BUFFERS];
static unsigned spares;

void gl_buffer_requested(uint8_t **buffer, size_t *size, size_t *most_records) {
  HOLD(pool_mutex);
  *buffer = spares ? spare[--spares] : gl_buffers_out < MOST_BUFFERS ? malloc(BUFFER_BYTES) : NULL;
  *size = *buffer ? BUFFER_BYTES : 0;
  *most_records = 0;
  gl_buffers_out += *buffer != NULL;
}

static void release(uint8_t *buffer) {
  HOLD(pool_mutex);
  gl_buffers_out--;
  if (spares < SPARE_BUFFERS) {
    spare[spares++] = buffer;
  } else {
    free(buffer);
  }
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;  // guards the rest

static struct {
  u64 array;
  struct gl_work work[128];
} out;
static size_t pending;

// The regions of recent API calls, by correlation id.
static struct {
  uint32_t correlation;
  u64 region;
} launches[1 << 16];

static void write_pending(void) {
  gl_records(GL_WORK, (u64 *)&out, pending, sizeof *out.work);
  pending = 0;
}

static struct gl_work *add(uint8_t kind, u64 start, u64 end, uint32_t correlation, uint32_t graph) {
  if (pending == COUNT(out.work)) write_pending();
  struct gl_work *w = &out.work[pending++];
  *w = (struct gl_work){.kind = kind, .count = 1, .correlation = correlation, .graph = graph};
  if (start && end >= start && !(graph && gl_graph_voided(correlation))) {
    w->start = gl_wall_time(start);
    w->end = gl_wall_time(end);
  } else {  // flushed before it ended, or written over
    w->start = w->end = gl_clock(CLOCK_REALTIME);
    w->flags = GL_UNTIMED;
  }
  if (launches[correlation % COUNT(launches)].correlation == correlation)
    w->region = launches[correlation % COUNT(launches)].region;
  if (graph && kind != GL_GRAPH && !LOAD(gl_all_nodes)) w->flags |= GL_SAMPLED;
  return w;
}

// CUPTI's pointer to a name is only a hint: it uses the memory again after a module is unloaded.
static uint32_t name_id(const char *name) {
  static uint32_t hints[4096];
  if (!name) return 0;
  uint32_t *hint = &hints[(uintptr_t)name * 0x9e3779b97f4a7c15ULL >> 52];
  if (!*hint || strcmp(gl_name_text(*hint), name) != 0) *hint = gl_name(name);
  return *hint;
}

static void kernel(const struct act_kernel *k) {
  if (k->name && !strcmp(k->name, "gpulog_clock")) {
    struct gl_anchor anchor = {.start = gl_wall_time(k->start), .end = gl_wall_time(k->end)};
    if (gl_device_anchored(k->context, &anchor) && k->start && k->end) WRITE_RECORD(GL_ANCHOR, anchor);
    return;
  }
  struct gl_work *w = add(GL_KERNEL, k->start, k->end, k->correlation, k->graph);
  w->name = name_id(k->name);
  w->launch = (uint32_t)k->grid_id;
  w->device = (uint8_t)k->device;
  w->context = k->context;
  w->stream = k->stream;
  w->shared = k->static_shared + k->dynamic_shared;
  w->registers = k->registers;
  for (int i = 0; i < 3; i++) {
    w->grid[i] = k->grid[i];
    w->block[i] = (uint16_t)k->block[i];
  }
}

static void copy(const struct act_copy *c) {
  // By CUPTI's kind of copy. Its arrays are device memory.
  static const uint8_t directions[] = {GL_OTHER_DIRECTION, GL_TO_DEVICE, GL_TO_HOST,   GL_TO_DEVICE,
                                       GL_TO_HOST,         GL_IN_DEVICE, GL_IN_DEVICE, GL_IN_DEVICE,
                                       GL_IN_DEVICE,       GL_IN_HOST,   GL_TO_PEER};
  if (gl_device_owns(c->context, c->stream)) return;
  const bool peer = c->kind == ACT_PEER_COPY;
  struct gl_work *w =
      add(GL_COPY, c->start, c->end, peer ? c->peer_correlation : c->correlation, peer ? c->peer_graph : c->graph);
  w->direction = c->kind == ACT_MEMSET              ? GL_MEMSET
                 : c->copy_kind < COUNT(directions) ? directions[c->copy_kind]
                                                    : GL_OTHER_DIRECTION;
  w->bytes = c->bytes;
  w->device = (uint8_t)c->device;
  w->context = c->context;
  w->stream = c->stream;
}

static void graph(const struct act_graph *g) {
  struct gl_work *w = add(GL_GRAPH, g->start, g->end, g->correlation, g->graph);
  w->device = (uint8_t)g->device;
  w->context = g->context;
  w->stream = g->stream;
}

static void convert(uint8_t *buffer, size_t valid) {
  HOLD(mutex);
  // What a kernel's record needs comes first: its link to a region, and the memory as it stood.
  u64 latest = 0;
  for (void *record = NULL; !cupti.ActivityGetNextRecord(buffer, valid, &record);) {
    const struct act_external *e = record;
    if (e->kind == ACT_MEMORY) gl_memory_changed(record);
    if (e->kind == ACT_KERNEL) latest = ((const struct act_kernel *)record)->start;
    if (e->kind != ACT_EXTERNAL || e->external_kind != OUR_EXTERNAL_KIND) continue;
    launches[e->correlation % COUNT(launches)].correlation = e->correlation;
    launches[e->correlation % COUNT(launches)].region = e->id;
  }
  if (latest) gl_memory_catch_up(gl_wall_time(latest));
  for (void *record = NULL; !cupti.ActivityGetNextRecord(buffer, valid, &record);) {
    const uint32_t kind = *(uint32_t *)record;
    if (kind == ACT_KERNEL) kernel(record);
    if (kind == ACT_MEMCPY || kind == ACT_MEMSET || kind == ACT_PEER_COPY) copy(record);
    if (kind == ACT_GRAPH) graph(record);
  }
  write_pending();
}

void gl_buffer_completed(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t valid) {
  (void)size;
  if (!buffer) return;
  size_t dropped = 0;
  if (LOAD(gl_cupti_on)) {
    convert(buffer, valid);
    if (!cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) && dropped) gl_drop(GPULOG_TRACER, dropped);
  }
  gl_guest_forward(buffer, valid);
  release(buffer);
}
