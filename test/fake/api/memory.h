// The part of the driver's interface that concerns pools, physical memory and core dumps.
#ifndef FAKE_API_MEMORY_H
#define FAKE_API_MEMORY_H

#include "cuda_copies.h"
#include "cupti.h"

enum {
  CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2 = 244,
  CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2 = 294,
  CUPTI_DRIVER_TRACE_CBID_cuMipmappedArrayCreate = 347,
  CUPTI_DRIVER_TRACE_CBID_cuMipmappedArrayDestroy = 349,
  CUPTI_DRIVER_TRACE_CBID_cuMemRelease = 550,
  CUPTI_DRIVER_TRACE_CBID_cuMemSetAccess = 553,
  CUPTI_DRIVER_TRACE_CBID_cuMemExportToShareableHandle = 554,
  CUPTI_DRIVER_TRACE_CBID_cuMemImportFromShareableHandle = 555,
  CUPTI_DRIVER_TRACE_CBID_cuMemRetainAllocationHandle = 565,
  CUPTI_DRIVER_TRACE_CBID_cuMemPoolTrimTo = 602,
  CUPTI_DRIVER_TRACE_CBID_cuMemPoolSetAttribute = 603,
  CUPTI_DRIVER_TRACE_CBID_cuMemPoolGetAttribute = 604,
  CUPTI_DRIVER_TRACE_CBID_cuDeviceGetDefaultMemPool = 606,
  CUPTI_DRIVER_TRACE_CBID_cuMemPoolCreate = 607,
  CUPTI_DRIVER_TRACE_CBID_cuMemPoolDestroy = 608,
  CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync = 611,
  CUPTI_DRIVER_TRACE_CBID_cuDeviceGraphMemTrim = 640,
  CUPTI_DRIVER_TRACE_CBID_cuDeviceGetGraphMemAttribute = 641,
  CUPTI_DRIVER_TRACE_CBID_cuCoredumpSetAttributeGlobal = 704,
};

enum {
  CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR = 1,
  CU_MEM_ACCESS_FLAGS_PROT_READWRITE = 3,
  CU_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4,
  CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT = 5,
  CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH = 6,
  CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT = 2,
  CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH = 3,
  CU_COREDUMP_ENABLE_ON_EXCEPTION = 1,
  CUPTI_ACTIVITY_MEMORY_KIND_ARRAY = 4,
};

typedef struct CUmemPoolHandle_st *CUmemoryPool;
typedef struct CUmipmappedArray_st *CUmipmappedArray;

typedef struct {
  CUmemLocation location;
  unsigned flags;
} CUmemAccessDesc;

typedef struct {
  unsigned allocType;
  unsigned handleTypes;
  CUmemLocation location;
  uint64_t unused[9];
} CUmemPoolProps;

typedef struct {
  CUdeviceptr *dptr;
  size_t bytesize;
} cuMemAlloc_v2_params;

typedef struct {
  CUdeviceptr *dptr;
  size_t *pPitch;
  size_t WidthInBytes;
  size_t Height;
  unsigned ElementSizeBytes;
} cuMemAllocPitch_v2_params;

typedef struct {
  CUdeviceptr *dptr;
  size_t bytesize;
  unsigned flags;
} cuMemAllocManaged_params;

typedef struct {
  void **pp;
  size_t bytesize;
} cuMemAllocHost_v2_params;

typedef struct {
  CUdeviceptr dptr;
} cuMemFree_v2_params;

typedef struct {
  CUdeviceptr dptr;
  CUstream hStream;
} cuMemFreeAsync_params;

typedef struct {
  void *p;
} cuMemFreeHost_params;

typedef struct {
  void *p;
} cuMemHostUnregister_params;

typedef struct {
  CUmemGenericAllocationHandle handle;
} cuMemRelease_params;

typedef struct {
  CUmemGenericAllocationHandle *handle;
  void *addr;
} cuMemRetainAllocationHandle_params;

typedef struct {
  CUmemoryPool *pool;
  const CUmemPoolProps *poolProps;
} cuMemPoolCreate_params;

typedef struct {
  CUmemoryPool pool;
} cuMemPoolDestroy_params;

typedef struct {
  unsigned attrib;
  void *value;
  size_t *size;
} cuCoredumpSetAttributeGlobal_params;

#pragma GCC visibility push(default)

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t rows, unsigned element_bytes);
CUresult cuMemAllocHost_v2(void **memory, size_t bytes);
CUresult cuMipmappedArrayCreate(CUmipmappedArray *array, const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels);
CUresult cuMipmappedArrayDestroy(CUmipmappedArray array);

CUresult cuMemRelease(CUmemGenericAllocationHandle handle);
CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address);
CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *accesses, size_t count);
CUresult cuMemExportToShareableHandle(void *shared, CUmemGenericAllocationHandle handle, unsigned type,
                                      unsigned long long flags);
CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *shared, unsigned type);

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device);
CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties);
CUresult cuMemPoolDestroy(CUmemoryPool pool);
CUresult cuMemPoolSetAttribute(CUmemoryPool pool, unsigned attribute, void *value);
CUresult cuMemPoolGetAttribute(CUmemoryPool pool, unsigned attribute, void *value);
CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t kept);
CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream stream);
CUresult cuDeviceGetGraphMemAttribute(CUdevice device, unsigned attribute, void *value);
CUresult cuDeviceGraphMemTrim(CUdevice device);

CUresult cuCoredumpSetAttributeGlobal(unsigned attribute, void *value, size_t *size);

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *device);

#pragma GCC visibility pop

#endif
