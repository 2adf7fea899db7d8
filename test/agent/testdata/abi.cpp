// It compiles only if the library's own declarations agree with the real headers of CUDA, CUPTI, NVTX,
// NVML and OpenCL: numbers, offsets, sizes and signatures.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <cupti.h>
#include <nvml.h>
#include <nvtx3/nvToolsExt.h>

#include <type_traits>

#include "cuda/api.h"
#include "cupti/api.h"
#include "cupti/launch_api.h"
#include "gpulog/host.h"
#include "meter/api.h"
#include "nvtx/api.h"
#include "opencl/api.h"

#define SAME(ours, theirs) static_assert((long)(ours) == (long)(theirs), #ours)
#define AT(ours, field, theirs, name) SAME(offsetof(ours, field), offsetof(theirs, name))
#define FIELD(ours, field, theirs, name) \
  AT(ours, field, theirs, name);         \
  SAME(sizeof(ours::field), sizeof(((theirs *)0)->name))

// ---- Signatures. We spell handles and device addresses as void *, and enums as integers.

template <class Ours, class Theirs>
constexpr bool passed_alike();

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
constexpr bool called_alike(OurResult (*)(Ours...), TheirResult (*)(Theirs...)) {
  if constexpr (sizeof...(Ours) != sizeof...(Theirs)) {
    return false;
  } else {
    return passed_alike<OurResult, TheirResult>() && (passed_alike<Ours, Theirs>() && ...);
  }
}

