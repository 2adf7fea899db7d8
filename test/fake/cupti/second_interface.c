// The functions that CUDA 12.0 lacks. The fake libcupti.so.12 is built without this file.
#include "cupti.h"

// The fake never has a second subscriber, even if the first allowed it.
CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data,
                              CUpti_SubscriberParams *options) {
  ENTER();
  if (options && options->structSize == 0) return CUPTI_ERROR_INVALID_PARAMETER;
  return subscribe(handle, callback, data);
}

CUptiResult cuptiActivityRegisterCallbacks_v2(CUpti_SubscriberHandle handle,
                                              CUpti_BuffersCallbackRequestFunc_v2 request,
                                              CUpti_BuffersCallbackCompleteFunc_v2 complete) {
  ENTER();
  TRY(check_subscriber(handle));
  if (!request || !complete) return CUPTI_ERROR_INVALID_PARAMETER;
  register_buffer_callbacks((struct buffer_callbacks){.request_v2 = request, .complete_v2 = complete});
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphExecId(CUgraphExec executable, uint32_t *id) {
  ENTER();
  if (!executable) return CUPTI_ERROR_INVALID_PARAMETER;
  *id = executable->graph.id;
  return CUPTI_SUCCESS;
}
