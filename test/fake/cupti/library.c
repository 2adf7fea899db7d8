// The functions that concern CUPTI as a whole.
#include "cupti.h"

uint32_t version(void) { return (uint32_t)fake_setting("cupti.version", VERSION_13_0); }

CUptiResult cuptiGetVersion(uint32_t *answer) {
  ENTER();
  if (!answer) return CUPTI_ERROR_INVALID_PARAMETER;
  *answer = version();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetContextId(CUcontext handle, uint32_t *id) {
  ENTER();
  const struct context *context = fake_context(handle);
  if (!context) return CUPTI_ERROR_INVALID_CONTEXT;
  *id = context->id;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream handle, uint8_t per_thread, uint32_t *id) {
  ENTER();
  const struct stream *stream = fake_stream(fake_context(context), handle, per_thread);
  if (!stream) return CUPTI_ERROR_INVALID_STREAM;
  *id = stream->id;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id) {
  ENTER();
  if (!node) return CUPTI_ERROR_INVALID_PARAMETER;
  *id = ((const struct work *)node)->node;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphId(CUgraph graph, uint32_t *id) {
  ENTER();
  if (!graph) return CUPTI_ERROR_INVALID_PARAMETER;
  *id = graph->id;
  return CUPTI_SUCCESS;
}

// Forgets every client's settings, and the records that were not flushed.
CUptiResult cuptiFinalize(void) {
  ENTER();
  reset_kinds();
  reset_buffers();
  reset_clock();
  reset_subscriber();
  return CUPTI_SUCCESS;
}

#define NAME(result) \
  case result:       \
    *name = #result; \
    return CUPTI_SUCCESS

CUptiResult cuptiGetResultString(CUptiResult result, const char **name) {
  switch (result) {
    NAME(CUPTI_SUCCESS);
    NAME(CUPTI_ERROR_INVALID_PARAMETER);
    NAME(CUPTI_ERROR_INVALID_CONTEXT);
    NAME(CUPTI_ERROR_INVALID_OPERATION);
    NAME(CUPTI_ERROR_PARAMETER_SIZE_NOT_SUFFICIENT);
    NAME(CUPTI_ERROR_MAX_LIMIT_REACHED);
    NAME(CUPTI_ERROR_NOT_COMPATIBLE);
    NAME(CUPTI_ERROR_NOT_INITIALIZED);
    NAME(CUPTI_ERROR_QUEUE_EMPTY);
    NAME(CUPTI_ERROR_INVALID_STREAM);
    NAME(CUPTI_ERROR_INVALID_KIND);
    NAME(CUPTI_ERROR_NOT_SUPPORTED);
    NAME(CUPTI_ERROR_INSUFFICIENT_PRIVILEGES);
    NAME(CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
  }
  return CUPTI_ERROR_INVALID_PARAMETER;
}
