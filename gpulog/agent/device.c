// A log for each CUDA context. Its memory is never freed or unmapped: graphs keep pointers to it.
#include "driver.h"

#include <linux/magic.h>
#include <sys/vfs.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct ring {
  struct gl_context context;
  gpulog_t log;
  struct gpulog_state *state;  // null if the log could not be made
  void *stream;                // our own, so that waiting for it waits for none of the program's work
  void *clock_kernel, *clock_word;
  struct gpulog_control *control;
  u64 anchored_tail, woken_at;
  unsigned threshold, segment;
  uint32_t cupti_id, cupti_stream;
} rings[GL_SEGMENTS];
static unsigned count;

static const char clock_ptx[] =
    ".version 6.3\n.target sm_70\n.address_size 64\n"
    ".visible .entry gpulog_clock(.param .u64 to) {\n"
    ".reg .b64 a, t; ld.param.u64 a, [to]; mov.u64 t, %globaltimer; st.volatile.global.u64 [a], t; ret; }";

static int prepare(struct ring *r, const struct gl_segment *s) {
  char *memory;
  struct gpulog_state *state;
  enum { PORTABLE_AND_MAPPED = 3 };
  int error = cu.MemHostRegister_v2(s->control, GL_PAGE + 8 * (s->dict_words + s->ring_words), PORTABLE_AND_MAPPED);
  if (!error) error = cu.MemHostGetDevicePointer_v2((void **)&memory, s->control, 0);
  if (!error) error = cu.StreamCreate(&r->stream, CU_NON_BLOCKING);
  if (!error) error = cu.MemAlloc_v2((void **)&state, sizeof *state);
  if (error) return error;

  STORE(r->cupti_stream, gl_cupti_stream(r->context.handle, r->stream));
  static struct gpulog_state start;
  start.threshold = r->threshold = LOAD(gl_threshold);
  start.segment = r->segment;
  start.wait_ticks = (unsigned)(gl_log.wait_ns >> 10);
  start.control = (struct gpulog_control *)memory;
  start.dict = (u64 *)(memory + GL_PAGE);
  start.dict_words = s->dict_words;
  start.ring = start.dict + s->dict_words;
  start.limit = start.ring_words = s->ring_words;
  error = cu.MemcpyHtoDAsync_v2(state, &start, sizeof start, r->stream);
  if (!error) error = cu.StreamSynchronize(r->stream);
  if (error) return error;

  void *module;
  if (LOAD(gl_cupti_on) && !cu.ModuleLoadData(&module, clock_ptx))
    cu.ModuleGetFunction(&r->clock_kernel, module, "gpulog_clock");
  r->clock_word = &start.control->anchor_clock;
  r->control = s->control;
  r->state = state;
  r->log = (gpulog_t)((char *)state + __builtin_ctzll(gl_size("GPULOG_SAMPLE", 1 << 20, 1, 1 << 30)));
  return 0;
}

static void complain(int error) {
  const char *name = "an unknown error";
  cu.GetErrorName(error, &name);
  SAY_ONCE("cannot open a log on the GPU (%s), so kernels log nothing: check that this process can use a GPU", name);
}

static void create(struct ring *r) {
  static struct gl_text text;
  struct statfs fs;
  if (!fstatfs(gl_log.fd, &fs) && fs.f_type != TMPFS_MAGIC) {
    SAY_ONCE(
        "%s is not on a tmpfs, so kernels log nothing: set GPULOG_DIR to a folder in /dev/shm, or to a volume with "
        "medium: Memory",
        gl_folder_path());
    return;
  }
  int device = 0, segment = gl_add_segment(512 << 10, gl_size("GPULOG_RING", 4 << 20, 4 << 10, 256 << 20));
  if (segment < 0) return;
  r->segment = (unsigned)segment;
  r->cupti_id = gl_cupti_context(r->context.handle);
  gl_describe_devices();
  cu.CtxGetDevice(&device);
  text.bytes = 0;
  text.body[0] = r->segment;
  gl_text_add(&text, "device=%d", device);
  gl_text_add(&text, "context=%u", r->cupti_id);
  gl_text_frame(GL_CONTEXT, &text);
  int error = prepare(r, &gl_log.segments[segment]);
  if (error) complain(error);
  gl_finish_at_exit();
}

gpulog_t gpulog_open(void) {
  gpulog_host_enabled(0);  // reads GPULOG_LEVEL
  if (!gl_open(true) || !gl_driver()) return NULL;
  struct gl_context context;
  int error = gl_context_current(&context);
  if (error) {
    complain(error);
    return NULL;
  }
  HOLD(mutex);
  for (unsigned i = 0; i < count; i++) {
    if (rings[i].context.id == context.id) return rings[i].log;
  }
  if (count == COUNT(rings)) return NULL;
  RELAXED;
  struct ring *r = &rings[count];
  *r = (struct ring){.context = context};
  create(r);
  STORE(count, count + 1);
  gl_wake();
  return r->log;
}

