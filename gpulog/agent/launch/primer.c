// Tiny launches of our own that bring a stream to the engine which a sample will use.
//
// Kernels and copies between host and device run on different engines, and an event runs on the one that its stream
// used last. Changing engines takes an H200 6 microseconds, which would fall between a sample's events. A primer is of
// the same kind as the launch that follows it, so it waits for nothing that the launch would not wait for.
#include "launch/private.h"

// The driver chooses an engine by a copy's size too. One of these sizes goes the way of all larger ones.
enum { PRIMER_BYTES = 4096, PINNED_TO_DEVICE_BYTES = 64 << 10 };

static size_t at_most(const struct gl_launch *launch, size_t bytes) {
  return launch->work.bytes < bytes ? launch->work.bytes : bytes;
}

static void prime_copy(const struct gl_scratch *scratch, const struct gl_launch *launch) {
  static const char pageable[PRIMER_BYTES];
  const bool goes_among_commands = launch->pageable && !launch->waits;  // and not through a pinned buffer
  if (goes_among_commands) {
    gl_cuda()->MemcpyAsync(scratch->on_device, pageable, at_most(launch, sizeof pageable), launch->stream);
    return;
  }
  const uint8_t direction = launch->work.direction;
  const size_t bytes = at_most(launch, direction == GL_HOST_TO_DEVICE ? PINNED_TO_DEVICE_BYTES : PRIMER_BYTES);
  gl_scratch_copy(scratch, direction, bytes, launch->stream);
}

// A graph gets none, since it is not known what it begins with.
void gl_primer_launch(const struct gl_timer *timer, const struct gl_launch *launch, bool after_copy) {
  void *empty_kernel = timer->empty_kernels[AROUND_NARROW_KERNEL];
  if (launch->work.kind == GL_KERNEL && after_copy && empty_kernel) gl_calibration_launch(empty_kernel, launch->stream);
  if (launch->work.kind == GL_COPY && timer->scratch.on_device) prime_copy(&timer->scratch, launch);
}
