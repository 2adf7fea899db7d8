// The part of OpenCL that we use. Every object starts with its driver's table of functions, so no
// OpenCL library or header is needed. test/c/abi.c compares these numbers with the real headers.
#ifndef GPULOG_OPENCL_H
#define GPULOG_OPENCL_H

#include "meter.h"

enum {
  FN_DEVICE_INFO = 3,
  FN_CREATE_QUEUE = 9,
  FN_QUEUE_INFO = 12,
  FN_IMAGE_INFO = 21,
  FN_KERNEL_INFO = 39,
  FN_EVENT_INFO = 42,
  FN_RETAIN_EVENT = 43,
  FN_RELEASE_EVENT = 44,
  FN_PROFILING_INFO = 45,
  FN_READ = 48,
  FN_WRITE = 49,
  FN_COPY = 50,
  FN_READ_IMAGE = 51,
  FN_WRITE_IMAGE = 52,
  FN_COPY_IMAGE = 53,
  FN_IMAGE_TO_BUFFER = 54,
  FN_BUFFER_TO_IMAGE = 55,
  FN_MAP = 56,
  FN_UNMAP = 58,
  FN_KERNEL = 59,
  FN_TASK = 60,
  FN_EVENT_CALLBACK = 81,
  FN_READ_RECT = 86,
  FN_WRITE_RECT = 87,
  FN_COPY_RECT = 88,
  FN_FILL = 102,
  FN_CREATE_QUEUE_WITH = 123,
  FN_SVM_COPY = 129,
  FN_SVM_FILL = 130,
};

enum {
  ASK_DEVICE_NAME = 0x102B,
  ASK_DEVICE_UUID = 0x106A,
  ASK_QUEUE_DEVICE = 0x1091,
  ASK_QUEUE_PROPERTIES = 0x1093,
  ASK_ELEMENT_SIZE = 0x1111,
  ASK_KERNEL_NAME = 0x1190,
  ASK_EVENT_QUEUE = 0x11D0,
  ASK_EVENT_STATUS = 0x11D3,
  ASK_QUEUED = 0x1280,  // submitted, start and end follow
  QUEUE_PROFILING = 2,
};

#define DRIVER_FN(object, index, ...) ((int (*)(__VA_ARGS__))(*(void ***)(object))[index])

static inline int gl_cl_ask(void *object, int function, unsigned question, size_t size, void *answer) {
  return DRIVER_FN(object, function, void *, unsigned, size_t, void *, size_t *)(object, question, size, answer, NULL);
}

// Takes a reference to event, and writes `work` with its times when it completes.
// It was enqueued from `before` to `after` on the wall clock.
void gl_opencl_watch(void *queue, void *event, const struct gl_work *work, int64_t before, int64_t after);

#endif
