// Asking for core dumps in a way that cannot be seen beforehand.
#include "../../api/memory.h"
#include "../program.h"

// The argument is the setting, 0 or 1.
SCENARIO(core_dumps_by_dlsym) {
  const struct gpu gpu = open_gpu(0);
  __typeof__(&cuCoredumpSetAttributeGlobal) set = function_in("libcuda.so.1", "cuCoredumpSetAttributeGlobal");
  bool on = arguments[0][0] == '1';
  CHECK(set(CU_COREDUMP_ENABLE_ON_EXCEPTION, &on, &(size_t){sizeof on}));
  run_empty(&gpu, 10);
}
