// Tiny launches of our own that bring a stream to the engine which a sample will use.
//
// Kernels and copies between host and device run on different engines, and an event runs on the one that its stream
// used last. Changing engines takes an H200 6 microseconds, which would fall between a sample's events. A primer is of
// the same kind as the launch that follows it, so it waits for nothing that the launch would not wait for.
#include "launch/private.h"

// The driver chooses an engine by a copy's size too. One of this size goes the way of all larger ones.
enum { PRIMER_BYTES = 4096 };

void gl_primer_allocate(struct gl_primer *primer) {
  struct gl_primer made;
  if (gl_cuda()->MemAlloc_v2(&made.on_device, 2 * (size_t)PRIMER_BYTES)) return;
  if (gl_cuda()->MemHostAlloc(&made.pinned, PRIMER_BYTES, 0)) return;
  *primer = made;
}

bool gl_primer_wait(const struct gl_primer *primer, void *stream) {
  static char pageable;  // not on the stack, since a driver may write it after its call has returned
  return primer->on_device && !gl_cuda()->MemcpyAsync(&pageable, primer->on_device, sizeof pageable, stream);
}

static void copy(const struct gl_primer *primer, const struct gl_launch *launch) {
  static const char pageable[PRIMER_BYTES];
  const size_t bytes = launch->work.bytes < PRIMER_BYTES ? launch->work.bytes : PRIMER_BYTES;
  char *on_device = primer->on_device;
  switch (launch->work.direction) {
    case GL_HOST_TO_DEVICE:
      gl_cuda()->MemcpyAsync(on_device, launch->pageable ? pageable : primer->pinned, bytes, launch->stream);
      break;
    case GL_DEVICE_TO_HOST:
      gl_cuda()->MemcpyAsync(primer->pinned, on_device, bytes, launch->stream);
      break;
    case GL_DEVICE_TO_DEVICE:
      gl_cuda()->MemcpyAsync(on_device, on_device + PRIMER_BYTES, bytes, launch->stream);
      break;
    case GL_MEMSET:
      gl_cuda()->MemsetD8Async(on_device, 0, bytes, launch->stream);
      break;
    default:
      break;
  }
}

// A graph gets none, since it is not known what it begins with.
void gl_primer_launch(const struct gl_timer *timer, const struct gl_launch *launch, bool after_copy) {
  void *empty_kernel = timer->empty_kernels[AROUND_NARROW_KERNEL];
  if (launch->work.kind == GL_KERNEL) {
    if (after_copy && empty_kernel) gl_calibration_launch(empty_kernel, launch->stream);
  } else if (launch->work.kind == GL_COPY && timer->primer.on_device) {
    if (gl_surely_waits(launch)) gl_primer_wait(&timer->primer, launch->stream);
    if (!launch->waits) copy(&timer->primer, launch);
  }
}

// A large copy from pageable memory may or may not.
bool gl_surely_waits(const struct gl_launch *launch) {
  const bool from_pinned = launch->work.direction == GL_HOST_TO_DEVICE && !launch->pageable;
  return launch->waits && (from_pinned || launch->work.direction == GL_DEVICE_TO_HOST);
}
