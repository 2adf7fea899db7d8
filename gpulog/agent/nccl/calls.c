// NCCL's descriptions of calls, as operations and bytes.
#include "nccl/private.h"

static uint8_t operation_of(const char *function) {
  static const char *const names[OPERATIONS] = {
      [GL_ALL_REDUCE] = "AllReduce", [GL_ALL_GATHER] = "AllGather", [GL_REDUCE_SCATTER] = "ReduceScatter",
      [GL_BROADCAST] = "Broadcast",  [GL_REDUCE] = "Reduce",        [GL_SEND] = "Send",
      [GL_RECEIVE] = "Recv",         [GL_ALL_TO_ALL] = "AlltoAll",  [GL_GATHER] = "Gather",
      [GL_SCATTER] = "Scatter",
  };
  for (unsigned operation = GL_ALL_REDUCE; function && operation < OPERATIONS; operation++) {
    if (!strcmp(function, names[operation])) return (uint8_t)operation;
  }
  return GL_OTHER_OPERATION;
}

// A type's name has its bits, as in ncclFloat8e4m3. NCCL has no name for its unsigned bytes, and says Unknown.
static u64 size_of(const char *datatype) {
  const char *digits = datatype ? strpbrk(datatype, "123456789") : NULL;
  const u64 bits = digits ? strtoull(digits, NULL, 10) : 0;
  return bits > 8 ? bits / 8 : 1;
}

static bool has_a_part_for_each_rank(uint8_t operation) {
  return operation == GL_ALL_GATHER || operation == GL_REDUCE_SCATTER || operation == GL_ALL_TO_ALL ||
         operation == GL_GATHER || operation == GL_SCATTER;
}

struct calls gl_nccl_call(const char *function, const char *datatype, size_t elements, uint32_t ranks) {
  const uint8_t operation = operation_of(function);
  const u64 parts = has_a_part_for_each_rank(operation) ? ranks : 1;
  return (struct calls){.operation = operation, .count = 1, .bytes = elements * size_of(datatype) * parts};
}

void gl_nccl_add_to_contents(struct contents *contents, struct calls call) {
  if (!call.count) return;
  for (size_t i = 0; i < COUNT(contents->of); i++) {
    struct calls *sum = &contents->of[i];
    if (sum->count && sum->operation != call.operation) continue;
    sum->operation = call.operation;
    sum->count += call.count;
    sum->bytes += call.bytes;
    if (call.sequence > sum->sequence) sum->sequence = call.sequence;
    return;
  }
  gl_drop(GPULOG_TRACER, call.count);
}

void gl_nccl_lose_times(const struct contents *contents) {
  for (size_t i = 0; i < COUNT(contents->of); i++) gl_drop(GPULOG_TRACER, contents->of[i].count);
}
