// The buffers that CUPTI writes its records to.
#include "cupti/private.h"

// CUPTI holds a buffer for each thread that launches, and more behind a kernel that runs long.
enum { BUFFER_BYTES = 256 << 10, MAX_BUFFERS = 1024, SPARE_BUFFERS = 16 };

#define SETTLE_PATIENCE SECOND

static struct {
  int outstanding;                 // in CUPTI's hands
  uint8_t *spares[SPARE_BUFFERS];  // or null
} state GL_STATE;

bool gl_buffers_outstanding(void) { return LOAD(state.outstanding) > 0; }

static bool at_cap(void) { return LOAD(state.outstanding) >= MAX_BUFFERS; }

// A CUPTI that is refused a buffer drops records, and says how many. An older one crashes, so it
// gets its buffer, and the worker takes them all back.
static bool may_refuse(void) { return gl_cupti()->version >= FIRST_TO_SURVIVE_REFUSAL; }

bool gl_buffers_overflowing(void) { return at_cap() && !may_refuse(); }

static uint8_t *new_buffer(void) {
  for (size_t i = 0; i < SPARE_BUFFERS; i++) {
    uint8_t *spare = EXCHANGE(state.spares[i], NULL);
    if (spare) return spare;
  }
  return malloc(BUFFER_BYTES + CONVERSION_BYTES);
}

static void recycle(uint8_t *buffer) {
  for (size_t i = 0; i < SPARE_BUFFERS; i++) {
    uint8_t *empty = NULL;
    if (REPLACE(state.spares[i], empty, buffer)) return;
  }
  free(buffer);
}

static void on_requested(uint8_t **buffer, size_t *size, size_t *most_records) {
  const bool refuse = at_cap() && may_refuse();
  *buffer = refuse ? NULL : new_buffer();
  *size = *buffer ? BUFFER_BYTES : 0;
  *most_records = 0;
  if (*buffer) ADD(state.outstanding, 1);
  if (gl_buffers_overflowing()) gl_worker_wake();
}

int gl_buffers_count_dropped(void *context, uint32_t stream) {
  size_t dropped = 0;
  const int result = gl_cupti()->ActivityGetNumDroppedRecords(context, stream, &dropped);
  if (result || !dropped) return result;
  if (gl_cupti_timing()) gl_drop(GPULOG_TRACER, dropped);
  if (gl_guest_recording()) gl_guest_add_dropped(dropped);
  return 0;
}

static void on_completed(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t valid) {
  (void)size;
  if (!buffer) return;
  if (gl_cupti_timing()) gl_activity_convert(buffer, valid, buffer + BUFFER_BYTES);
  gl_buffers_count_dropped(context, stream);
  gl_guest_forward(buffer, valid);
  recycle(buffer);
  ADD(state.outstanding, -1);
  gl_worker_progress();
}

int gl_buffers_register(void) { return gl_cupti()->ActivityRegisterCallbacks(on_requested, on_completed); }

int gl_buffers_flush(uint32_t flags) {
  gl_cuda_describe_devices();  // records name their device
  gl_clock_calibrate();
  return gl_cupti()->ActivityFlushAll(flags);
}

void gl_buffers_settle(void) {
  if (gl_guest_in_callback()) return;  // CUPTI may be in a flush already
  const int64_t deadline = gl_monotonic_clock() + SETTLE_PATIENCE;
  while (!gl_buffers_flush(0) && gl_buffers_outstanding() && gl_monotonic_clock() < deadline) usleep(500);
}
