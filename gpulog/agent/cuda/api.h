// The part of the CUDA driver's API that we use. test/agent/abi.cpp compares it with the toolkits' headers.
#ifndef GPULOG_CUDA_API_H
#define GPULOG_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

// Each function without its "cu", and its parameters. Handles and device addresses are pointers.
// All return 0 on success.
#define GL_CUDA_FUNCTIONS(F)                                                                            \
  F(Init, (unsigned flags))                                                                             \
  F(DriverGetVersion, (int *version))                                                                   \
  F(GetErrorName, (int error, const char **name))                                                       \
  F(DeviceGetCount, (int *count))                                                                       \
  F(DeviceGetName, (char *name, int size, int device))                                                  \
  F(DeviceGetAttribute, (int *value, int attribute, int device))                                        \
  F(DeviceGetUuid, (struct cuda_uuid * uuid, int device))                                               \
  F(DeviceGetUuid_v2, (struct cuda_uuid * uuid, int device))                                            \
  F(DevicePrimaryCtxRetain, (void **context, int device))                                               \
  F(CtxGetCurrent, (void **context))                                                                    \
  F(CtxSetCurrent, (void *context))                                                                     \
  F(CtxGetId, (void *context, unsigned long long *id))                                                  \
  F(CtxGetDevice, (int *device))                                                                        \
  F(CtxPushCurrent_v2, (void *context))                                                                 \
  F(CtxPopCurrent_v2, (void **context))                                                                 \
  F(ThreadExchangeStreamCaptureMode, (int *mode))                                                       \
  F(MemAlloc_v2, (void **memory, size_t bytes))                                                         \
  F(MemFree_v2, (void *memory))                                                                         \
  F(MemHostAlloc, (void **memory, size_t bytes, unsigned flags))                                        \
  F(MemHostRegister_v2, (void *memory, size_t bytes, unsigned flags))                                   \
  F(MemHostGetDevicePointer_v2, (void **on_device, void *on_host, unsigned flags))                      \
  F(DeviceGetDefaultMemPool, (void **pool, int device))                                                 \
  F(MemPoolGetAttribute, (void *pool, int attribute, void *value))                                      \
  F(DeviceGetGraphMemAttribute, (int device, int attribute, void *value))                               \
  F(MemcpyHtoDAsync_v2, (void *to, const void *from, size_t bytes, void *stream))                       \
  F(MemcpyAsync, (void *to, const void *from, size_t bytes, void *stream))                              \
  F(MemsetD8Async, (void *to, unsigned char value, size_t bytes, void *stream))                         \
  F(StreamCreate, (void **stream, unsigned flags))                                                      \
  F(StreamSynchronize, (void *stream))                                                                  \
  F(StreamQuery, (void *stream))                                                                        \
  F(StreamGetCtx, (void *stream, void **context))                                                       \
  F(StreamIsCapturing, (void *stream, int *status))                                                     \
  F(StreamWaitValue32_v2, (void *stream, void *word, uint32_t value, unsigned flags))                   \
  F(StreamWriteValue32_v2, (void *stream, void *word, uint32_t value, unsigned flags))                  \
  F(PointerGetAttributes, (unsigned count, int *attributes, void **values, const void *address))        \
  F(KernelGetFunction, (void **function, void *kernel))                                                 \
  F(FuncGetAttribute, (int *value, int attribute, void *function))                                      \
  F(GraphGetNodes, (void *graph, void **nodes, size_t *count))                                          \
  F(GraphNodeGetType, (void *node, int *type))                                                          \
  F(GraphKernelNodeGetParams_v2, (void *node, struct cuda_kernel_node *parameters))                     \
  F(GraphChildGraphNodeGetGraph, (void *node, void **graph))                                            \
  F(EventCreate, (void **event, unsigned flags))                                                        \
  F(EventRecord, (void *event, void *stream))                                                           \
  F(EventQuery, (void *event))                                                                          \
  F(EventSynchronize, (void *event))                                                                    \
  F(EventElapsedTime, (float *milliseconds, void *start, void *stop))                                   \
  F(ModuleLoadData, (void **module, const void *image))                                                 \
  F(ModuleGetFunction, (void **function, void *module, const char *name))                               \
  F(ModuleGetGlobal_v2, (void **variable, size_t *bytes, void *module, const char *name))               \
  F(LibraryGetGlobal, (void **variable, size_t *bytes, void *library, const char *name))                \
  F(LaunchKernel, (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, \
                   unsigned block_y, unsigned block_z, unsigned shared, void *stream, void **arguments, void **extra))

