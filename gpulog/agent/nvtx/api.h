// The part of NVTX's interface for tools that we use. test/agent/abi.cpp compares it with the real headers.
#ifndef GPULOG_NVTX_API_H
#define GPULOG_NVTX_API_H

#include <stddef.h>
#include <stdint.h>

enum { TABLE_OF_CALLBACKS = 1 };

// What NVTX exports under that id. Each module has a table of pointers to the slots that NVTX calls through.
struct nvtx_callbacks {
  size_t size;
  int (*get_table)(int module, void ****table, unsigned *size);
};

enum { MODULE_CORE = 1, MODULE_CORE2 = 5 };

// Slots of the first module, and of the second.
enum { SLOT_PUSH_ATTRIBUTES = 8, SLOT_PUSH_TEXT = 9, SLOT_PUSH_WIDE = 10, SLOT_POP = 11 };
enum {
  SLOT_DOMAIN_PUSH = 4,
  SLOT_DOMAIN_POP = 5,
  SLOT_REGISTER_TEXT = 10,
  SLOT_REGISTER_WIDE = 11,
  SLOT_CREATE_DOMAIN = 12,
  SLOT_CREATE_WIDE_DOMAIN = 13,
};

enum { MESSAGE_TEXT = 1, MESSAGE_WIDE = 2, MESSAGE_REGISTERED = 3 };

struct nvtx_attributes {
  uint16_t version;
  uint16_t size;
  uint32_t unused[7];
  int32_t message_type;
  const void *message;
};

#endif
