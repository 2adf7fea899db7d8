// The ids by which CUPTI's callbacks name the driver's calls, and the parameters that they pass.
#ifndef FAKE_API_CUDA_CALLS_H
#define FAKE_API_CUDA_CALLS_H

#include "cuda.h"

enum {
  CUPTI_DRIVER_TRACE_CBID_cuInit = 1,
  CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion = 2,
  CUPTI_DRIVER_TRACE_CBID_cuDeviceGetCount = 4,
  CUPTI_DRIVER_TRACE_CBID_cuDeviceGetName = 5,
  CUPTI_DRIVER_TRACE_CBID_cuDeviceGetAttribute = 9,
  CUPTI_DRIVER_TRACE_CBID_cuCtxGetDevice = 16,
  CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize = 17,
  CUPTI_DRIVER_TRACE_CBID_cuModuleLoad = 18,
  CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData = 19,
  CUPTI_DRIVER_TRACE_CBID_cuModuleLoadDataEx = 20,
  CUPTI_DRIVER_TRACE_CBID_cuModuleLoadFatBinary = 21,
  CUPTI_DRIVER_TRACE_CBID_cuModuleUnload = 22,
  CUPTI_DRIVER_TRACE_CBID_cuModuleGetFunction = 23,
  CUPTI_DRIVER_TRACE_CBID_cuMemFreeHost = 38,
  CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc = 39,
  CUPTI_DRIVER_TRACE_CBID_cuFuncGetAttribute = 85,
  CUPTI_DRIVER_TRACE_CBID_cuEventCreate = 118,
  CUPTI_DRIVER_TRACE_CBID_cuEventRecord = 119,
  CUPTI_DRIVER_TRACE_CBID_cuEventQuery = 120,
  CUPTI_DRIVER_TRACE_CBID_cuEventSynchronize = 121,
  CUPTI_DRIVER_TRACE_CBID_cuEventElapsedTime = 123,
  CUPTI_DRIVER_TRACE_CBID_cuStreamCreate = 124,
  CUPTI_DRIVER_TRACE_CBID_cuStreamQuery = 125,
  CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize = 126,
  CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async = 216,
  CUPTI_DRIVER_TRACE_CBID_cuMemsetD32Async = 220,
  CUPTI_DRIVER_TRACE_CBID_cuMemsetD2D8Async = 222,
  CUPTI_DRIVER_TRACE_CBID_cuCtxCreate_v2 = 235,
  CUPTI_DRIVER_TRACE_CBID_cuModuleGetGlobal_v2 = 241,
  CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2 = 243,
  CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2 = 245,
  CUPTI_DRIVER_TRACE_CBID_cuMemHostGetDevicePointer_v2 = 247,
  CUPTI_DRIVER_TRACE_CBID_cuMemsetD8_v2 = 249,
  CUPTI_DRIVER_TRACE_CBID_cuArray3DCreate_v2 = 274,
  CUPTI_DRIVER_TRACE_CBID_cuArray3DGetDescriptor_v2 = 275,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2 = 276,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2 = 277,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2 = 278,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2 = 279,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoD_v2 = 280,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoDAsync_v2 = 281,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpy2DAsync_v2 = 289,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpy3DAsync_v2 = 291,
  CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent = 295,
  CUPTI_DRIVER_TRACE_CBID_cuMemHostUnregister = 302,
  CUPTI_DRIVER_TRACE_CBID_cuCtxSetCurrent = 303,
  CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent = 304,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpy = 305,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync = 306,
  CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel = 307,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyPeerAsync = 319,
  CUPTI_DRIVER_TRACE_CBID_cuCtxDestroy_v2 = 322,
  CUPTI_DRIVER_TRACE_CBID_cuCtxPushCurrent_v2 = 323,
  CUPTI_DRIVER_TRACE_CBID_cuCtxPopCurrent_v2 = 324,
  CUPTI_DRIVER_TRACE_CBID_cuEventDestroy_v2 = 325,
  CUPTI_DRIVER_TRACE_CBID_cuStreamDestroy_v2 = 326,
  CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged = 371,
  CUPTI_DRIVER_TRACE_CBID_cuGetErrorName = 373,
  CUPTI_DRIVER_TRACE_CBID_cuMemHostRegister_v2 = 379,
  CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain = 386,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2_ptds = 397,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2_ptds = 398,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoD_v2_ptds = 399,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpy_ptds = 408,
  CUPTI_DRIVER_TRACE_CBID_cuMemsetD8_v2_ptds = 411,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync_ptsz = 418,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2_ptsz = 421,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2_ptsz = 422,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoDAsync_v2_ptsz = 423,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpy2DAsync_v2_ptsz = 424,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpy3DAsync_v2_ptsz = 425,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyPeerAsync_ptsz = 426,
  CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async_ptsz = 428,
  CUPTI_DRIVER_TRACE_CBID_cuMemsetD32Async_ptsz = 430,
  CUPTI_DRIVER_TRACE_CBID_cuMemsetD2D8Async_ptsz = 431,
  CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz = 442,
  CUPTI_DRIVER_TRACE_CBID_cuPointerGetAttributes = 450,
  CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel = 477,
  CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz = 478,
  CUPTI_DRIVER_TRACE_CBID_cuDeviceGetUuid = 482,
  CUPTI_DRIVER_TRACE_CBID_cuStreamGetCtx = 483,
  CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture = 497,
  CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture_ptsz = 498,
  CUPTI_DRIVER_TRACE_CBID_cuStreamIsCapturing = 499,
  CUPTI_DRIVER_TRACE_CBID_cuStreamGetCaptureInfo_v2 = 629,
  CUPTI_DRIVER_TRACE_CBID_cuGraphCreate = 501,
  CUPTI_DRIVER_TRACE_CBID_cuGraphNodeGetType = 509,
  CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch = 514,
  CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz = 515,
  CUPTI_DRIVER_TRACE_CBID_cuGraphExecDestroy = 516,
  CUPTI_DRIVER_TRACE_CBID_cuGraphDestroy = 517,
  CUPTI_DRIVER_TRACE_CBID_cuGraphAddChildGraphNode = 525,
  CUPTI_DRIVER_TRACE_CBID_cuGraphChildGraphNodeGetGraph = 529,
  CUPTI_DRIVER_TRACE_CBID_cuGraphGetNodes = 534,
  CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2 = 539,
  CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2_ptsz = 540,
  CUPTI_DRIVER_TRACE_CBID_cuThreadExchangeStreamCaptureMode = 541,
  CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2 = 545,
  CUPTI_DRIVER_TRACE_CBID_cuMemAddressReserve = 547,
  CUPTI_DRIVER_TRACE_CBID_cuMemCreate = 549,
  CUPTI_DRIVER_TRACE_CBID_cuMemMap = 551,
  CUPTI_DRIVER_TRACE_CBID_cuMemUnmap = 552,
  CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync = 598,
  CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync = 600,
  CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags = 643,
  CUPTI_DRIVER_TRACE_CBID_cuDeviceGetUuid_v2 = 647,
  CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx = 652,
  CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz = 653,
  CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams = 656,
  CUPTI_DRIVER_TRACE_CBID_cuStreamWaitValue32_v2 = 659,
  CUPTI_DRIVER_TRACE_CBID_cuStreamWriteValue32_v2 = 663,
  CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadData = 678,
  CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadFromFile = 679,
  CUPTI_DRIVER_TRACE_CBID_cuLibraryUnload = 680,
  CUPTI_DRIVER_TRACE_CBID_cuLibraryGetKernel = 681,
  CUPTI_DRIVER_TRACE_CBID_cuKernelGetFunction = 683,
  CUPTI_DRIVER_TRACE_CBID_cuLibraryGetGlobal = 684,
  CUPTI_DRIVER_TRACE_CBID_cuGraphKernelNodeGetParams_v2 = 690,
  CUPTI_DRIVER_TRACE_CBID_cuCtxGetId = 695,
  CUPTI_DRIVER_TRACE_CBID_cuGraphExecUpdate_v2 = 696,
  CUPTI_DRIVER_TRACE_CBID_cuFuncGetName = 718,
  CUPTI_DRIVER_TRACE_CBID_cuKernelGetName = 719,
  CUPTI_DRIVER_TRACE_CBID_cuFuncGetParamInfo = 733,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyBatchAsync_v2 = 796,
  CUPTI_DRIVER_TRACE_CBID_cuMemcpyBatchAsync_v2_ptsz = 797,
  CUPTI_DRIVER_TRACE_CBID_cuGraphLaunchWithArguments = 819,
};