template <class Ours, class Theirs>
constexpr bool passed_alike() {
  using Target = std::remove_cv_t<std::remove_pointer_t<Ours>>;
  if constexpr (std::is_void_v<Ours> || std::is_void_v<Theirs>) {
    return std::is_same_v<Ours, Theirs>;
  } else if constexpr (std::is_function_v<Target>) {
    return called_alike(Ours{}, Theirs{});
  } else if constexpr (std::is_same_v<Target, subscriber_options>) {
    return std::is_pointer_v<Theirs>;  // it has a size field, and its offsets are checked below
  } else if constexpr (std::is_pointer_v<Ours> && !std::is_void_v<Target>) {
    return std::is_pointer_v<Theirs> && passed_alike<Target, std::remove_pointer_t<Theirs>>();
  } else {
    return sizeof(Ours) == sizeof(Theirs) && std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

#define SIGNATURE(function, parameters) \
  static_assert(called_alike((int(*) parameters) nullptr, (decltype(&function))nullptr), #function);
#define CUDA_SIGNATURE(name, parameters) SIGNATURE(cu##name, parameters)
#define CUPTI_SIGNATURE(name, parameters) SIGNATURE(cupti##name, parameters)
#define NVML_SIGNATURE(name, parameters) SIGNATURE(nvml##name, parameters)

GL_CUDA_FUNCTIONS(CUDA_SIGNATURE)
#if CUDA_VERSION >= 13000  // its drivers still have this version, which its header keeps to itself
extern "C" CUresult cuStreamGetCaptureInfo_v2(CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *,
                                              const CUgraphNode **, size_t *);
#endif
#if CUDA_VERSION >= 12040
GL_CUDA_LATER_FUNCTIONS(CUDA_SIGNATURE)
#endif
GL_CUPTI_FUNCTIONS(CUPTI_SIGNATURE)
GL_NVML_FUNCTIONS(NVML_SIGNATURE)

// The check itself must be able to fail.
static_assert(!called_alike((int (*)(int *)) nullptr, &cuCtxGetCurrent));
static_assert(!called_alike((int (*)(void *, int)) nullptr, &cuEventQuery));

// ---- The driver

SAME(CUDA_NOT_READY, CUDA_ERROR_NOT_READY);
SAME(CUDA_IMPLICIT_CAPTURE, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
SAME(CUDA_RELAXED_CAPTURE, CU_STREAM_CAPTURE_MODE_RELAXED);
SAME(CUDA_CAPTURE_ACTIVE, CU_STREAM_CAPTURE_STATUS_ACTIVE);
SAME(CUDA_NON_BLOCKING_STREAM, CU_STREAM_NON_BLOCKING);
SAME(CUDA_PORTABLE_MEMORY, CU_MEMHOSTREGISTER_PORTABLE);
SAME(CUDA_MAPPED_MEMORY, CU_MEMHOSTREGISTER_DEVICEMAP);
SAME(CUDA_MAPPED_MEMORY, CU_MEMHOSTALLOC_DEVICEMAP);
SAME(CUDA_NOT_SUPPORTED, CUDA_ERROR_NOT_SUPPORTED);
SAME(CUDA_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY);
SAME(CUDA_WAIT_UNTIL_REACHED, CU_STREAM_WAIT_VALUE_GEQ);
SAME(CUDA_POINTER_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
SAME(CUDA_POINTER_DEVICE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
SAME(CUDA_FUNCTION_STATIC_SHARED, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
SAME(CUDA_FUNCTION_REGISTERS, CU_FUNC_ATTRIBUTE_NUM_REGS);
SAME(CUDA_KERNEL_NODE, CU_GRAPH_NODE_TYPE_KERNEL);
SAME(CUDA_CHILD_NODE, CU_GRAPH_NODE_TYPE_GRAPH);
SAME(sizeof(cuda_kernel_node), sizeof(CUDA_KERNEL_NODE_PARAMS_v2));
FIELD(cuda_kernel_node, function, CUDA_KERNEL_NODE_PARAMS_v2, func);
FIELD(cuda_kernel_node, kernel, CUDA_KERNEL_NODE_PARAMS_v2, kern);
#define ATTRIBUTE(key, name, number) SAME(number, CU_DEVICE_ATTRIBUTE_##name);
GL_CUDA_ATTRIBUTES(ATTRIBUTE)

// ---- CUPTI's numbers

#if CUDA_VERSION >= 13000
static_assert(CUPTI_API_VERSION >= FIRST_VERIFIED_CUDA_13 && CUPTI_API_VERSION <= LAST_VERIFIED_CUDA_13);
#else
static_assert(CUPTI_API_VERSION >= FIRST_VERIFIED_CUDA_12 && CUPTI_API_VERSION <= LAST_VERIFIED_CUDA_12);
#endif

SAME(RESULT_INVALID_PARAMETER, CUPTI_ERROR_INVALID_PARAMETER);
SAME(RESULT_NOT_SUPPORTED, CUPTI_ERROR_NOT_SUPPORTED);
SAME(RESULT_MULTIPLE_SUBSCRIBERS, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);

SAME(ACTIVITY_COPY, CUPTI_ACTIVITY_KIND_MEMCPY);
SAME(ACTIVITY_MEMSET, CUPTI_ACTIVITY_KIND_MEMSET);
SAME(ACTIVITY_SERIAL_KERNEL, CUPTI_ACTIVITY_KIND_KERNEL);
SAME(ACTIVITY_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME(ACTIVITY_PEER_COPY, CUPTI_ACTIVITY_KIND_MEMCPY2);
SAME(ACTIVITY_MEMORY, CUPTI_ACTIVITY_KIND_MEMORY2);
SAME(ACTIVITY_WHOLE_GRAPH, CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
SAME(FLUSH_FORCED, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);

SAME(COPY_HOST_TO_DEVICE, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
SAME(COPY_DEVICE_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH);
SAME(COPY_HOST_TO_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA);
SAME(COPY_ARRAY_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH);
SAME(COPY_ARRAY_TO_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_ATOA);
SAME(COPY_ARRAY_TO_DEVICE, CUPTI_ACTIVITY_MEMCPY_KIND_ATOD);
SAME(COPY_DEVICE_TO_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_DTOA);
SAME(COPY_DEVICE_TO_DEVICE, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD);
SAME(COPY_HOST_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_HTOH);
SAME(COPY_PEER_TO_PEER, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP);

SAME(MEMORY_RELEASED, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE);
SAME(MEMORY_ARRAY, CUPTI_ACTIVITY_MEMORY_KIND_ARRAY);
SAME(MEMORY_DEVICE_STATIC, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC);
SAME(MEMORY_MANAGED_STATIC, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC);

SAME(DOMAIN_DRIVER, CUPTI_CB_DOMAIN_DRIVER_API);
SAME(DOMAIN_RESOURCE, CUPTI_CB_DOMAIN_RESOURCE);
SAME(RESOURCE_GRAPH_INSTANTIATED, CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED);
SAME(RESOURCE_CONTEXT_ENDING, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
SAME(CALL_ENTERING, CUPTI_API_ENTER);
SAME(CALL_RETURNING, CUPTI_API_EXIT);

#define CALL(ours, theirs) SAME(CALL_##ours, CUPTI_DRIVER_TRACE_CBID_cu##theirs)
CALL(MODULE_LOAD, ModuleLoad);
CALL(MODULE_LOAD_DATA, ModuleLoadData);
CALL(MODULE_LOAD_DATA_EX, ModuleLoadDataEx);
CALL(MODULE_LOAD_FAT_BINARY, ModuleLoadFatBinary);
CALL(MODULE_UNLOAD, ModuleUnload);
CALL(LIBRARY_UNLOAD, LibraryUnload);
CALL(BEGIN_CAPTURE, StreamBeginCapture);
CALL(BEGIN_CAPTURE_PTSZ, StreamBeginCapture_ptsz);
CALL(BEGIN_CAPTURE_V2, StreamBeginCapture_v2);
CALL(BEGIN_CAPTURE_V2_PTSZ, StreamBeginCapture_v2_ptsz);
CALL(END_CAPTURE, StreamEndCapture);
CALL(END_CAPTURE_PTSZ, StreamEndCapture_ptsz);
CALL(GRAPH_UPDATE, GraphExecUpdate);
CALL(GRAPH_UPDATE_V2, GraphExecUpdate_v2);
CALL(RETAIN_CONTEXT, DevicePrimaryCtxRetain);
CALL(CREATE_CONTEXT_V2, CtxCreate_v2);
CALL(CREATE_CONTEXT_V3, CtxCreate_v3);
CALL(KERNEL, LaunchKernel);
CALL(KERNEL_PTSZ, LaunchKernel_ptsz);
CALL(CONFIGURED_KERNEL, LaunchKernelEx);
CALL(CONFIGURED_KERNEL_PTSZ, LaunchKernelEx_ptsz);
CALL(GRAPH_DESTROY, GraphExecDestroy);
CALL(INSTANTIATE, GraphInstantiate);
CALL(INSTANTIATE_V2, GraphInstantiate_v2);
CALL(INSTANTIATE_WITH_FLAGS, GraphInstantiateWithFlags);
CALL(INSTANTIATE_WITH_PARAMS, GraphInstantiateWithParams);
CALL(INSTANTIATE_WITH_PARAMS_PTSZ, GraphInstantiateWithParams_ptsz);
CALL(GRAPH_LAUNCH, GraphLaunch);
CALL(GRAPH_LAUNCH_PTSZ, GraphLaunch_ptsz);
CALL(LIBRARY_LOAD_DATA, LibraryLoadData);
CALL(LIBRARY_LOAD_FILE, LibraryLoadFromFile);

#if CUPTI_API_VERSION >= 21
SAME(ATTRIBUTE_PER_THREAD_BUFFERS, CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER);
#endif
#if CUPTI_API_VERSION >= 130200
GL_CUPTI_LATER_FUNCTIONS(CUPTI_SIGNATURE)
CALL(CREATE_CONTEXT_V4, CtxCreate_v4);
CALL(BEGIN_CAPTURE_TO_GRAPH, StreamBeginCaptureToGraph);
CALL(BEGIN_CAPTURE_TO_GRAPH_PTSZ, StreamBeginCaptureToGraph_ptsz);
CALL(GRAPH_LAUNCH_WITH_ARGUMENTS, GraphLaunchWithArguments);
FIELD(subscriber_options, size, CUpti_SubscriberParams, structSize);
FIELD(subscriber_options, allow_multiple, CUpti_SubscriberParams, allowMultipleSubscribers);
#endif

// ---- CUPTI's records. Each version makes the newest revision that its header has.

#if CUPTI_API_VERSION >= 130100
using Kernel = CUpti_ActivityKernel11;
#elif CUPTI_API_VERSION >= 130000
using Kernel = CUpti_ActivityKernel10;
#else
using Kernel = CUpti_ActivityKernel9;
#endif
#if CUPTI_API_VERSION >= 26
using Copy = CUpti_ActivityMemcpy6;
#else
using Copy = CUpti_ActivityMemcpy5;
#endif
#if CUPTI_API_VERSION >= 24
using Memory = CUpti_ActivityMemory4;
#else
using Memory = CUpti_ActivityMemory3;
#endif
#if CUPTI_API_VERSION >= 21
using Graph = CUpti_ActivityGraphTrace2;
#else
using Graph = CUpti_ActivityGraphTrace;
#endif

#define WORK(ours, theirs, prefix)                         \
  FIELD(ours, start, theirs, start);                       \
  FIELD(ours, end, theirs, end);                           \
  FIELD(ours, device, theirs, deviceId);                   \
  FIELD(ours, context, theirs, contextId);                 \
  FIELD(ours, stream, theirs, streamId);                   \
  FIELD(ours, prefix##correlation, theirs, correlationId); \
  FIELD(ours, prefix##graph, theirs, graphId)

WORK(kernel_activity, Kernel, );
FIELD(kernel_activity, registers, Kernel, registersPerThread);
AT(kernel_activity, grid, Kernel, gridX);
AT(kernel_activity, block, Kernel, blockX);
FIELD(kernel_activity, static_shared, Kernel, staticSharedMemory);
FIELD(kernel_activity, dynamic_shared, Kernel, dynamicSharedMemory);
FIELD(kernel_activity, grid_id, Kernel, gridId);
FIELD(kernel_activity, name, Kernel, name);
FIELD(kernel_activity, node, Kernel, graphNodeId);
FIELD(copy_activity, node, Copy, graphNodeId);
FIELD(copy_activity, node, CUpti_ActivityMemset4, graphNodeId);
WORK(copy_activity, Copy, );
WORK(copy_activity, CUpti_ActivityMemset4, );
WORK(copy_activity, CUpti_ActivityMemcpyPtoP4, peer_);
FIELD(copy_activity, copy_kind, Copy, copyKind);
FIELD(copy_activity, bytes, Copy, bytes);
FIELD(copy_activity, bytes, CUpti_ActivityMemset4, bytes);
FIELD(copy_activity, copy_kind, CUpti_ActivityMemcpyPtoP4, copyKind);
FIELD(copy_activity, bytes, CUpti_ActivityMemcpyPtoP4, bytes);
WORK(graph_activity, Graph, );
FIELD(memory_activity, operation, Memory, memoryOperationType);
FIELD(memory_activity, memory_kind, Memory, memoryKind);
FIELD(memory_activity, address, Memory, address);
FIELD(memory_activity, bytes, Memory, bytes);
FIELD(memory_activity, time, Memory, timestamp);
FIELD(memory_activity, device, Memory, deviceId);
FIELD(memory_activity, context, Memory, contextId);

// ---- CUPTI's callbacks

FIELD(resource_info, context, CUpti_ResourceData, context);
FIELD(driver_call, site, CUpti_CallbackData, callbackSite);
FIELD(driver_call, parameters, CUpti_CallbackData, functionParams);
FIELD(driver_call, result, CUpti_CallbackData, functionReturnValue);
FIELD(driver_call, kernel_name, CUpti_CallbackData, symbolName);
FIELD(driver_call, context, CUpti_CallbackData, context);
FIELD(driver_call, context_id, CUpti_CallbackData, contextUid);
FIELD(driver_call, kept, CUpti_CallbackData, correlationData);
FIELD(driver_call, correlation, CUpti_CallbackData, correlationId);

FIELD(graph_launch_parameters, graph, cuGraphLaunch_params, hGraph);
FIELD(graph_launch_parameters, graph, cuGraphLaunch_ptsz_params, hGraphExec);
FIELD(load_parameters, loaded, cuModuleLoad_params, module);
FIELD(load_parameters, loaded, cuModuleLoadData_params, module);
FIELD(load_parameters, loaded, cuModuleLoadDataEx_params, module);
FIELD(load_parameters, loaded, cuModuleLoadFatBinary_params, module);
FIELD(load_parameters, loaded, cuLibraryLoadFromFile_params, library);
FIELD(load_parameters, loaded, cuLibraryLoadData_params, library);
FIELD(load_parameters, image, cuLibraryLoadData_params, code);

FIELD(context_parameters, context, cuDevicePrimaryCtxRetain_params, pctx);
FIELD(update_parameters, executable, cuGraphExecUpdate_v2_params, hGraphExec);
FIELD(update_parameters, graph, cuGraphExecUpdate_v2_params, hGraph);
FIELD(instantiate_parameters, executable, cuGraphInstantiateWithFlags_params, phGraphExec);
FIELD(instantiate_parameters, graph, cuGraphInstantiateWithFlags_params, hGraph);
FIELD(instantiate_parameters, graph, cuGraphInstantiateWithParams_params, hGraph);
FIELD(graph_launch_parameters, graph, cuGraphExecDestroy_params, hGraphExec);

// ---- Calls that launch

static_assert((int)CUPTI_CB_DOMAIN_SIZE <= (int)DOMAINS);
static_assert((int)CUPTI_DRIVER_TRACE_CBID_SIZE <= (int)DRIVER_CALLS);
static_assert((int)CUPTI_CBID_RESOURCE_SIZE <= (int)RESOURCE_EVENTS);

// Which word of a call's parameters is its stream, or 0 if none is.
template <class Parameters, class = void>
constexpr size_t stream_word = 0;
template <class Parameters>
constexpr size_t stream_word<Parameters, std::void_t<decltype(Parameters::hStream)>> = offsetof(Parameters, hStream) /
                                                                                       8;

#define LAUNCH_CALL(name, id, suffix, twin_id, reader, stream) \
  SAME(id, CUPTI_DRIVER_TRACE_CBID_cu##name);                  \
  SAME(twin_id, CUPTI_DRIVER_TRACE_CBID_cu##name##suffix);     \
  SAME(stream, stream_word<cu##name##suffix##_params>);
#define RARE_LAUNCH_CALL(name, id) SAME(id, CUPTI_DRIVER_TRACE_CBID_cu##name);
GL_LAUNCH_CALLS(LAUNCH_CALL)
GL_RARE_LAUNCH_CALLS(RARE_LAUNCH_CALL)
#if CUPTI_API_VERSION >= 130200
GL_LATER_LAUNCH_CALLS(LAUNCH_CALL)
GL_LATER_RARE_LAUNCH_CALLS(RARE_LAUNCH_CALL)
FIELD(batch_parameters, to, cuMemcpyBatchAsync_v2_params, dsts);
FIELD(batch_parameters, from, cuMemcpyBatchAsync_v2_params, srcs);
FIELD(batch_parameters, bytes, cuMemcpyBatchAsync_v2_params, sizes);
FIELD(batch_parameters, count, cuMemcpyBatchAsync_v2_params, count);
FIELD(linear_parameters, bytes, cuMemcpyWithAttributesAsync_params, size);
#endif

#define SHAPE(ours, theirs)                 \
  AT(ours, shape.grid, theirs, gridDimX);   \
  AT(ours, shape.block, theirs, blockDimX); \
  AT(ours, shape.shared, theirs, sharedMemBytes)
SHAPE(kernel_parameters, cuLaunchKernel_params);
FIELD(kernel_parameters, stream, cuLaunchKernel_params, hStream);
SHAPE(kernel_parameters, cuLaunchCooperativeKernel_params);
SHAPE(launch_configuration, CUlaunchConfig);
FIELD(kernel_parameters, function, cuLaunchKernel_params, f);
FIELD(launch_configuration, stream, CUlaunchConfig, hStream);
FIELD(configured_parameters, configuration, cuLaunchKernelEx_params, config);
FIELD(configured_parameters, function, cuLaunchKernelEx_params, f);

FIELD(linear_parameters, to, cuMemcpy_params, dst);
FIELD(linear_parameters, from, cuMemcpy_params, src);
FIELD(linear_parameters, bytes, cuMemcpy_params, ByteCount);
FIELD(peer_parameters, to, cuMemcpyPeer_params, dstDevice);
FIELD(peer_parameters, from, cuMemcpyPeer_params, srcDevice);
FIELD(peer_parameters, bytes, cuMemcpyPeer_params, ByteCount);
FIELD(to_array_parameters, from, cuMemcpyHtoA_v2_params, srcHost);
FIELD(to_array_parameters, bytes, cuMemcpyHtoA_v2_params, ByteCount);
FIELD(from_array_parameters, to, cuMemcpyAtoH_v2_params, dstHost);
FIELD(from_array_parameters, bytes, cuMemcpyAtoH_v2_params, ByteCount);
FIELD(between_arrays_parameters, bytes, cuMemcpyAtoA_v2_params, ByteCount);
FIELD(set_parameters, elements, cuMemsetD16_v2_params, N);
FIELD(set_rectangle_parameters, columns, cuMemsetD2D16_v2_params, Width);
FIELD(set_rectangle_parameters, rows, cuMemsetD2D16_v2_params, Height);

SAME(SIDE_ON_HOST, CU_MEMORYTYPE_HOST);
SAME(SIDE_ON_DEVICE, CU_MEMORYTYPE_DEVICE);
SAME(SIDE_IN_ARRAY, CU_MEMORYTYPE_ARRAY);
SAME(SIDE_ANYWHERE, CU_MEMORYTYPE_UNIFIED);
#define SIDES(ours, theirs)                     \
  AT(ours, from.type, theirs, srcMemoryType);   \
  AT(ours, from.on_host, theirs, srcHost);      \
  AT(ours, from.elsewhere, theirs, srcDevice);  \
  AT(ours, to.type, theirs, dstMemoryType);     \
  FIELD(ours, row_bytes, theirs, WidthInBytes); \
  FIELD(ours, rows, theirs, Height)
SIDES(rectangle_copy, CUDA_MEMCPY2D);
SIDES(box_copy, CUDA_MEMCPY3D);
SIDES(box_copy, CUDA_MEMCPY3D_PEER);
FIELD(box_copy, layers, CUDA_MEMCPY3D, Depth);

// ---- The calls that concern waits, memory and core dumps

CALL(CONTEXT_WAIT, CtxSynchronize);
CALL(EVENT_WAIT, EventSynchronize);
CALL(STREAM_WAIT, StreamSynchronize);
CALL(STREAM_WAIT_PTSZ, StreamSynchronize_ptsz);
CALL(STREAM_DESTROY_V2, StreamDestroy_v2);
FIELD(stream_parameters, stream, cuStreamSynchronize_params, hStream);
FIELD(stream_parameters, stream, cuStreamDestroy_v2_params, hStream);
SAME(CUDA_WRITE_AFTER_BARRIER, CU_STREAM_WRITE_VALUE_DEFAULT);
#if CUDA_VERSION >= 13000
CALL(CONTEXT_WAIT_V2, CtxSynchronize_v2);
FIELD(context_wait_parameters, context, cuCtxSynchronize_v2_params, ctx);
#define FAULT(name, number) SAME(number, CUDA_ERROR_##name);
GL_CUDA_FAULTS(FAULT)
#endif

CALL(MEM_FREE_HOST, MemFreeHost);
CALL(HOST_ALLOC, MemHostAlloc);
CALL(MEM_ALLOC, MemAlloc_v2);
CALL(MEM_ALLOC_PITCH, MemAllocPitch_v2);
CALL(MEM_FREE, MemFree_v2);
CALL(MEM_ALLOC_HOST, MemAllocHost_v2);
CALL(HOST_UNREGISTER, MemHostUnregister);
CALL(MEM_ALLOC_MANAGED, MemAllocManaged);
CALL(HOST_REGISTER, MemHostRegister_v2);
CALL(ARRAY_CREATE, ArrayCreate_v2);
CALL(ARRAY_CREATE_3D, Array3DCreate_v2);
CALL(MIPMAP_CREATE, MipmappedArrayCreate);
CALL(MEM_CREATE, MemCreate);
CALL(MEM_RELEASE, MemRelease);
CALL(MEM_MAP, MemMap);
CALL(MEM_UNMAP, MemUnmap);
CALL(MEM_RETAIN, MemRetainAllocationHandle);
CALL(MEM_ALLOC_ASYNC, MemAllocAsync);
CALL(MEM_ALLOC_ASYNC_PTSZ, MemAllocAsync_ptsz);
CALL(MEM_FREE_ASYNC, MemFreeAsync);
CALL(MEM_FREE_ASYNC_PTSZ, MemFreeAsync_ptsz);
CALL(POOL_CREATE, MemPoolCreate);
CALL(POOL_DESTROY, MemPoolDestroy);
CALL(POOL_ALLOC, MemAllocFromPoolAsync);
CALL(POOL_ALLOC_PTSZ, MemAllocFromPoolAsync_ptsz);
CALL(ADD_ALLOC_NODE, GraphAddMemAllocNode);

SAME(DOMAIN_NVTX, CUPTI_CB_DOMAIN_NVTX);
SAME(RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
SAME(LOCATION_DEVICE, CU_MEM_LOCATION_TYPE_DEVICE);
SAME(POOL_RESERVED, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
SAME(POOL_MOST_RESERVED, CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH);
SAME(GRAPHS_RESERVED, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT);
SAME(GRAPHS_MOST_RESERVED, CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH);

FIELD(memory_location, type, CUmemLocation, type);
FIELD(memory_location, device, CUmemLocation, id);
FIELD(allocation_properties, type, CUmemAllocationProp, type);
FIELD(allocation_properties, location, CUmemAllocationProp, location);
FIELD(allocation_properties, type, CUmemPoolProps, allocType);
FIELD(allocation_properties, location, CUmemPoolProps, location);
FIELD(alloc_parameters, address, cuMemAlloc_v2_params, dptr);
FIELD(alloc_parameters, bytes, cuMemAlloc_v2_params, bytesize);
FIELD(alloc_parameters, address, cuMemAllocManaged_params, dptr);
FIELD(alloc_parameters, bytes, cuMemAllocManaged_params, bytesize);
FIELD(alloc_parameters, address, cuMemAllocHost_v2_params, pp);
FIELD(alloc_parameters, bytes, cuMemAllocHost_v2_params, bytesize);
FIELD(alloc_parameters, address, cuMemHostAlloc_params, pp);
FIELD(alloc_parameters, bytes, cuMemHostAlloc_params, bytesize);
FIELD(alloc_parameters, flags, cuMemHostAlloc_params, Flags);
FIELD(alloc_pitch_parameters, address, cuMemAllocPitch_v2_params, dptr);
FIELD(alloc_pitch_parameters, pitch, cuMemAllocPitch_v2_params, pPitch);
FIELD(alloc_pitch_parameters, width, cuMemAllocPitch_v2_params, WidthInBytes);
FIELD(alloc_parameters, bytes, cuMemAllocAsync_params, bytesize);
FIELD(alloc_parameters, bytes, cuMemAllocFromPoolAsync_params, bytesize);
FIELD(alloc_parameters, bytes, cuMemCreate_params, size);
FIELD(alloc_pitch_parameters, rows, cuMemAllocPitch_v2_params, Height);
FIELD(host_register_parameters, address, cuMemHostRegister_v2_params, p);
FIELD(host_register_parameters, bytes, cuMemHostRegister_v2_params, bytesize);
FIELD(host_register_parameters, flags, cuMemHostRegister_v2_params, Flags);
FIELD(free_parameters, freed, cuMemFree_v2_params, dptr);
FIELD(free_parameters, freed, cuMemFreeAsync_params, dptr);
FIELD(free_parameters, freed, cuMemFreeHost_params, p);
FIELD(free_parameters, freed, cuMemHostUnregister_params, p);
FIELD(free_parameters, freed, cuMemRelease_params, handle);
FIELD(free_parameters, freed, cuMemPoolDestroy_params, pool);
FIELD(mem_create_parameters, handle, cuMemCreate_params, handle);
FIELD(mem_create_parameters, bytes, cuMemCreate_params, size);
FIELD(mem_create_parameters, properties, cuMemCreate_params, prop);
FIELD(mem_create_parameters, handle, cuMemRetainAllocationHandle_params, handle);
FIELD(mem_map_parameters, address, cuMemMap_params, ptr);
FIELD(mem_map_parameters, bytes, cuMemMap_params, size);
FIELD(mem_map_parameters, handle, cuMemMap_params, handle);
FIELD(mem_map_parameters, address, cuMemUnmap_params, ptr);
FIELD(mem_map_parameters, bytes, cuMemUnmap_params, size);
FIELD(pool_create_parameters, pool, cuMemPoolCreate_params, pool);
FIELD(pool_create_parameters, properties, cuMemPoolCreate_params, poolProps);

#if CUDA_VERSION >= 12030
CALL(ADD_NODE, GraphAddNode);
CALL(ADD_NODE_V2, GraphAddNode_v2);
CALL(CORE_DUMP_SET, CoredumpSetAttribute);
CALL(CORE_DUMP_SET_GLOBAL, CoredumpSetAttributeGlobal);
SAME(CORE_DUMP_ON_EXCEPTION, CU_COREDUMP_ENABLE_ON_EXCEPTION);
SAME(CORE_DUMP_ON_TRIGGER, CU_COREDUMP_ENABLE_USER_TRIGGER);
FIELD(core_dump_parameters, setting, cuCoredumpSetAttribute_params, attrib);
FIELD(core_dump_parameters, value, cuCoredumpSetAttribute_params, value);
FIELD(core_dump_parameters, setting, cuCoredumpSetAttributeGlobal_params, attrib);
FIELD(core_dump_parameters, value, cuCoredumpSetAttributeGlobal_params, value);
#endif
#if CUDA_VERSION >= 13000
CALL(POOL_GET, MemGetMemPool);
CALL(POOL_GET_DEFAULT, MemGetDefaultMemPool);
SAME(ALLOCATION_MANAGED, CU_MEM_ALLOCATION_TYPE_MANAGED);
FIELD(pool_get_parameters, pool, cuMemGetMemPool_params, pool);
FIELD(pool_get_parameters, location, cuMemGetMemPool_params, location);
FIELD(pool_get_parameters, type, cuMemGetMemPool_params, type);
FIELD(pool_get_parameters, pool, cuMemGetDefaultMemPool_params, pool_out);
FIELD(pool_get_parameters, location, cuMemGetDefaultMemPool_params, location);
FIELD(pool_get_parameters, type, cuMemGetDefaultMemPool_params, type);
#endif

// ---- NVTX

SAME(TABLE_OF_CALLBACKS, NVTX_ETID_CALLBACKS);
FIELD(nvtx_callbacks, get_table, NvtxExportTableCallbacks, GetModuleFunctionTable);
SAME(MODULE_CORE, NVTX_CB_MODULE_CORE);
SAME(MODULE_CORE2, NVTX_CB_MODULE_CORE2);
SAME(SLOT_PUSH_ATTRIBUTES, NVTX_CBID_CORE_RangePushEx);
SAME(SLOT_PUSH_TEXT, NVTX_CBID_CORE_RangePushA);
SAME(SLOT_PUSH_WIDE, NVTX_CBID_CORE_RangePushW);
SAME(SLOT_POP, NVTX_CBID_CORE_RangePop);
SAME(SLOT_DOMAIN_PUSH, NVTX_CBID_CORE2_DomainRangePushEx);
SAME(SLOT_DOMAIN_POP, NVTX_CBID_CORE2_DomainRangePop);
SAME(SLOT_REGISTER_TEXT, NVTX_CBID_CORE2_DomainRegisterStringA);
SAME(SLOT_REGISTER_WIDE, NVTX_CBID_CORE2_DomainRegisterStringW);
SAME(SLOT_CREATE_DOMAIN, NVTX_CBID_CORE2_DomainCreateA);
SAME(SLOT_CREATE_WIDE_DOMAIN, NVTX_CBID_CORE2_DomainCreateW);
SAME(MESSAGE_TEXT, NVTX_MESSAGE_TYPE_ASCII);
SAME(MESSAGE_WIDE, NVTX_MESSAGE_TYPE_UNICODE);
SAME(MESSAGE_REGISTERED, NVTX_MESSAGE_TYPE_REGISTERED);
SAME(sizeof(nvtx_attributes), sizeof(nvtxEventAttributes_t));
FIELD(nvtx_attributes, size, nvtxEventAttributes_t, size);
FIELD(nvtx_attributes, message_type, nvtxEventAttributes_t, messageType);
FIELD(nvtx_attributes, message, nvtxEventAttributes_t, message);

// ---- OpenCL

#define FN(ours, theirs) SAME(FN_##ours * sizeof(void *), offsetof(cl_icd_dispatch, cl##theirs))
FN(DEVICE_INFO, GetDeviceInfo);
FN(CREATE_QUEUE, CreateCommandQueue);
FN(QUEUE_INFO, GetCommandQueueInfo);
FN(RETAIN_CONTEXT, RetainContext);
FN(RELEASE_CONTEXT, ReleaseContext);
FN(CONTEXT_INFO, GetContextInfo);
FN(RETAIN_QUEUE, RetainCommandQueue);
FN(RELEASE_QUEUE, ReleaseCommandQueue);
FN(SET_QUEUE_PROPERTY, SetCommandQueueProperty);
FN(EXTENSION, GetExtensionFunctionAddress);
FN(PLATFORM_EXTENSION, GetExtensionFunctionAddressForPlatform);
FN(IMAGE_INFO, GetImageInfo);
FN(KERNEL_INFO, GetKernelInfo);
FN(EVENT_INFO, GetEventInfo);
FN(RETAIN_EVENT, RetainEvent);
FN(RELEASE_EVENT, ReleaseEvent);
FN(PROFILING_INFO, GetEventProfilingInfo);
FN(READ, EnqueueReadBuffer);
FN(WRITE, EnqueueWriteBuffer);
FN(COPY, EnqueueCopyBuffer);
FN(READ_IMAGE, EnqueueReadImage);
FN(WRITE_IMAGE, EnqueueWriteImage);
FN(COPY_IMAGE, EnqueueCopyImage);
FN(IMAGE_TO_BUFFER, EnqueueCopyImageToBuffer);
FN(BUFFER_TO_IMAGE, EnqueueCopyBufferToImage);
FN(MAP, EnqueueMapBuffer);
FN(UNMAP, EnqueueUnmapMemObject);
FN(KERNEL, EnqueueNDRangeKernel);
FN(TASK, EnqueueTask);
FN(EVENT_CALLBACK, SetEventCallback);
FN(READ_RECT, EnqueueReadBufferRect);
FN(WRITE_RECT, EnqueueWriteBufferRect);
FN(COPY_RECT, EnqueueCopyBufferRect);
FN(FILL, EnqueueFillBuffer);
FN(CREATE_QUEUE_WITH, CreateCommandQueueWithProperties);
FN(SVM_COPY, EnqueueSVMMemcpy);
FN(SVM_FILL, EnqueueSVMMemFill);
SAME(ASK_DEVICE_NAME, CL_DEVICE_NAME);
SAME(ASK_DEVICE_UUID, CL_DEVICE_UUID_KHR);
SAME(ASK_QUEUE_DEVICE, CL_QUEUE_DEVICE);
SAME(ASK_QUEUE_PROPERTIES, CL_QUEUE_PROPERTIES);
SAME(ASK_ELEMENT_SIZE, CL_IMAGE_ELEMENT_SIZE);
SAME(ASK_KERNEL_NAME, CL_KERNEL_FUNCTION_NAME);
SAME(ASK_EVENT_QUEUE, CL_EVENT_COMMAND_QUEUE);
SAME(ASK_EVENT_STATUS, CL_EVENT_COMMAND_EXECUTION_STATUS);
SAME(ASK_QUEUED, CL_PROFILING_COMMAND_QUEUED);
SAME(QUEUE_PROFILING, CL_QUEUE_PROFILING_ENABLE);
SAME(ASK_SUBMITTED, CL_PROFILING_COMMAND_SUBMIT);
SAME(ASK_START, CL_PROFILING_COMMAND_START);
SAME(ASK_END, CL_PROFILING_COMMAND_END);
SAME(STATUS_COMPLETE, CL_COMPLETE);
SAME(STATUS_RUNNING, CL_RUNNING);
SAME(ERROR_INVALID_VALUE, CL_INVALID_VALUE);
SAME(ERROR_INVALID_DEVICE, CL_INVALID_DEVICE);
SAME(ERROR_NO_PROFILING, CL_PROFILING_INFO_NOT_AVAILABLE);
SAME(ERROR_UNSUPPORTED_PROPERTIES, CL_INVALID_QUEUE_PROPERTIES);
SAME(QUEUE_ON_DEVICE, CL_QUEUE_ON_DEVICE);
SAME(ASK_DEVICE_PLATFORM, CL_DEVICE_PLATFORM);
SAME(ASK_QUEUE_PROPERTY_LIST, CL_QUEUE_PROPERTIES_ARRAY);
SAME(ASK_CONTEXT_REFERENCES, CL_CONTEXT_REFERENCE_COUNT);
SAME(ASK_QUEUE_REFERENCES, CL_QUEUE_REFERENCE_COUNT);
SAME(ASK_EVENT_REFERENCES, CL_EVENT_REFERENCE_COUNT);

// ---- Our own public structs, as programs that were built with release 0.1.0 have them

#define STAYS(type, field, offset) SAME(offsetof(type, field), offset)
STAYS(gpulog_record, format, 8);
STAYS(gpulog_record, line, 16);
STAYS(gpulog_record, level, 20);
STAYS(gpulog_record, block, 24);
STAYS(gpulog_record, thread, 36);
STAYS(gpulog_record, on_host, 40);
STAYS(gpulog_record, clock, 48);
STAYS(gpulog_record, args, 56);
STAYS(gpulog_record, arg, 64);
SAME(sizeof(gpulog_arg), 16);
STAYS(gpulog_state, segment, 4);
STAYS(gpulog_state, wait_ticks, 12);
STAYS(gpulog_state, ring, 16);
STAYS(gpulog_state, ring_words, 24);
STAYS(gpulog_state, dict, 32);
STAYS(gpulog_state, dict_words, 40);
STAYS(gpulog_state, control, 48);
STAYS(gpulog_state, claimed, 128);
STAYS(gpulog_state, limit, 136);
STAYS(gpulog_state, head, 256);
STAYS(gpulog_state, full_at, 384);
STAYS(gpulog_state, stall, 392);
STAYS(gpulog_state, dict_head, 400);
STAYS(gpulog_state, dropped, 512);
STAYS(gpulog_state, slots, 640);
