// The device of a context.
#include "../api/memory.h"
#include "cupti.h"

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *device) {
  ENTER();
  const struct context *live = fake_context(context);
  if (!live) return CUPTI_ERROR_INVALID_CONTEXT;
  *device = (uint32_t)live->device;
  return CUPTI_SUCCESS;
}
