// The CUDA driver, loaded at run time so that the library builds without a toolkit.
#ifndef GPULOG_DRIVER_H
#define GPULOG_DRIVER_H

#include "agent.h"

enum { CU_NOT_READY = 600, CU_CAPTURE_RELAXED = 2, CU_NON_BLOCKING = 1 };

// Handles are pointers, and each call returns 0 on success.
extern struct gl_driver {
  int (*Init)(unsigned), (*DriverGetVersion)(int *), (*GetErrorName)(int, const char **);
  int (*DeviceGetCount)(int *), (*DeviceGetName)(char *, int, int), (*DeviceGetAttribute)(int *, int, int);
  int (*DeviceGetUuid)(uint8_t *, int), (*DeviceGetUuid_v2)(uint8_t *, int), (*DevicePrimaryCtxRetain)(void **, int);
  int (*CtxGetCurrent)(void **), (*CtxSetCurrent)(void *), (*CtxGetId)(void *, u64 *), (*CtxGetDevice)(int *);
  int (*CtxPushCurrent_v2)(void *), (*CtxPopCurrent_v2)(void **), (*ThreadExchangeStreamCaptureMode)(int *);
  int (*MemAlloc_v2)(void **, size_t), (*MemHostRegister_v2)(void *, size_t, unsigned);
  int (*MemHostGetDevicePointer_v2)(void **, void *, unsigned);
  int (*MemcpyHtoDAsync_v2)(void *, const void *, size_t, void *);
  int (*StreamCreate)(void **, unsigned), (*StreamSynchronize)(void *), (*StreamGetCtx)(void *, void **);
  int (*StreamIsCapturing)(void *, int *);
  int (*EventCreate)(void **, unsigned), (*EventRecord)(void *, void *), (*EventQuery)(void *);
  int (*EventSynchronize)(void *), (*EventElapsedTime)(float *, void *, void *);
  int (*ModuleLoadData)(void **, const void *), (*ModuleGetFunction)(void **, void *, const char *);
  int (*ModuleGetGlobal_v2)(void **, size_t *, void *, const char *);
  int (*LibraryGetGlobal)(void **, size_t *, void *, const char *);
  int (*LaunchKernel)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **,
                      void **);
} cu;

bool gl_driver(void);

// A context's id is never used again, though its address is.
struct gl_context {
  void *handle;
  u64 id;
};

// Gives the thread's context, or device 0's primary one as the runtime would. Returns a CUDA error.
int gl_context_current(struct gl_context *context);
bool gl_context_alive(struct gl_context context);
// Keeps our thread away from a context from the moment that its destruction begins.
void gl_context_ending(void *handle);
// Returns 0 for a stream that has been destroyed, on which the driver itself would crash.
u64 gl_stream_identity(void *stream);

// Lets this thread's calls pass another thread's graph capture unharmed, until the end of the scope.
#define RELAXED __attribute__((cleanup(gl_swap_mode), unused)) int mode_ = gl_swap_mode(&(int){CU_CAPTURE_RELAXED})
int gl_swap_mode(int *mode);

// Writes NVML's name for a device, or for the whole board that it is part of.
void gl_device_uuid(int device, bool board, char text[48]);
void gl_uuid_text(const char *prefix, const uint8_t uuid[16], char text[48]);
// Puts the devices in the dictionary, once the driver is up.
void gl_describe_devices(void);

#endif