typedef struct {
  CUcontext *pctx;
  CUdevice dev;
} cuDevicePrimaryCtxRetain_params;

typedef struct {
  CUcontext *pctx;
  unsigned flags;
  CUdevice dev;
} cuCtxCreate_v2_params;

typedef struct {
  void **pp;
  size_t bytesize;
  unsigned Flags;
} cuMemHostAlloc_params;

typedef struct {
  void *p;
  size_t bytesize;
  unsigned Flags;
} cuMemHostRegister_v2_params;

typedef struct {
  CUmemGenericAllocationHandle *handle;
  size_t size;
  const CUmemAllocationProp *prop;
  unsigned long long flags;
} cuMemCreate_params;

typedef struct {
  CUdeviceptr ptr;
  size_t size;
  size_t offset;
  CUmemGenericAllocationHandle handle;
  unsigned long long flags;
} cuMemMap_params;

typedef struct {
  CUdeviceptr ptr;
  size_t size;
} cuMemUnmap_params;

typedef struct {
  CUmodule *module;
  const char *fname;
} cuModuleLoad_params;

typedef struct {
  CUmodule *module;
  const void *image;
} cuModuleLoadData_params;

typedef struct {
  CUmodule *module;
  const void *image;
  unsigned numOptions;
  unsigned *options;
  void **optionValues;
} cuModuleLoadDataEx_params;

