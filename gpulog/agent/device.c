// A log for each CUDA context. Its memory is never freed or unmapped: graphs keep pointers to it.
#include "driver.h"

#include <linux/magic.h>
#include <sys/vfs.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct ring {
  struct gl_context context;
  gpulog_t state;  // null if the log could not be made
  void *stream;    // our own, so that waiting for it waits for none of the program's work
  void *clock_kernel, *clock_word;
  struct gpulog_control *control;
  u64 anchored_tail;
  unsigned threshold, segment;
  uint32_t cupti_id;
} rings[GL_SEGMENTS];
static unsigned count;

static const char clock_ptx[] =
    ".version 6.3\n.target sm_70\n.address_size 64\n"
    ".visible .entry gpulog_clock(.param .u64 to) {\n"
    ".reg .b64 a, t; ld.param.u64 a, [to]; mov.u64 t, %globaltimer; st.volatile.global.u64 [a], t; ret; }";

static int prepare(struct ring *r, const struct gl_segment *s) {
  char *memory;
  gpulog_t state;
  enum { PORTABLE_AND_MAPPED = 3 };
  int error = cu.MemHostRegister_v2(s->control, GL_PAGE + 8 * (s->dict_words + s->ring_words), PORTABLE_AND_MAPPED);
  if (!error) error = cu.MemHostGetDevicePointer_v2((void **)&memory, s->control, 0);
  if (!error) error = cu.StreamCreate(&r->stream, CU_STREAM_NON_BLOCKING);
  if (!error) error = cu.MemAlloc_v2((void **)&state, sizeof *state);
  if (error) return error;

  static struct gpulog_state start;
  start.threshold = r->threshold = LOAD(gl_threshold);
  start.segment = r->segment;
  start.sample_mask = (unsigned)gl_size("GPULOG_SAMPLE", 16384, 1, 1 << 30) - 1;
  start.wait_naps = (unsigned)(gl_log.wait_ns / GPULOG_NAP_NS);
  start.control = (struct gpulog_control *)memory;
  start.dict = (u64 *)(memory + GL_PAGE);
  start.dict_words = s->dict_words;
  start.ring = start.dict + s->dict_words;
  start.limit = start.ring_words = s->ring_words;
  error = cu.MemcpyHtoDAsync_v2(state, &start, sizeof start, r->stream);
  if (!error) error = cu.StreamSynchronize(r->stream);
  if (error) return error;

  void *module;
  if (LOAD(gl_cupti_on) && !cu.ModuleLoadData(&module, clock_ptx)) cu.ModuleGetFunction(&r->clock_kernel, module, "gpulog_clock");
  r->clock_word = &start.control->anchor_clock;
  r->control = s->control;
  r->state = state;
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
    SAY_ONCE("%s is not on a tmpfs, so kernels log nothing: set GPULOG_DIR to a folder in /dev/shm, or to a volume with medium: Memory", gl_folder_path());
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
    if (rings[i].context.id == context.id) return rings[i].state;
  }
  if (count == COUNT(rings)) return NULL;
  RELAXED;
  struct ring *r = &rings[count];
  *r = (struct ring){.context = context};
  create(r);
  STORE(count, count + 1);
  return r->state;
}

// Stores the current context's log in a variable on the device.
void gl_device_bind(void *variable) {
  gpulog_t log = gpulog_open();
  HOLD(mutex);
  for (struct ring *r = rings; log && r < rings + count; r++) {
    if (r->state == log && !cu.MemcpyHtoDAsync_v2(variable, (void *)&r->state, sizeof(void *), r->stream)) cu.StreamSynchronize(r->stream);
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
    if (!cu.MemcpyHtoDAsync_v2(&r->state->threshold, &r->threshold, sizeof r->threshold, r->stream)) cu.StreamSynchronize(r->stream);
    cu.CtxPopCurrent_v2(&(void *){NULL});
  }
}

int gl_device_tick(void) {
  uint32_t request = __atomic_exchange_n(&gl_log.header->level, 0, __ATOMIC_ACQ_REL);
  if (request) gpulog_set_level((int)request - 1);
  return GL_IDLE_MS;
}

// Launches a kernel that reads the device's clock, in each context that has logged since the last
// one. CUPTI's record of that kernel ties the two clocks together.
void gl_device_anchor(void) {
  HOLD(mutex);
  for (struct ring *r = rings; r < rings + count; r++) {
    if (!r->clock_kernel || r->anchored_tail == LOAD(r->control->tail) || LOAD(r->control->anchor_clock) || !enter(r)) continue;
    RELAXED;
    r->anchored_tail = LOAD(r->control->tail);
    STORE(r->control->anchor_clock, 1);  // under way
    cu.LaunchKernel(r->clock_kernel, 1, 1, 1, 1, 1, 1, 0, r->stream, (void *[]){(void *)&r->clock_word}, NULL);
    cu.CtxPopCurrent_v2(&(void *){NULL});
  }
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
