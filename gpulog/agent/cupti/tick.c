// What the worker does for kernel timers.
#include "cupti/private.h"

// CUPTI itself hands over only full buffers.
#define FLUSH_PERIOD (400 * MILLISECOND)
#define ANCHOR_PERIOD (200 * MILLISECOND)
#define SAMPLING_TICK (5 * MILLISECOND)

static struct {
  int64_t last_flush;
  int64_t last_anchor;
} state GL_STATE;

static void flush(uint32_t flags) {
  gl_buffers_flush(flags);
  gl_memory_report();
}

int64_t gl_cupti_tick(void) {
  if (gl_cupti_attached()) gl_kinds_retry();
  if (gl_cupti_attached() && gl_buffers_overflowing()) gl_buffers_flush(FLUSH_FORCED);
  if (!gl_cupti_timing()) return GL_IDLE_TICK;
  gl_cuda_describe_devices();

  // A flush would lengthen a sample of nodes.
  const bool was_sampling = gl_kinds_needs().sampling_nodes;
  if (gl_due(&state.last_flush, was_sampling ? 2 * FLUSH_PERIOD : FLUSH_PERIOD)) flush(0);

  const struct needs needs = gl_kinds_needs();
  const bool alone = !needs.guest_kinds && !needs.paused && !needs.light;
  const bool may_change_sampling = !needs.all_nodes && (alone || was_sampling);
  const bool sampling = may_change_sampling ? gl_graphs_decide_sampling(was_sampling) : was_sampling;
  if (sampling != was_sampling) gl_kinds_sample_nodes(sampling);

  // Lines from a graph's kernels are matched to their launch by time, which needs the device's clock.
  if (alone && gl_graphs_in_use() && gl_due(&state.last_anchor, ANCHOR_PERIOD)) gl_anchors_launch();
  return sampling ? SAMPLING_TICK : GL_IDLE_TICK;
}

void gl_cupti_finish(void) {
  if (!gl_cupti_timing()) return;
  flush(FLUSH_FORCED);
  gl_buffers_count_dropped(NULL, 0);  // those after the last buffer
}

void gl_cupti_timers_changed(void) {
  if (gl_cupti_timing()) gl_kinds_apply();
}
