// A log for each CUDA context: a segment of the file that the GPU writes to, and cursors in device memory.
#include "cuda/cuda.h"

// Opening a log loads a module, which can wait for the kernels that are running.
#define OPENING_PATIENCE (60 * SECOND)
// A kernel cannot wake the exporter when a burst begins, so the worker looks for one this often.
#define WATCH_PERIOD (5 * MILLISECOND)

struct entry {
  struct gl_device_log log;
  gpulog_t handle;               // null if the log could not be made
  struct gpulog_state *cursors;  // on the device
  unsigned level;                // as the device has it
  bool woke_reader;              // while the tail was tail_at_wake
  u64 tail_at_wake;
};

static struct {
  struct gl_turn opening;
  struct entry entries[GL_SEGMENTS];
  unsigned count;  // of entries that are complete
  uint32_t (*observer)(const struct gl_device_log *log);
} state GL_STATE;

void gl_device_log_observe(uint32_t (*opening)(const struct gl_device_log *)) { STORE(state.observer, opening); }

// A copy engine does this, so it does not wait for a kernel that fills the GPU.
static int copy_to_device(const struct gl_device_log *log, void *to, const void *from, size_t bytes) {
  const int error = gl_cuda()->MemcpyHtoDAsync_v2(to, from, bytes, log->stream);
  return error ? error : gl_cuda()->StreamSynchronize(log->stream);
}

static int map_into_device(struct gl_device_log *log) {
  const struct gl_segment *segment = gl_log_segment(log->segment);
  const size_t bytes = GL_PAGE + 8 * (segment->dictionary_words + segment->ring_words);
  log->control = segment->control;
  int error = gl_cuda()->MemHostRegister_v2(log->control, bytes, CUDA_PORTABLE_MEMORY | CUDA_MAPPED_MEMORY);
  if (!error) error = gl_cuda()->MemHostGetDevicePointer_v2((void **)&log->control_on_device, log->control, 0);
  if (!error) error = gl_cuda()->StreamCreate(&log->stream, CUDA_NON_BLOCKING_STREAM);
  return error;
}

static void describe_context(const struct gl_device_log *log) {
  uint32_t (*observer)(const struct gl_device_log *) = LOAD(state.observer);
  const uint32_t tracer_id = observer ? observer(log) : 0;
  int device = 0;
  gl_cuda()->CtxGetDevice(&device);
  gl_cuda_describe_devices();

  static struct gl_text text;  // too large for a small stack; the turn guards it
  gl_text_begin(&text, log->segment);
  gl_text_add(&text, "device=%d", device);
  gl_text_add(&text, "context=%u", tracer_id);
  gl_write_entry(GL_CONTEXT, &text);
}

static int make_cursors(struct entry *entry) {
  static struct gpulog_state first;  // too large for a stack; the turn guards it
  const struct gl_segment *segment = gl_log_segment(entry->log.segment);
  entry->level = gl_level();
  first.threshold = entry->level;
  first.segment = entry->log.segment;
  first.size = sizeof first;
  first.wait_ticks = (unsigned)(gl_log_wait_for_room() / 1024);
  first.control = entry->log.control_on_device;
  first.dict = (u64 *)((char *)first.control + GL_PAGE);
  first.dict_words = segment->dictionary_words;
  first.ring = first.dict + segment->dictionary_words;
  first.ring_words = segment->ring_words;
  first.limit = segment->ring_words;

  const int error = gl_cuda()->MemAlloc_v2((void **)&entry->cursors, sizeof first);
  return error ? error : copy_to_device(&entry->log, entry->cursors, &first, sizeof first);
}

static void say_cuda_failed(int error) {
  const char *name = "an unknown error";
  gl_cuda()->GetErrorName(error, &name);
  GL_SAY_ONCE("cannot open a log on the GPU (%s), so kernels log nothing: check that this process can use a GPU", name);
}

