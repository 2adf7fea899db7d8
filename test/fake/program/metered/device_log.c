// The device log. The host builds each frame as a warp would, and a kernel stores it through the
// pointers that the library put on the device.
#include <gpulog/host.h>

#include "../program.h"

enum { SITE_ID = 0x1235, SITE_LINE = 7, UINT64_TYPE = 7, STAGING_WORDS = 64, SAMPLING_BITS = 31 };

struct writer {
  struct gpu gpu;
  gpulog_t log;
  struct mapped staging;
  gpulog_u64 head;  // the ring is never lapped here
  bool has_site;
};

static struct writer open_writer(struct gpu gpu) {
  const struct writer writer = {.gpu = gpu, .log = gpulog_open(), .staging = allocate_mapped(STAGING_WORDS * 8)};
  EXPECT(writer.log);
  return writer;
}

static const struct gpulog_state *read_state(const struct writer *writer) {
  static struct gpulog_state state;
  const CUdeviceptr address = (uintptr_t)writer->log & ~(uintptr_t)SAMPLING_BITS;
  CHECK(cuMemcpyDtoHAsync_v2(&state, address, offsetof(struct gpulog_state, slots), writer->gpu.stream));
  synchronize(&writer->gpu);
  return &state;
}

static void store_frame(const struct writer *writer, gpulog_u64 *to, gpulog_u64 position, unsigned kind,
                        const gpulog_u64 *body, unsigned words) {
  gpulog_u64 ring[STAGING_WORDS];
  gpulog_store(ring, STAGING_WORDS, position, kind, body, words);
  const unsigned frame_words = words + 2;
  for (unsigned i = 0; i < frame_words; i++) writer->staging.words[i] = ring[(position + i) % STAGING_WORDS];
  launch(&writer->gpu, COPY_WORDS, (uintptr_t)to + 8 * position, writer->staging.address, frame_words);
  synchronize(&writer->gpu);
}

// The site is at level info, and has one 64-bit argument.
static void store_site(const struct writer *writer, const struct gpulog_state *state) {
  static const char strings[24] = "kernel.cu\0value %llu";
  gpulog_u64 body[6] = {
      SITE_ID,
      SITE_LINE | (gpulog_u64)GPULOG_LEVEL_INFO << 32 | 1ULL << 48,
      UINT64_TYPE | 1 << 16,
  };
  memcpy(&body[3], strings, sizeof strings);
  store_frame(writer, state->dict, 0, GPULOG_SITE_FRAME, body, 6);
}

// Returns the word that a kernel has stored in the staging memory.
static gpulog_u64 staged_word(const struct writer *writer) {
  synchronize(&writer->gpu);
  return writer->staging.words[0];
}

static void log_value(struct writer *writer, gpulog_u64 value) {
  const struct gpulog_state *state = read_state(writer);
  if (state->threshold > GPULOG_LEVEL_INFO) return;
  if (!writer->has_site) store_site(writer, state);
  writer->has_site = true;

  launch(&writer->gpu, READ_CLOCK, writer->staging.address, 0, 0);
  const gpulog_u64 clock = staged_word(writer);
  const gpulog_u64 lane_0 = 1ULL << 32;
  const gpulog_u64 first_block = 0;
  const gpulog_u64 one_word_in_segment = 1ULL << 32 | (gpulog_u64)state->segment << 48;
  const gpulog_u64 one_thread = 1 | 1 << 16 | 1ULL << 32;
  const gpulog_u64 body[] = {SITE_ID, clock, lane_0, first_block, one_word_in_segment, one_thread, value};
  store_frame(writer, state->ring, writer->head, GPULOG_LOG_FRAME, body, 7);
  writer->head += gpulog_span(7 + 2);
}

// The value 2 is below the level.
SCENARIO(log_levels) {
  struct writer writer = open_writer(open_gpu(0));
  report("same log again", gpulog_open() == writer.log);
  log_value(&writer, 1);
  gpulog_set_level(GPULOG_LEVEL_ERROR);
  log_value(&writer, 2);
  gpulog_set_level(GPULOG_LEVEL_DEBUG);
  log_value(&writer, 3);
}

SCENARIO(log_level_from_outside) {
  struct writer writer = open_writer(open_gpu(0));
  log_value(&writer, 1);
  wait_for_test("opened");
  UNTIL(read_state(&writer)->threshold == GPULOG_LEVEL_WARN) sleep_ms(10);
  log_value(&writer, 2);
}

// The level changes after the first context is gone.
SCENARIO(log_in_two_contexts) {
  struct writer first = open_writer(open_new_context());
  log_value(&first, 1);
  CHECK(cuCtxDestroy_v2(first.gpu.context));

  struct writer second = open_writer(open_new_context());
  gpulog_set_level(GPULOG_LEVEL_DEBUG);
  log_value(&second, 2);
}

SCENARIO(log_opened_during_capture) {
  const struct gpu gpu = open_gpu(0);
  CHECK(cuStreamBeginCapture_v2(gpu.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch_empty(&gpu, 1);
  report("has a log", gpulog_open() != NULL);
  gpulog_set_level(GPULOG_LEVEL_WARN);
  CUgraph graph;
  report("capture", cuStreamEndCapture(gpu.stream, &graph));
  CHECK(cuGraphDestroy(graph));
}

SCENARIO(open_log) {
  report("has a log", gpulog_open() != NULL);
  report("and at the second try", gpulog_open() != NULL);
}

SCENARIO(seventy_contexts) {
  int logs = 0;
  for (int i = 0; i < 70; i++) {
    open_new_context();
    logs += gpulog_open() != NULL;
  }
  report("logs", logs);
}

static void add_value(const struct gpulog_record *record, void *sum) {
  gpulog_u64 value;
  memcpy(&value, record->arg[0].data, sizeof value);
  *(gpulog_u64 *)sum += value;
}

// With a ring of 4 KiB these records are a burst, which the library's thread looks out for.
SCENARIO(read_own_log) {
  struct writer writer = open_writer(open_gpu(0));
  for (gpulog_u64 value = 1; value <= 20; value++) log_value(&writer, value);
  sleep_ms(50);
  gpulog_u64 sum = 0;
  CHECK(gpulog_read(add_value, &sum, NULL));
  report("sum", (int64_t)sum);
}

// An anchor's kernel leaves the device's clock in the control page, until its record has been read.
static bool anchor_has_run(const struct writer *writer) {
  const uintptr_t word = (uintptr_t)read_state(writer)->control + offsetof(struct gpulog_control, anchor_clock);
  launch(&writer->gpu, COPY_WORDS, writer->staging.address, word, 1);
  return staged_word(writer) > 1;
}

// Lines from inside graphs have no kernel record to date them, so the library launches a kernel that does.
SCENARIO(anchors) {
  struct writer writer = open_writer(open_gpu(0));
  CUgraphExec graph = make_graph(&writer.gpu);
  UNTIL(anchor_has_run(&writer)) {
    log_value(&writer, 1);
    run_graph(&writer.gpu, graph, 1);
    sleep_ms(10);
  }
  sleep_ms(50);
  log_value(&writer, 2);
  CHECK(cuGraphExecDestroy(graph));
}