// Stores the current context's log in a variable on the device.
void gl_device_bind(void *variable) {
  gpulog_t log = gpulog_open();
  HOLD(mutex);
  for (struct ring *r = rings; log && r < rings + count; r++) {
    if (r->log == log && !cu.MemcpyHtoDAsync_v2(variable, (void *)&r->log, sizeof(void *), r->stream))
      cu.StreamSynchronize(r->stream);
  }
}

// Makes a ring's context current, unless it has been destroyed.
static bool enter(const struct ring *r) {
  return r->state && gl_context_alive(r->context) && !cu.CtxPushCurrent_v2(r->context.handle);
}

void gpulog_set_level(int level) {
  if (level < 0 || level > GPULOG_LEVEL_OFF) return;
  HOLD(mutex);
  STORE(gl_threshold, (unsigned)level);
  for (struct ring *r = rings; r < rings + count; r++) {
    if (r->threshold == (unsigned)level || !enter(r)) continue;
    RELAXED;
    r->threshold = (unsigned)level;
    // A copy engine does this, so it does not wait for a kernel that fills the GPU.
    if (!cu.MemcpyHtoDAsync_v2(&r->state->threshold, &r->threshold, sizeof r->threshold, r->stream))
      cu.StreamSynchronize(r->stream);
    cu.CtxPopCurrent_v2(&(void *){NULL});
  }
}

// A kernel cannot wake the exporter when a burst begins, so this thread looks for it.
enum { WATCH_MS = 5 };

// Reports whether a frame starts a little way past the first sixteenth of the free space.
static bool is_filling(const struct gl_segment *s, u64 tail) {
  for (u64 pos = tail + s->ring_words / 16, end = pos + 512; pos < end; pos += 4) {
    const u64 header = LOAD(s->ring[(pos + 1) & (s->ring_words - 1)]);
    if (header == gpulog_header(pos, header >> 24 & 0xffff, GPULOG_LOG_FRAME)) return true;
  }
  return false;
}

int gl_device_tick(void) {
  uint32_t request = __atomic_exchange_n(&gl_log.header->level, 0, __ATOMIC_ACQ_REL);
  if (request) gpulog_set_level((int)request - 1);
  for (struct ring *r = rings; r < rings + LOAD(count); r++) {
    const u64 tail = r->state ? LOAD(r->control->tail) : 0;
    if (r->state && r->woken_at != tail + 1 && is_filling(&gl_log.segments[r->segment], tail)) {
      r->woken_at = tail + 1;
      gl_wake_exporter();
    }
  }
  return LOAD(count) ? WATCH_MS : GL_IDLE_MS;
}

// Launches a kernel that reads the device's clock, in each context that has logged since the last
// one. CUPTI's record of that kernel ties the two clocks together.
void gl_device_anchor(void) {
  HOLD(mutex);
  for (struct ring *r = rings; r < rings + count; r++) {
    if (!r->clock_kernel || r->anchored_tail == LOAD(r->control->tail) || LOAD(r->control->anchor_clock) || !enter(r))
      continue;
    RELAXED;
    r->anchored_tail = LOAD(r->control->tail);
    STORE(r->control->anchor_clock, 1);  // under way
    cu.LaunchKernel(r->clock_kernel, 1, 1, 1, 1, 1, 1, 0, r->stream, (void *[]){(void *)&r->clock_word}, NULL);
    cu.CtxPopCurrent_v2(&(void *){NULL});
  }
}

// Reports whether a stream is ours, whose copies are none of the workload's.
bool gl_device_owns(uint32_t context, uint32_t stream) {
  for (const struct ring *r = rings; r < rings + COUNT(rings) && r <= rings + LOAD(count); r++) {
    if (stream && LOAD(r->cupti_stream) == stream && r->cupti_id == context) return true;
  }
  return false;
}

// Completes an anchor from the record of its kernel. It runs in CUPTI's callback, so takes no lock.
bool gl_device_anchored(uint32_t context, struct gl_anchor *anchor) {
  for (struct ring *r = rings; r < rings + LOAD(count); r++) {
    if (!r->state || r->cupti_id != context) continue;
    anchor->segment = r->segment;
    anchor->device_time = (int64_t)__atomic_exchange_n(&r->control->anchor_clock, 0, __ATOMIC_ACQ_REL);
    return anchor->device_time > 1;
  }
  return false;
}

void gl_device_forked(void) {
  mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  count = 0;
}
