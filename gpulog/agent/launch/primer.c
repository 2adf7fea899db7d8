// Tiny launches of our own that bring a stream to the engine which a sample will use.
//
// Kernels and copies between host and device run on different engines, and an event runs on the one that its stream
// used last. Changing engines takes an H200 6 microseconds, which would fall between a sample's events. A primer is of
// the same kind as the launch that follows it, so it waits for nothing that the launch would not wait for.
#include "launch/private.h"

// The driver chooses an engine by a copy's size too. One of these sizes goes the way of all larger ones.
enum { PRIMER_BYTES = 4096, PINNED_TO_DEVICE_BYTES = 64 << 10 };

static void prime_copy(const struct gl_scratch *scratch, const struct gl_launch *launch) {
  const bool from_pinned = launch->work.direction == GL_HOST_TO_DEVICE && !gl_is_inline_copy(launch);
  const size_t enough = from_pinned ? PINNED_TO_DEVICE_BYTES : PRIMER_BYTES;
  gl_scratch_copy(scratch, launch, launch->work.bytes < enough ? launch->work.bytes : enough);
}

// A graph gets none, since it is not known what it begins with.
void gl_primer_launch(const struct gl_timer *timer, const struct gl_launch *launch, bool after_copy) {
  void *empty_kernel = timer->empty_kernels[AROUND_NARROW_KERNEL];
  if (launch->work.kind == GL_KERNEL && after_copy && empty_kernel) gl_calibration_launch(empty_kernel, launch->stream);
  if (launch->work.kind == GL_COPY && timer->scratch.on_device) prime_copy(&timer->scratch, launch);
}