// Those that we can do without. Drivers before CUDA 12.4 lack the last three.
#define GL_CUDA_LATER_FUNCTIONS(F)                                                              \
  F(StreamGetCaptureInfo_v2,                                                                    \
    (void *stream, int *status, uint64_t *id, void **graph, void *const **last, size_t *count)) \
  F(FuncGetName, (const char **name, void *function))                                           \
  F(KernelGetName, (const char **name, void *kernel))                                           \
  F(FuncGetParamInfo, (void *function, size_t index, size_t *offset, size_t *bytes))

struct cuda_kernel_node {
  void *function;
  size_t unused0[6];
  void *kernel;  // if there is no function
  void *unused1;
};

struct cuda_uuid {
  uint8_t bytes[16];
};

enum {
  CUDA_OUT_OF_MEMORY = 2,
  CUDA_NOT_READY = 600,
  CUDA_NOT_SUPPORTED = 801,
  CUDA_IMPLICIT_CAPTURE = 906,  // the legacy stream was used while another stream is being captured
  CUDA_RELAXED_CAPTURE = 2,
  CUDA_CAPTURE_ACTIVE = 1,
  CUDA_NON_BLOCKING_STREAM = 1,
  CUDA_PORTABLE_MEMORY = 1,
  CUDA_MAPPED_MEMORY = 2,
  CUDA_LAST_DEFAULT_STREAM = 2,  // handles up to this name the default streams
  CUDA_LEGACY_STREAM = 1,
  CUDA_PER_THREAD_STREAM = 2,
  CUDA_WAIT_UNTIL_REACHED = 0,
  CUDA_WRITE_AFTER_BARRIER = 0,
  CUDA_POINTER_MEMORY_TYPE = 2,
  CUDA_POINTER_DEVICE = 9,
  CUDA_FUNCTION_STATIC_SHARED = 1,
  CUDA_FUNCTION_REGISTERS = 4,
  CUDA_KERNEL_NODE = 0,
  CUDA_CHILD_NODE = 4,
};

// The errors after which a context does no more work, and their numbers.
#define GL_CUDA_FAULTS(E)       \
  E(ECC_UNCORRECTABLE, 214)     \
  E(NVLINK_UNCORRECTABLE, 220)  \
  E(CONTAINED, 226)             \
  E(ILLEGAL_ADDRESS, 700)       \
  E(LAUNCH_TIMEOUT, 702)        \
  E(ASSERT, 710)                \
  E(HARDWARE_STACK_ERROR, 714)  \
  E(ILLEGAL_INSTRUCTION, 715)   \
  E(MISALIGNED_ADDRESS, 716)    \
  E(INVALID_ADDRESS_SPACE, 717) \
  E(INVALID_PC, 718)            \
  E(LAUNCH_FAILED, 719)         \
  E(TENSOR_MEMORY_LEAK, 721)

// The key of each fact about a device, the attribute that gives it, and that attribute's number.
#define GL_CUDA_ATTRIBUTES(A)                                  \
  A("sms", MULTIPROCESSOR_COUNT, 16)                           \
  A("compute_major", COMPUTE_CAPABILITY_MAJOR, 75)             \
  A("compute_minor", COMPUTE_CAPABILITY_MINOR, 76)             \
  A("threads_per_sm", MAX_THREADS_PER_MULTIPROCESSOR, 39)      \
  A("blocks_per_sm", MAX_BLOCKS_PER_MULTIPROCESSOR, 106)       \
  A("registers_per_sm", MAX_REGISTERS_PER_MULTIPROCESSOR, 82)  \
  A("shared_per_sm", MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81) \
  A("shared_reserved", RESERVED_SHARED_MEMORY_PER_BLOCK, 111)  \
  A("clock_khz", CLOCK_RATE, 13)                               \
  A("memory_clock_khz", MEMORY_CLOCK_RATE, 36)                 \
  A("memory_bus_bits", GLOBAL_MEMORY_BUS_WIDTH, 37)            \
  A("l2_bytes", L2_CACHE_SIZE, 38)

#endif
