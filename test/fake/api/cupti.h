// The part of CUPTI's interface that the fake has.
#ifndef FAKE_API_CUPTI_H
#define FAKE_API_CUPTI_H

#include "cuda_calls.h"
#include "cuda_copies.h"
#include "cupti_records.h"

typedef enum {
  CUPTI_SUCCESS = 0,
  CUPTI_ERROR_INVALID_PARAMETER = 1,
  CUPTI_ERROR_INVALID_CONTEXT = 3,
  CUPTI_ERROR_INVALID_OPERATION = 7,
  CUPTI_ERROR_PARAMETER_SIZE_NOT_SUFFICIENT = 10,
  CUPTI_ERROR_MAX_LIMIT_REACHED = 12,
  CUPTI_ERROR_NOT_COMPATIBLE = 14,
  CUPTI_ERROR_NOT_INITIALIZED = 15,
  CUPTI_ERROR_QUEUE_EMPTY = 18,
  CUPTI_ERROR_INVALID_STREAM = 20,
  CUPTI_ERROR_INVALID_KIND = 21,
  CUPTI_ERROR_NOT_SUPPORTED = 27,
  CUPTI_ERROR_INSUFFICIENT_PRIVILEGES = 35,
  CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED = 39,
} CUptiResult;

enum {
  CUPTI_ACTIVITY_FLAG_FLUSH_FORCED = 1,
  CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE = 0,
  CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER = 9,
};

enum {
  CUPTI_CB_DOMAIN_DRIVER_API = 1,
  CUPTI_CB_DOMAIN_RESOURCE = 3,
  CUPTI_CB_DOMAIN_SIZE = 7,
  CUPTI_CBID_RESOURCE_CONTEXT_CREATED = 1,
  CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING = 2,
  CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED = 18,
  CUPTI_API_ENTER = 0,
  CUPTI_API_EXIT = 1,
};

typedef struct {
  unsigned callbackSite;
  const char *functionName;
  const void *functionParams;
  void *functionReturnValue;
  const char *symbolName;
  CUcontext context;
  uint32_t contextUid;
  uint64_t *correlationData;
  uint32_t correlationId;
} CUpti_CallbackData;

typedef struct {
  CUcontext context;
  void *unused;
  void *resourceDescriptor;
} CUpti_ResourceData;

typedef struct {
  void *unused[6];
  CUgraphExec graphExec;
} CUpti_GraphData;

typedef struct {
  size_t structSize;
  const char *subscriberName;
  char *oldSubscriberName;
  size_t oldSubscriberSize;
  uint8_t allowMultipleSubscribers;
} CUpti_SubscriberParams;

typedef struct {
  size_t structSize;
} CUpti_BufferCallbackRequestInfo;

typedef struct {
  size_t structSize;
  uint64_t threadId;
  void *unused[2];
} CUpti_BufferCallbackCompleteInfo;

typedef struct CUpti_Subscriber_st *CUpti_SubscriberHandle;
typedef uint64_t (*CUpti_TimestampCallbackFunc)(void);
typedef void (*CUpti_CallbackFunc)(void *data, unsigned domain, uint32_t id, const void *info);
typedef void (*CUpti_BuffersCallbackRequestFunc)(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void (*CUpti_BuffersCallbackCompleteFunc)(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                                  size_t valid);
typedef void (*CUpti_BuffersCallbackRequestFunc_v2)(uint8_t **buffer, size_t *size, size_t *most_records,
                                                    CUpti_BufferCallbackRequestInfo *info);
typedef void (*CUpti_BuffersCallbackCompleteFunc_v2)(uint8_t *buffer, size_t size, size_t valid,
                                                     CUpti_BufferCallbackCompleteInfo *info);

#pragma GCC visibility push(default)

CUptiResult cuptiGetVersion(uint32_t *version);
CUptiResult cuptiGetResultString(CUptiResult result, const char **name);
CUptiResult cuptiGetContextId(CUcontext handle, uint32_t *id);
CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream handle, uint8_t per_thread, uint32_t *id);
CUptiResult cuptiGetGraphId(CUgraph graph, uint32_t *id);
CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id);
CUptiResult cuptiGetTimestamp(uint64_t *timestamp);
CUptiResult cuptiFinalize(void);

CUptiResult cuptiActivityEnable(unsigned kind);
CUptiResult cuptiActivityEnableAndDump(unsigned kind);
CUptiResult cuptiActivityDisable(unsigned kind);
CUptiResult cuptiActivityEnableContext(CUcontext handle, unsigned kind);
CUptiResult cuptiActivityDisableContext(CUcontext handle, unsigned kind);
CUptiResult cuptiActivityGetAttribute(unsigned attribute, size_t *size, void *value);
CUptiResult cuptiActivitySetAttribute(unsigned attribute, size_t *size, void *value);
CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock);
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete);
CUptiResult cuptiActivityFlushAll(uint32_t flags);
CUptiResult cuptiActivityFlush(CUcontext context, uint32_t stream, uint32_t flags);
CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t valid, CUpti_Activity **record);
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count);
CUptiResult cuptiActivityPushExternalCorrelationId(unsigned kind, uint64_t id);
CUptiResult cuptiActivityPopExternalCorrelationId(unsigned kind, uint64_t *id);

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data);
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle);
CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle handle, unsigned domain, uint32_t id);
CUptiResult cuptiEnableDomain(uint32_t on, CUpti_SubscriberHandle handle, unsigned domain);
CUptiResult cuptiEnableAllDomains(uint32_t on, CUpti_SubscriberHandle handle);

// CUDA 13.2 has these, and CUDA 12.0 does not.
CUptiResult cuptiGetGraphExecId(CUgraphExec executable, uint32_t *id);
CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data,
                              CUpti_SubscriberParams *options);
CUptiResult cuptiActivityRegisterCallbacks_v2(CUpti_SubscriberHandle handle,
                                              CUpti_BuffersCallbackRequestFunc_v2 request,
                                              CUpti_BuffersCallbackCompleteFunc_v2 complete);

#pragma GCC visibility pop

#endif