// Leaves the handle null after saying why.
static void create(struct entry *entry) {
  if (!gl_log_in_memory()) {
    GL_SAY_ONCE(
        "%s is not on a tmpfs, so kernels log nothing: set GPULOG_DIR to a folder in /dev/shm, or to a volume with "
        "medium: Memory",
        gl_folder_path());
    return;
  }
  const int segment = gl_log_add_device_segment();
  if (segment < 0) return;
  entry->log.segment = (unsigned)segment;

  GL_OWN_CALLS();
  int error = map_into_device(&entry->log);
  if (!error) {
    describe_context(&entry->log);
    error = make_cursors(entry);
  }
  if (error) {
    say_cuda_failed(error);
    return;
  }
  // The low bits of a handle say that probes record one block in 2^n.
  const int sample_bits = __builtin_ctzll(gl_env_size("GPULOG_SAMPLE", 1 << 20, 1, 1 << 30));
  entry->handle = (gpulog_t)((char *)entry->cursors + sample_bits);
  gl_finish_at_exit();
}

static struct entry *find(u64 context_id) {
  for (unsigned i = 0; i < LOAD(state.count); i++) {
    if (state.entries[i].log.context.id == context_id) return &state.entries[i];
  }
  return NULL;
}

static struct entry *add(struct gl_context context) {
  if (!gl_turn_take(&state.opening, OPENING_PATIENCE)) {
    GL_SAY_ONCE("another call that opens a log on the GPU has not returned, so some kernels log nothing");
    return NULL;
  }
  struct entry *entry = find(context.id);  // the thread before us may have made it
  if (!entry && state.count < COUNT(state.entries)) {
    entry = &state.entries[state.count];
    entry->log.context = context;
    create(entry);
    ADD(state.count, 1);
  }
  gl_turn_end(&state.opening);
  gl_device_log_level_changed();  // it may have, meanwhile
  gl_worker_wake();
  return entry;
}

// Returns the entry of the calling thread's context, if that has a log or can get one.
static struct entry *open_entry(void) {
  gl_level();  // reads GPULOG_LEVEL
  if (!gl_start(GL_MAKE_FOLDER) || !gl_cuda_load()) return NULL;
  struct gl_context context;
  const int error = gl_context_current(&context);
  if (error) {
    say_cuda_failed(error);
    return NULL;
  }
  struct entry *entry = find(context.id);
  if (!entry) entry = add(context);
  return entry && entry->handle ? entry : NULL;
}

gpulog_t gpulog_open(void) {
  const struct entry *entry = open_entry();
  return entry ? entry->handle : NULL;
}

void gl_device_log_bind(void *variable) {
  const struct entry *entry = open_entry();
  if (entry) copy_to_device(&entry->log, variable, (const void *)&entry->handle, sizeof(void *));
}

// It looks again after each copy, because another thread may have copied a newer level first.
static void copy_level(struct entry *entry) {
  GL_OWN_CALLS();
  unsigned level;
  do {
    level = gl_level();
    (void)EXCHANGE(entry->level, level);
    copy_to_device(&entry->log, &entry->cursors->threshold, &level, sizeof level);
  } while (level != gl_level());
}

void gl_device_log_level_changed(void) {
  for (unsigned i = 0; i < LOAD(state.count); i++) {
    struct entry *entry = &state.entries[i];
    const bool stale = entry->handle && LOAD(entry->level) != gl_level();
    if (!stale || !gl_context_enter(entry->log.context)) continue;
    copy_level(entry);
    gl_context_leave();
  }
}

// Reports whether a frame starts a little way past the first sixteenth of the free space.
static bool is_filling(const struct gl_segment *segment, u64 tail) {
  const u64 first = tail + segment->ring_words / 16;
  for (u64 position = first; position < first + 512; position += gpulog_span(1)) {
    if (gl_log_frame_starts_at(segment, position)) return true;
  }
  return false;
}

static void wake_reader_if_filling(struct entry *entry) {
  const u64 tail = LOAD(entry->log.control->tail);
  if (entry->woke_reader && entry->tail_at_wake == tail) return;
  if (!is_filling(gl_log_segment(entry->log.segment), tail)) return;
  entry->woke_reader = true;
  entry->tail_at_wake = tail;
  gl_log_wake_reader();
}

int64_t gl_device_log_tick(void) {
  const unsigned count = LOAD(state.count);
  for (unsigned i = 0; i < count; i++) {
    if (state.entries[i].handle) wake_reader_if_filling(&state.entries[i]);
  }
  return count ? WATCH_PERIOD : GL_IDLE_TICK;
}
