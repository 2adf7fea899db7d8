// The handles of kernels. A CUfunction belongs to one context, and a library's CUkernel to none. Both are used again
// once their module has been unloaded.
#include "driver.h"

static struct CUfunc_st {
  const struct kernel *kernel;
  CUmodule module;
  const struct context *context;  // null for a CUkernel
  bool loaded;
} handles[1024];

static bool is_live(const struct CUfunc_st *handle) {
  return handle->module && !(handle->context && handle->context->destroyed);
}

CUfunction function_handle(CUmodule module, const struct kernel *kernel, const struct context *context) {
  CUfunction vacant = NULL;
  for (CUfunction handle = handles; handle < handles + COUNT(handles); handle++) {
    if (handle->module == module && handle->kernel == kernel && handle->context == context) return handle;
    if (!vacant && !is_live(handle)) vacant = handle;
  }
  if (!vacant) fake_crash("there are too many functions for the fake");
  *vacant = (struct CUfunc_st){kernel, module, context, .loaded = !fake_setting("driver.lazy", 0)};
  return vacant;
}

void forget_functions(CUmodule module) {
  for (size_t i = 0; i < COUNT(handles); i++) {
    if (handles[i].module == module) handles[i].module = NULL;
  }
}

const struct kernel *kernel_of(CUfunction function) { return function && is_live(function) ? function->kernel : NULL; }

static bool is_function(CUfunction handle) { return kernel_of(handle) && handle->context; }
static bool is_library_kernel(CUfunction handle) { return kernel_of(handle) && !handle->context; }

// Loading waits for all of the context's work.
CUresult load_function(const struct call *call, CUfunction *function) {
  CUfunction handle = *function;
  if (is_library_kernel(handle)) handle = function_handle(handle->module, handle->kernel, call->context);
  if (!is_function(handle)) return CUDA_ERROR_INVALID_HANDLE;
  if (!handle->loaded) wait_for_context(handle->context);
  handle->loaded = true;
  *function = handle;
  return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel) {
  BEGIN(cuKernelGetFunction, CONTEXT);
  CUfunction handle = (CUfunction)kernel;
  if (!is_library_kernel(handle)) return END(CUDA_ERROR_INVALID_HANDLE);
  REQUIRE(load_function(&call, &handle));
  *function = handle;
  return END(CUDA_SUCCESS);
}

CUresult cuKernelGetName(const char **name, CUkernel kernel) {
  BEGIN(cuKernelGetName, DRIVER);
  if (!is_library_kernel((CUfunction)kernel)) return END(CUDA_ERROR_INVALID_HANDLE);
  *name = kernel_of((CUfunction)kernel)->name;
  return END(CUDA_SUCCESS);
}

CUresult cuFuncGetName(const char **name, CUfunction function) {
  BEGIN(cuFuncGetName, DRIVER);
  if (!is_function(function)) return END(CUDA_ERROR_INVALID_HANDLE);
  *name = function->kernel->name;
  return END(CUDA_SUCCESS);
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *bytes) {
  BEGIN(cuFuncGetParamInfo, DRIVER);
  if (!is_function(function)) return END(CUDA_ERROR_INVALID_HANDLE);
  if (index >= function->kernel->argument_count) return END(CUDA_ERROR_INVALID_VALUE);
  *offset = index * sizeof(uint64_t);
  *bytes = sizeof(uint64_t);
  return END(CUDA_SUCCESS);
}

CUresult cuFuncGetAttribute(int *value, unsigned attribute, CUfunction function) {
  BEGIN(cuFuncGetAttribute, CONTEXT);
  if (!is_function(function)) return END(CUDA_ERROR_INVALID_HANDLE);
  REQUIRE(load_function(&call, &function));
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      *value = (int)function->kernel->static_shared;
      return END(CUDA_SUCCESS);
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      *value = (int)function->kernel->stack_bytes;
      return END(CUDA_SUCCESS);
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      *value = REGISTERS_PER_THREAD;
      return END(CUDA_SUCCESS);
    default:
      return END(CUDA_ERROR_INVALID_VALUE);
  }
}
