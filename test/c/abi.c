// It compiles only if the library's own declarations agree with the toolkit's and with OpenCL's.
#include "../../gpulog/agent/cupti.h"
#include "../../gpulog/agent/opencl.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <cupti.h>

#define SAME(a, b) _Static_assert((long)(a) == (long)(b), #a)
#define AT(ours, field, theirs, name) SAME(offsetof(struct ours, field), offsetof(theirs, name))

SAME(ACT_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY);
SAME(ACT_MEMSET, CUPTI_ACTIVITY_KIND_MEMSET);
SAME(ACT_DRIVER, CUPTI_ACTIVITY_KIND_DRIVER);
SAME(ACT_RUNTIME, CUPTI_ACTIVITY_KIND_RUNTIME);
SAME(ACT_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME(ACT_PEER_COPY, CUPTI_ACTIVITY_KIND_MEMCPY2);
SAME(ACT_EXTERNAL, CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION);
SAME(ACT_MEMORY, CUPTI_ACTIVITY_KIND_MEMORY2);
SAME(ACT_GRAPH, CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
SAME(OUR_EXTERNAL_KIND, CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2);
SAME(FLUSH_FORCED, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME(DOMAIN_DRIVER, CUPTI_CB_DOMAIN_DRIVER_API);
SAME(DOMAIN_RESOURCE, CUPTI_CB_DOMAIN_RESOURCE);
SAME(GRAPH_INSTANTIATED, CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED);
SAME(CONTEXT_ENDING, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);

#define CALL(ours, theirs) SAME(CALL_##ours, CUPTI_DRIVER_TRACE_CBID_cu##theirs)
CALL(MODULE_LOAD, ModuleLoad);
CALL(MODULE_LOAD_DATA, ModuleLoadData);
CALL(MODULE_LOAD_DATA_EX, ModuleLoadDataEx);
CALL(MODULE_LOAD_FAT, ModuleLoadFatBinary);
CALL(HOST_ALLOC, MemHostAlloc);
CALL(HOST_REGISTER, MemHostRegister_v2);
CALL(INSTANTIATE, GraphInstantiate);
CALL(INSTANTIATE_V2, GraphInstantiate_v2);
CALL(INSTANTIATE_FLAGS, GraphInstantiateWithFlags);
CALL(INSTANTIATE_PARAMS, GraphInstantiateWithParams);
CALL(INSTANTIATE_PARAMS_PTSZ, GraphInstantiateWithParams_ptsz);
CALL(GRAPH_LAUNCH, GraphLaunch);
CALL(GRAPH_LAUNCH_PTSZ, GraphLaunch_ptsz);
CALL(MEM_CREATE, MemCreate);
CALL(MEM_MAP, MemMap);
CALL(MEM_UNMAP, MemUnmap);
CALL(LIBRARY_LOAD_DATA, LibraryLoadData);
CALL(LIBRARY_LOAD_FILE, LibraryLoadFromFile);

#if CUDA_VERSION >= 13000
typedef CUpti_ActivityKernel11 Kernel;
#else
typedef CUpti_ActivityKernel9 Kernel;
#endif

#define TIMED(ours, theirs)             \
  AT(ours, start, theirs, start);       \
  AT(ours, end, theirs, end);           \
  AT(ours, device, theirs, deviceId);   \
  AT(ours, context, theirs, contextId); \
  AT(ours, stream, theirs, streamId)
#define LAUNCHED(ours, theirs, prefix)                  \
  TIMED(ours, theirs);                                  \
  AT(ours, prefix##correlation, theirs, correlationId); \
  AT(ours, prefix##graph, theirs, graphId)

LAUNCHED(act_kernel, Kernel, );
AT(act_kernel, registers, Kernel, registersPerThread);
AT(act_kernel, grid, Kernel, gridX);
AT(act_kernel, block, Kernel, blockX);
AT(act_kernel, static_shared, Kernel, staticSharedMemory);
AT(act_kernel, dynamic_shared, Kernel, dynamicSharedMemory);
AT(act_kernel, grid_id, Kernel, gridId);
AT(act_kernel, name, Kernel, name);
LAUNCHED(act_copy, CUpti_ActivityMemcpy6, );
LAUNCHED(act_copy, CUpti_ActivityMemset4, );
LAUNCHED(act_copy, CUpti_ActivityMemcpyPtoP4, peer_);
AT(act_copy, copy_kind, CUpti_ActivityMemcpy6, copyKind);
AT(act_copy, bytes, CUpti_ActivityMemcpy6, bytes);
LAUNCHED(act_graph, CUpti_ActivityGraphTrace2, );
AT(act_memory, operation, CUpti_ActivityMemory4, memoryOperationType);
AT(act_memory, memory_kind, CUpti_ActivityMemory4, memoryKind);
AT(act_memory, address, CUpti_ActivityMemory4, address);
AT(act_memory, bytes, CUpti_ActivityMemory4, bytes);
AT(act_memory, time, CUpti_ActivityMemory4, timestamp);
AT(act_memory, device, CUpti_ActivityMemory4, deviceId);
AT(act_memory, context, CUpti_ActivityMemory4, contextId);
AT(act_memory, async, CUpti_ActivityMemory4, isAsync);
AT(act_external, id, CUpti_ActivityExternalCorrelation, externalId);
AT(act_external, correlation, CUpti_ActivityExternalCorrelation, correlationId);
AT(api_call, parameters, CUpti_CallbackData, functionParams);
AT(api_call, correlation, CUpti_CallbackData, correlationId);
AT(api_call, result, CUpti_CallbackData, functionReturnValue);
AT(allocation_properties, location, CUmemAllocationProp, location.type);
AT(allocation_properties, device, CUmemAllocationProp, location.id);

#define FN(ours, theirs) SAME(FN_##ours * sizeof(void *), offsetof(cl_icd_dispatch, cl##theirs))
FN(DEVICE_INFO, GetDeviceInfo);
FN(CREATE_QUEUE, CreateCommandQueue);
FN(QUEUE_INFO, GetCommandQueueInfo);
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