typedef struct {
  CUmodule *module;
  const void *fatCubin;
} cuModuleLoadFatBinary_params;

typedef struct {
  CUlibrary *library;
  const void *code;
  unsigned *jitOptions;
  void **jitOptionsValues;
  unsigned numJitOptions;
  unsigned *libraryOptions;
  void **libraryOptionValues;
  unsigned numLibraryOptions;
} cuLibraryLoadData_params;

typedef struct {
  CUlibrary *library;
  const char *fileName;
  unsigned *jitOptions;
  void **jitOptionsValues;
  unsigned numJitOptions;
  unsigned *libraryOptions;
  void **libraryOptionValues;
  unsigned numLibraryOptions;
} cuLibraryLoadFromFile_params;

typedef struct {
  CUfunction f;
  unsigned gridDimX, gridDimY, gridDimZ;
  unsigned blockDimX, blockDimY, blockDimZ;
  unsigned sharedMemBytes;
  CUstream hStream;
  void **kernelParams;
  void **extra;
} cuLaunchKernel_params;

typedef struct {
  const CUlaunchConfig *config;
  CUfunction f;
  void **kernelParams;
  void **extra;
} cuLaunchKernelEx_params;

typedef struct {
  CUfunction f;
  unsigned gridDimX;
  unsigned gridDimY;
  unsigned gridDimZ;
  unsigned blockDimX;
  unsigned blockDimY;
  unsigned blockDimZ;
  unsigned sharedMemBytes;
  CUstream hStream;
  void **kernelParams;
} cuLaunchCooperativeKernel_params;

typedef struct {
  CUmodule hmod;
} cuModuleUnload_params;

typedef struct {
  CUlibrary library;
} cuLibraryUnload_params;

typedef struct {
  CUstream hStream;
} cuStreamDestroy_v2_params;

typedef struct {
  CUstream hStream;
} cuStreamSynchronize_params;

typedef struct {
  CUstream hStream;
  unsigned mode;
} cuStreamBeginCapture_v2_params;

typedef struct {
  CUstream hStream;
  CUgraph *phGraph;
} cuStreamEndCapture_params;

typedef struct {
  CUgraphExec hGraphExec;
} cuGraphExecDestroy_params;

typedef struct {
  CUgraphExec hGraphExec;
  CUgraph hGraph;
  CUgraphExecUpdateResultInfo *resultInfo;
} cuGraphExecUpdate_v2_params;

typedef struct {
  CUgraphExec *phGraphExec;
  CUgraph hGraph;
  unsigned long long flags;
} cuGraphInstantiateWithFlags_params;

typedef struct {
  CUgraphExec *phGraphExec;
  CUgraph hGraph;
  CUDA_GRAPH_INSTANTIATE_PARAMS *instantiateParams;
} cuGraphInstantiateWithParams_params;

typedef struct {
  CUgraphExec hGraph;
  CUstream hStream;
} cuGraphLaunch_params;

#endif
