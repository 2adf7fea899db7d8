// What a sample's record needs to know of a kernel, besides what its launch tells.
#include "launch/private.h"

// It fits one word, which threads exchange whole.
union resources {
  struct {
    u64 owner : 30;  // a hash of the function that these are of, and never 0
    u64 wide : 1;
    u64 registers : 9;
    u64 static_shared : 24;
  };
  u64 word;
};

static bool has_wide_parameters(void *function) {
  if (!gl_cuda()->FuncGetParamInfo) return false;
  size_t offset;
  size_t bytes;
  for (size_t i = 0; !gl_cuda()->FuncGetParamInfo(function, i, &offset, &bytes); i++) {
    if (offset + bytes > NARROW_BYTES) return true;
  }
  return false;
}

// Asking loads a function that the driver has put off loading. Its launch would do so too, but behind the gate.
static union resources ask_driver(void *handle) {
  void *function;
  const bool is_function = gl_cuda()->KernelGetFunction(&function, handle);
  if (is_function) function = handle;

  int registers = 0;
  int static_shared = 0;
  gl_cuda()->FuncGetAttribute(&registers, CUDA_FUNCTION_REGISTERS, function);
  gl_cuda()->FuncGetAttribute(&static_shared, CUDA_FUNCTION_STATIC_SHARED, function);
  return (union resources){
      .wide = has_wide_parameters(function),
      .registers = (unsigned)registers,
      .static_shared = (unsigned)static_shared,
  };
}

bool gl_function_describe(struct gl_stratum *stratum, void *function, struct gl_work *work) {
  const u64 identity = gl_hash((uintptr_t)function) + gl_hash((u64)gl_functions_epoch() << 32 | work->context);
  const uint32_t owner = (uint32_t)(gl_hash(identity) >> 34) | 1;

  union resources resources = {.word = LOAD(stratum->resources)};
  if (resources.owner != owner) {
    resources = ask_driver(function);
    resources.owner = owner;
    STORE(stratum->resources, resources.word);
  }
  work->registers = resources.registers;
  work->shared += resources.static_shared;
  return resources.wide;
}
