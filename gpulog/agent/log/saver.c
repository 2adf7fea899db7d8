// GPULOG_FILE: saves the log as a recording, with no exporter.
//
// It has a thread of its own, which writes no records. The worker does, and under
// GPULOG_WHEN_FULL=wait it would wait for itself to make room.
#include <fcntl.h>
#include <sys/file.h>

#include "log/private.h"

#define LONGEST_PAUSE (10 * MILLISECOND)
#define COUNTS_PERIOD (200 * MILLISECOND)
#define FINISH_PATIENCE (3 * SECOND)

struct buffers {
  struct frame frame;
  u64 sealed[GL_FRAME_WORDS];
  u64 output[4 * GL_FRAME_WORDS];
};

static struct {
  struct gl_file file;
  struct buffers *buffers;  // null unless the log is being saved
  size_t output_words;
  u64 position;  // words in the recording so far
  int64_t last_counts;
  bool running;
  u64 writes;    // shows an exit that the thread is not stuck
  uint8_t exit;  // how the log ended, or GL_RUNNING
  struct gl_event woken;
  struct gl_event finished;
} state GL_STATE;

bool gl_saver_in_use(void) { return state.buffers; }

void gl_saver_wake(void) {
  if (gl_saver_in_use()) gl_event_raise(&state.woken);
}

void gl_saver_forked(void) { gl_file_close(&state.file); }

// Reports whether the file took it all.
static bool write_output(void) {
  const char *bytes = (const char *)state.buffers->output;
  size_t left = state.output_words * 8;
  state.output_words = 0;
  while (left) {
    const ssize_t written = write(gl_file_descriptor(&state.file), bytes, left);
    if (written <= 0) return false;
    bytes += written;
    left -= (size_t)written;
    ADD(state.writes, 1);
  }
  return true;
}

static void flush(void) {
  if (write_output()) return;
  GL_SAY_ONCE("cannot write GPULOG_FILE (%m), so the rest of the log is not saved");
  gl_file_close(&state.file);
}

// Seals a frame again, for its position in the recording.
static void save_frame(unsigned kind, const u64 *body, size_t words) {
  struct buffers *buffers = state.buffers;
  const u64 length = FRAME_HEAD + words;
  const u64 span = gpulog_span(length);
  if (state.output_words + span > COUNT(buffers->output)) flush();

  gpulog_store(buffers->sealed, COUNT(buffers->sealed), state.position, kind, body, words);
  u64 *output = buffers->output + state.output_words;
  for (u64 i = 0; i < length; i++) output[i] = buffers->sealed[(state.position + i) % COUNT(buffers->sealed)];
  for (u64 i = length; i < span; i++) output[i] = 0;
  state.output_words += span;
  state.position += span;
}

static void save_record(unsigned kind, const void *record, size_t bytes) {
  u64 *body = state.buffers->frame.words;
  body[0] = gl_array_head(1, bytes);
  memcpy(body + 1, record, bytes);
  save_frame(kind, body, 1 + bytes / 8);
}

static void save_loss(struct gl_loss loss) {
  if (loss.records) save_record(GL_LOSS, &loss, sizeof loss);
}

static void save_new_drops(struct gpulog_control *control) {
  for (int reason = 0; reason < GPULOG_REASONS; reason++) {
    const u64 dropped = LOAD(control->dropped[reason]);
    save_loss((struct gl_loss){.records = dropped - control->reported[reason], .reason = reason});
    control->reported[reason] = dropped;
  }
}

static void save_count(const struct gl_counter *counter, u64 launches, u64 bytes, bool awaited) {
  const struct gl_count count = {
      .launches = launches,
      .bytes = bytes,
      .counter = counter->id,
      .name = counter->name,
      .graph = counter->graph,
      .kind = counter->kind,
      .device = counter->device,
      .direction = counter->direction,
      .awaited = awaited,
      .pageable = counter->pageable,
  };
  if (launches || bytes) save_record(GL_COUNT, &count, sizeof count);
}

static void save_new_counts(struct gl_counter *counter, bool last) {
  const u64 launches = LOAD(counter->launches);
  const u64 bytes = LOAD(counter->bytes);
  save_count(counter, launches - counter->reported_launches, bytes - counter->reported_bytes, false);
  counter->reported_launches = launches;
  counter->reported_bytes = bytes;
  if (!last) return;

  const int64_t awaited = LOAD(counter->awaited) - LOAD(counter->recorded);
  const int64_t awaited_bytes = LOAD(counter->awaited_bytes) - LOAD(counter->recorded_bytes);
  if (awaited > 0) save_count(counter, (u64)awaited, awaited_bytes > 0 ? (u64)awaited_bytes : 0, true);
}

