// Memory for copies of our own, which are primers and stand-ins. It ends with its context.
#include "launch/private.h"

void gl_scratch_allocate(struct gl_scratch *scratch) {
  struct gl_scratch made;
  if (gl_cuda()->MemAlloc_v2(&made.on_device, SCRATCH_BYTES)) return;
  if (gl_cuda()->MemHostAlloc(&made.pinned, SCRATCH_BYTES, 0)) {
    gl_cuda()->MemFree_v2(made.on_device);
    return;
  }
  *scratch = made;
}

bool gl_is_inline_copy(const struct gl_launch *launch) {
  return launch->work.direction == GL_HOST_TO_DEVICE && launch->work.pageable && launch->work.bytes <= GL_INLINE_BYTES;
}

bool gl_scratch_copy(const struct gl_scratch *scratch, const struct gl_launch *like, size_t bytes) {
  static char pageable[GL_INLINE_BYTES];
  char *on_device = scratch->on_device;
  void *stream = like->stream;
  switch (like->work.direction) {
    case GL_HOST_TO_DEVICE:
      return !gl_cuda()->MemcpyAsync(on_device, gl_is_inline_copy(like) ? pageable : scratch->pinned, bytes, stream);
    case GL_DEVICE_TO_HOST:
      return !gl_cuda()->MemcpyAsync(scratch->pinned, on_device, bytes, stream);
    case GL_DEVICE_TO_DEVICE:
      return !gl_cuda()->MemcpyAsync(on_device, on_device + bytes, bytes, stream);
    case GL_MEMSET:
      return !gl_cuda()->MemsetD8Async(on_device, 0, bytes, stream);
    default:
      return false;
  }
}
