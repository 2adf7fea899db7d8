// Binding CUPTI, if it is a version whose records we can read.
#include "cupti/private.h"

// A child of a fork inherits it, since our hooks stay in place there.
static const void *functions;

const struct gl_cupti *gl_cupti(void) {
  gl_assert_unlocked();
  return LOAD(functions);
}

static bool is_verified(uint32_t version) {
  const bool cuda_12 = version >= FIRST_VERIFIED_CUDA_12 && version <= LAST_VERIFIED_CUDA_12;
  const bool cuda_13 = version >= FIRST_VERIFIED_CUDA_13 && version <= LAST_VERIFIED_CUDA_13;
  return cuda_12 || cuda_13;
}

void *gl_cupti_load(void) {
#define SYMBOL(name, parameters) {"cupti" #name, offsetof(struct gl_cupti, name)},
  static const struct gl_symbol needed[] = {GL_CUPTI_FUNCTIONS(SYMBOL)};
  static const struct gl_symbol later[] = {GL_CUPTI_LATER_FUNCTIONS(SYMBOL)};

  struct gl_cupti found = {0};
  void *library = gl_cuda_load() ? gl_cupti_find() : NULL;
  const bool complete = library && gl_bind(library, needed, COUNT(needed), &found);

  // Another version may lay out its records differently, and they hold pointers.
  if (found.GetVersion) found.GetVersion(&found.version);
  if (found.GetVersion && !is_verified(found.version)) {
    gl_say(
        "CUPTI's API version %u has not been verified, so kernels are not timed: this release knows those of CUDA "
        "12.0 to 13.2. Upgrade gpu-exporter, or use one of those",
        found.version);
    return NULL;
  }
  if (!complete) {
    gl_say(
        "found no CUPTI for CUDA 12 or 13, so kernels are not timed: install nvidia-cuda-cupti or the CUDA toolkit, or "
        "set GPULOG_CUPTI to the path of libcupti.so");
    return NULL;
  }
  gl_bind(library, later, COUNT(later), &found);
  gl_publish(&functions, &found, sizeof found);
  return gl_cupti() ? library : NULL;
}