// Saves one batch, and reports whether there was anything in it.
static bool save_batch(enum scan_depth depth, uint8_t exit) {
  const u64 position_before = state.position;
  struct frame *frame = &state.buffers->frame;
  const bool last = exit != GL_RUNNING;
  const bool counts_due = gl_due(&state.last_counts, COUNTS_PERIOD) || last;
  const uint32_t counters = counts_due ? gl_counters_ready() : 0;  // before the scan, which then has their names
  struct scan scan = gl_scan_begin(depth);
  while (gl_scan_next(&scan, frame)) save_frame(frame->kind, frame_body(frame), frame->body_words);
  for (uint32_t i = 0; i < counters; i++) save_new_counts(gl_counter_at(i), last);
  save_loss(scan.damaged);
  for (unsigned i = 0; i < gl_log_segments(); i++) save_new_drops(gl_log_segment(i)->control);

  const bool saved_any = state.position != position_before;
  if (saved_any || last) {
    const struct gl_header *header = gl_log_header();
    const struct gl_status status = {
        .time = gl_wall_clock(),
        .capture = LOAD(header->capture),
        .exit = exit,
        .light = LOAD(header->light),
        .stalled = LOAD(header->stalled),
    };
    save_record(GL_STATUS, &status, sizeof status);
  }
  flush();
  return saved_any;
}

static bool can_write(void) { return LOAD(state.file.descriptor); }

static void save_until_the_end(void) {
  pthread_setname_np(pthread_self(), "gpulog-file");
  int64_t pause = 0;
  while (can_write() && LOAD(state.exit) == GL_RUNNING) {
    gl_event_wait(&state.woken, pause);
    gl_event_clear(&state.woken);
    const enum scan_depth depth = gl_whole_scan_due() ? SCAN_WHOLE : SCAN_NEAR;
    if (save_batch(depth, GL_RUNNING)) {
      pause = 0;
    } else if (pause < LONGEST_PAUSE) {
      pause += MILLISECOND;
    }
  }
  if (can_write()) save_batch(SCAN_LAST, LOAD(state.exit));
  gl_event_raise(&state.finished);
}

// Fails if another process is saving to the file.
static bool open_recording(const char *path) {
  const int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600);
  const bool ready = descriptor >= 0 && !flock(descriptor, LOCK_EX | LOCK_NB) && !ftruncate(descriptor, 0);
  if (!ready) {
    gl_close_descriptor(&descriptor);
    return false;
  }
  char *absolute_path = realpath(path, NULL);
  const bool adopted =
      gl_file_adopt(&state.file, descriptor, absolute_path ? absolute_path : path, O_WRONLY | O_APPEND);
  free(absolute_path);
  return adopted;
}

bool gl_saver_open(bool forked) {
  const char *path = gl_env("GPULOG_FILE");
  if (!path) return false;
  static char own_path[PATH_MAX];  // too large for a small stack; the file's lock guards it
  snprintf(own_path, sizeof own_path, "%s.%d", path, (int)getpid());

  struct buffers *buffers = malloc(sizeof *buffers);
  const bool opened = buffers && ((!forked && open_recording(path)) || open_recording(own_path));
  if (!opened) {
    gl_say("cannot write GPULOG_FILE, %s (%m)", path);
    free(buffers);
    return false;
  }
  const struct gl_preamble preamble = {.magic = GL_MAGIC, .version = GL_VERSION, .recording = 1};
  memcpy(buffers->output, &preamble, sizeof preamble);
  state.output_words = sizeof preamble / 8;
  state.position = state.output_words;
  state.buffers = buffers;
  return true;
}

void gl_saver_start(void) {
  STORE(state.running, gl_thread_start(save_until_the_end));
  if (!state.running) gl_say("cannot start a thread, so GPULOG_FILE is not written");
}

void gl_saver_finish(bool complete) {
  if (!LOAD(state.running)) return;
  STORE(state.exit, complete ? GL_CLEAN : GL_UNCLEAN);
  gl_saver_wake();
  gl_event_wait_while_progressing(&state.finished, &state.writes, FINISH_PATIENCE);
}
