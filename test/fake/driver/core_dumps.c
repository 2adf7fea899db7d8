// The setting for core dumps. None is ever written.
#include "memory.h"

CUresult cuCoredumpSetAttributeGlobal(unsigned attribute, void *value, size_t *size) {
  const cuCoredumpSetAttributeGlobal_params parameters = {attribute, value, size};
  BEGIN(cuCoredumpSetAttributeGlobal, DRIVER, .parameters = &parameters);
  return END(CUDA_SUCCESS);
}
