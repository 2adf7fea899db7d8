// The part of OpenCL that we use. test/agent/abi.cpp compares it with the real headers.
#ifndef GPULOG_OPENCL_API_H
#define GPULOG_OPENCL_API_H

// Every OpenCL object starts with its driver's table of functions, so no OpenCL library is needed.
// These are indexes in that table.
enum opencl_function {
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

// What the functions that end in _INFO can be asked.
enum opencl_question {
  ASK_DEVICE_NAME = 0x102B,
  ASK_DEVICE_UUID = 0x106A,
  ASK_QUEUE_DEVICE = 0x1091,
  ASK_QUEUE_PROPERTIES = 0x1093,
  ASK_ELEMENT_SIZE = 0x1111,
  ASK_KERNEL_NAME = 0x1190,
  ASK_EVENT_QUEUE = 0x11D0,
  ASK_EVENT_STATUS = 0x11D3,
  ASK_QUEUED = 0x1280,
  ASK_SUBMITTED = 0x1281,
  ASK_START = 0x1282,
  ASK_END = 0x1283,
  ASK_LAYER_VERSION = 0x4240,
};

enum {
  QUEUE_PROFILING = 2,
  STATUS_COMPLETE = 0,  // a command under way has a higher status, and one that failed a negative one
  STATUS_RUNNING = 1,
  LAYER_VERSION = 100,
  ERROR_INVALID_VALUE = -30,
};

#endif
