// A program that links to the call that switches core dumps on.
#include "../../api/memory.h"
#include "../program.h"

SCENARIO(core_dumps) {
  CHECK(cuInit(0));
  CHECK(cuCoredumpSetAttributeGlobal(CU_COREDUMP_ENABLE_ON_EXCEPTION, &(bool){true}, &(size_t){sizeof(bool)}));
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 10);
}
