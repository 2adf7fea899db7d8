// What NVTX's headers hand to an injected library.
#ifndef FAKE_API_NVTX_H
#define FAKE_API_NVTX_H

#include <stddef.h>
#include <stdint.h>

enum {
  NVTX_ETID_CALLBACKS = 1,
  NVTX_CB_MODULE_CORE = 1,
  NVTX_CB_MODULE_CORE2 = 5,
  NVTX_MESSAGE_TYPE_ASCII = 1,
  NVTX_MESSAGE_TYPE_UNICODE = 2,
  NVTX_MESSAGE_TYPE_REGISTERED = 3,
};

enum {
  NVTX_CBID_CORE_RangePushEx = 8,
  NVTX_CBID_CORE_RangePushA = 9,
  NVTX_CBID_CORE_RangePushW = 10,
  NVTX_CBID_CORE_RangePop = 11,
  NVTX_CBID_CORE_SIZE = 16,
};

enum {
  NVTX_CBID_CORE2_DomainRangePushEx = 4,
  NVTX_CBID_CORE2_DomainRangePop = 5,
  NVTX_CBID_CORE2_DomainRegisterStringA = 10,
  NVTX_CBID_CORE2_DomainRegisterStringW = 11,
  NVTX_CBID_CORE2_DomainCreateA = 12,
  NVTX_CBID_CORE2_DomainCreateW = 13,
  NVTX_CBID_CORE2_SIZE = 16,
};

typedef struct {
  uint16_t version, size;
  uint32_t unused[7];
  int32_t messageType;
  const void *message;
} nvtxEventAttributes_t;

typedef void (*NvtxFunctionPointer)(void);

typedef struct {
  size_t struct_size;
  NvtxFunctionPointer GetModuleFunctionTable;  // see module_table in program/nvtx.c
} NvtxExportTableCallbacks;

#endif
