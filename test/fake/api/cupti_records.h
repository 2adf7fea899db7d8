// CUPTI's activity records. Later versions of a record only add fields at its end.
#ifndef FAKE_API_CUPTI_RECORDS_H
#define FAKE_API_CUPTI_RECORDS_H

#include <stdint.h>

enum {
  CUPTI_ACTIVITY_KIND_MEMCPY = 1,
  CUPTI_ACTIVITY_KIND_MEMSET = 2,
  CUPTI_ACTIVITY_KIND_KERNEL = 3,
  CUPTI_ACTIVITY_KIND_DRIVER = 4,
  CUPTI_ACTIVITY_KIND_RUNTIME = 5,
  CUPTI_ACTIVITY_KIND_CONTEXT = 9,
  CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL = 10,
  CUPTI_ACTIVITY_KIND_MEMCPY2 = 22,
  CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION = 39,
  CUPTI_ACTIVITY_KIND_MEMORY2 = 49,
  CUPTI_ACTIVITY_KIND_GRAPH_TRACE = 51,
};

enum {
  CUPTI_ACTIVITY_MEMCPY_KIND_HTOD = 1,
  CUPTI_ACTIVITY_MEMCPY_KIND_DTOH = 2,
  CUPTI_ACTIVITY_MEMCPY_KIND_HTOA = 3,
  CUPTI_ACTIVITY_MEMCPY_KIND_ATOH = 4,
  CUPTI_ACTIVITY_MEMCPY_KIND_ATOA = 5,
  CUPTI_ACTIVITY_MEMCPY_KIND_ATOD = 6,
  CUPTI_ACTIVITY_MEMCPY_KIND_DTOA = 7,
  CUPTI_ACTIVITY_MEMCPY_KIND_DTOD = 8,
  CUPTI_ACTIVITY_MEMCPY_KIND_HTOH = 9,
  CUPTI_ACTIVITY_MEMCPY_KIND_PTOP = 10,
};

enum {
  CUPTI_ACTIVITY_MEMORY_KIND_PINNED = 2,
  CUPTI_ACTIVITY_MEMORY_KIND_DEVICE = 3,
  CUPTI_ACTIVITY_MEMORY_KIND_MANAGED = 5,
  CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC = 6,
  CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION = 1,
  CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE = 2,
};

enum {
  CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0 = 3,
  CUPTI_EXTERNAL_CORRELATION_KIND_SIZE = 6,
};

typedef struct __attribute__((aligned(8))) {
  unsigned kind;
} CUpti_Activity;

typedef struct {
  unsigned kind;
  uint16_t unused0;
  uint16_t registersPerThread;
  uint64_t unused1;
  uint64_t start, end, completed;
  uint32_t deviceId, contextId, streamId;
  int32_t gridX, gridY, gridZ;
  int32_t blockX, blockY, blockZ;
  int32_t staticSharedMemory, dynamicSharedMemory;
  uint32_t unused2[2];
  uint32_t correlationId;
  int64_t gridId;
  const char *name;
  uint32_t unused3[8];
  uint64_t graphNodeId;
  uint32_t unused5;
  uint32_t graphId;
  uint64_t unused4[6];
} CUpti_ActivityKernel9;

typedef struct {
  unsigned kind;
  uint8_t copyKind;
  uint64_t bytes, start, end;
  uint32_t deviceId, contextId, streamId, correlationId;
  uint64_t unused0[2];
  uint64_t graphNodeId;
  uint32_t graphId;
  uint64_t unused1[2];
} CUpti_ActivityMemcpy6;

typedef struct {
  unsigned kind;
  uint32_t value;
  uint64_t bytes, start, end;
  uint32_t deviceId, contextId, streamId, correlationId;
  uint64_t unused0[2];
  uint64_t graphNodeId;
  uint32_t graphId;
  uint32_t unused1[3];
} CUpti_ActivityMemset4;

typedef struct {
  unsigned kind;
  uint8_t copyKind;
  uint64_t bytes, start, end;
  uint32_t deviceId, contextId, streamId;
  uint32_t srcDeviceId, srcContextId, dstDeviceId, dstContextId;
  uint32_t correlationId;
  uint64_t unused0[2];
  uint32_t graphId;
  uint32_t unused1[2];
} CUpti_ActivityMemcpyPtoP4;

typedef struct {
  unsigned kind;
  uint32_t correlationId;
  uint64_t start, end;
  uint32_t deviceId, graphId, contextId, streamId;
  uint64_t unused[2];
} CUpti_ActivityGraphTrace2;

typedef struct {
  unsigned kind, memoryOperationType, memoryKind;
  uint32_t correlationId;
  uint64_t address, bytes, timestamp;
  uint64_t unused0;
  uint32_t processId, deviceId, contextId, streamId;
  const char *name;
  uint32_t isAsync;
  uint64_t unused1[6];
} CUpti_ActivityMemory4;

typedef struct {
  unsigned kind, externalKind;
  uint64_t externalId;
  uint32_t correlationId;
} CUpti_ActivityExternalCorrelation;

typedef struct {
  unsigned kind;
  uint32_t cbid;
  uint64_t start, end;
  uint32_t processId, threadId, correlationId, returnValue;
} CUpti_ActivityAPI;

#endif
