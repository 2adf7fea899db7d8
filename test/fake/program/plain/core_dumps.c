// Core dumps, in a program that does not link to the calls for them.
#include "../../api/memory.h"
#include "../program.h"

// Asks the library again what it told the driver.
SCENARIO(result_of_injection) {
  CHECK(cuInit(0));
  int (*initialize)(void) = function_in(getenv("CUDA_INJECTION64_PATH"), "InitializeInjection");
  report("success", initialize());
}

// The argument is the setting, 0 or 1.
SCENARIO(core_dumps_by_dlsym) {
  const struct gpu gpu = open_gpu(0);
  __typeof__(&cuCoredumpSetAttributeGlobal) set = function_in("libcuda.so.1", "cuCoredumpSetAttributeGlobal");
  bool on = arguments[0][0] == '1';
  CHECK(set(CU_COREDUMP_ENABLE_ON_EXCEPTION, &on, &(size_t){sizeof on}));
  run_empty(&gpu, 10);
}
