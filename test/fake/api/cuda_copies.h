// The driver's copies and memsets, and the parameters that CUPTI's callbacks pass for them.
#ifndef FAKE_API_CUDA_COPIES_H
#define FAKE_API_CUDA_COPIES_H

#include "cuda.h"

enum {
  CU_MEMORYTYPE_HOST = 1,
  CU_MEMORYTYPE_DEVICE = 2,
  CU_MEMORYTYPE_ARRAY = 3,
  CU_MEMORYTYPE_UNIFIED = 4,
  CU_POINTER_ATTRIBUTE_CONTEXT = 1,
  CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
  CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
  CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
  CU_AD_FORMAT_UNSIGNED_INT8 = 1,
  CU_AD_FORMAT_FLOAT = 32,
  CU_MEMCPY_SRC_ACCESS_ORDER_STREAM = 1,
};

typedef struct CUarray_st *CUarray;

typedef struct {
  size_t Width, Height, Depth;
  unsigned Format, NumChannels, Flags;
} CUDA_ARRAY3D_DESCRIPTOR;

typedef struct {
  size_t srcXInBytes, srcY;
  unsigned srcMemoryType;
  const void *srcHost;
  CUdeviceptr srcDevice;
  CUarray srcArray;
  size_t srcPitch;
  size_t dstXInBytes, dstY;
  unsigned dstMemoryType;
  void *dstHost;
  CUdeviceptr dstDevice;
  CUarray dstArray;
  size_t dstPitch;
  size_t WidthInBytes, Height;
} CUDA_MEMCPY2D;

typedef struct {
  size_t srcXInBytes, srcY, srcZ, srcLOD;
  unsigned srcMemoryType;
  const void *srcHost;
  CUdeviceptr srcDevice;
  CUarray srcArray;
  void *unused0;
  size_t srcPitch, srcHeight;
  size_t dstXInBytes, dstY, dstZ, dstLOD;
  unsigned dstMemoryType;
  void *dstHost;
  CUdeviceptr dstDevice;
  CUarray dstArray;
  void *unused1;
  size_t dstPitch, dstHeight;
  size_t WidthInBytes, Height, Depth;
} CUDA_MEMCPY3D;

typedef struct {
  unsigned srcAccessOrder;
  CUmemLocation srcLocHint, dstLocHint;
  unsigned flags;
} CUmemcpyAttributes;

typedef struct {
  CUdeviceptr dst;
  CUdeviceptr src;
  size_t ByteCount;
} cuMemcpy_params;

typedef struct {
  CUdeviceptr dstDevice;
  const void *srcHost;
  size_t ByteCount;
} cuMemcpyHtoD_v2_params;

typedef struct {
  void *dstHost;
  CUdeviceptr srcDevice;
  size_t ByteCount;
} cuMemcpyDtoH_v2_params;

typedef struct {
  CUdeviceptr dstDevice;
  CUdeviceptr srcDevice;
  size_t ByteCount;
} cuMemcpyDtoD_v2_params;

typedef struct {
  CUdeviceptr dstDevice;
  unsigned char uc;
  size_t N;
} cuMemsetD8_v2_params;

typedef struct {
  CUdeviceptr dst;
  CUdeviceptr src;
  size_t ByteCount;
  CUstream hStream;
} cuMemcpyAsync_params;

typedef struct {
  CUdeviceptr dstDevice;
  const void *srcHost;
  size_t ByteCount;
  CUstream hStream;
} cuMemcpyHtoDAsync_v2_params;

typedef struct {
  void *dstHost;
  CUdeviceptr srcDevice;
  size_t ByteCount;
  CUstream hStream;
} cuMemcpyDtoHAsync_v2_params;

typedef struct {
  CUdeviceptr dstDevice;
  CUdeviceptr srcDevice;
  size_t ByteCount;
  CUstream hStream;
} cuMemcpyDtoDAsync_v2_params;

typedef struct {
  const CUDA_MEMCPY2D *pCopy;
  CUstream hStream;
} cuMemcpy2DAsync_v2_params;

typedef struct {
  const CUDA_MEMCPY3D *pCopy;
  CUstream hStream;
} cuMemcpy3DAsync_v2_params;

typedef struct {
  CUdeviceptr dstDevice;
  CUcontext dstContext;
  CUdeviceptr srcDevice;
  CUcontext srcContext;
  size_t ByteCount;
  CUstream hStream;
} cuMemcpyPeerAsync_params;

typedef struct {
  CUdeviceptr *dsts;
  CUdeviceptr *srcs;
  size_t *sizes;
  size_t count;
  CUmemcpyAttributes *attrs;
  size_t *attrsIdxs;
  size_t numAttrs;
  CUstream hStream;
} cuMemcpyBatchAsync_v2_params;

typedef struct {
  CUdeviceptr dstDevice;
  unsigned char uc;
  size_t N;
  CUstream hStream;
} cuMemsetD8Async_params;

typedef struct {
  CUdeviceptr dstDevice;
  unsigned ui;
  size_t N;
  CUstream hStream;
} cuMemsetD32Async_params;

typedef struct {
  CUdeviceptr dstDevice;
  size_t dstPitch;
  unsigned char uc;
  size_t Width;
  size_t Height;
  CUstream hStream;
} cuMemsetD2D8Async_params;

#pragma GCC visibility push(default)

CUresult cuPointerGetAttributes(unsigned count, unsigned *attributes, void **values, CUdeviceptr address);
CUresult cuArray3DCreate_v2(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *descriptor);
CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR *descriptor, CUarray array);

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes);
CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes);
CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes);
CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes);
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream);
CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream);
CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream);
CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream);
CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream);
CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D *copy, CUstream stream);
CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes,
                           CUstream stream);
CUresult cuMemcpyBatchAsync_v2(CUdeviceptr *to, CUdeviceptr *from, size_t *bytes, size_t count,
                               CUmemcpyAttributes *attributes, size_t *starts, size_t attribute_count, CUstream stream);

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t bytes);
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream);
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t words, CUstream stream);
CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height,
                           CUstream stream);

#pragma GCC visibility pop

#endif
