// Anchors tie a device's own clock, which its log lines carry, to the clock of CUPTI's records.
// A small kernel reads the first, and CUPTI's record of that kernel gives the second.
#include "cupti/private.h"

// What anchor_clock holds before the kernel has stored its reading.
enum { NO_ANCHOR, ANCHOR_UNDER_WAY };

static const char clock_ptx[] =
    ".version 6.3\n"
    ".target sm_70\n"
    ".address_size 64\n"
    ".visible .entry " CLOCK_KERNEL
    "(.param .u64 to) {\n"
    "  .reg .b64 address, time;\n"
    "  ld.param.u64 address, [to];\n"
    "  mov.u64 time, %globaltimer;\n"
    "  st.volatile.global.u64 [address], time;\n"
    "  ret;\n"
    "}";

struct traced_log {
  struct gl_device_log log;
  uint32_t context_id;  // CUPTI's
  uint32_t stream_id;
  void *clock_kernel;  // null if it did not load
  u64 tail_at_last_anchor;
};

// Logs open one at a time. CUPTI's callbacks read them with no lock.
static struct {
  struct traced_log logs[GL_SEGMENTS];
  unsigned count;
} state GL_STATE;

uint32_t gl_anchors_log_opening(const struct gl_device_log *log) {
  if (!gl_cupti_timing()) return 0;
  gl_timers_require_exact();  // a line finds its launch by that launch's record
  struct traced_log *traced = &state.logs[state.count];
  traced->log = *log;
  gl_cupti()->GetContextId(log->context.handle, &traced->context_id);
  gl_cupti()->GetStreamIdEx(log->context.handle, log->stream, 0, &traced->stream_id);

  void *module;
  if (!gl_cuda()->ModuleLoadData(&module, clock_ptx)) {
    gl_cuda()->ModuleGetFunction(&traced->clock_kernel, module, CLOCK_KERNEL);
  }
  ADD(state.count, 1);
  return traced->context_id;
}

static const struct traced_log *find(uint32_t context) {
  for (unsigned i = 0; i < LOAD(state.count); i++) {
    if (state.logs[i].context_id == context) return &state.logs[i];
  }
  return NULL;
}

bool gl_is_own_stream(uint32_t context, uint32_t stream) {
  const struct traced_log *traced = find(context);
  return traced && stream && traced->stream_id == stream;
}

static void launch_clock_kernel(const struct traced_log *traced) {
  GL_OWN_CALLS();
  STORE(traced->log.control->anchor_clock, ANCHOR_UNDER_WAY);
  u64 *destination = &traced->log.control_on_device->anchor_clock;
  void *arguments[] = {(void *)&destination};
  const int error =
      gl_cuda()->LaunchKernel(traced->clock_kernel, 1, 1, 1, 1, 1, 1, 0, traced->log.stream, arguments, NULL);
  if (error) STORE(traced->log.control->anchor_clock, NO_ANCHOR);
}

// Launches the kernel in each context that has logged since its last anchor.
void gl_anchors_launch(void) {
  for (unsigned i = 0; i < LOAD(state.count); i++) {
    struct traced_log *traced = &state.logs[i];
    const u64 tail = LOAD(traced->log.control->tail);
    const bool wanted = tail != traced->tail_at_last_anchor && LOAD(traced->log.control->anchor_clock) == NO_ANCHOR;
    if (!wanted || !traced->clock_kernel || !gl_context_enter(traced->log.context)) continue;
    traced->tail_at_last_anchor = tail;
    launch_clock_kernel(traced);
    gl_context_leave();
  }
}

void gl_anchors_complete(uint32_t context, int64_t start, int64_t end) {
  const struct traced_log *traced = find(context);
  if (!traced) return;
  const struct gl_anchor anchor = {
      .device_time = (int64_t)EXCHANGE(traced->log.control->anchor_clock, NO_ANCHOR),
      .start = start,
      .end = end,
      .segment = traced->log.segment,
  };
  if (anchor.device_time > ANCHOR_UNDER_WAY && start && end) GL_WRITE_RECORD(GL_ANCHOR, anchor);
}
