// Modules and libraries. The fake reads only names from their PTX: those of kernels, and those of
// variables that are declared as `.align 8 .u64 NAME;`.
#include "driver.h"

enum { FAT_BINARY_MAGIC = 0x466243b1, MOST_VARIABLES = 4, LONGEST_NAME = 63, LONGEST_FILE = 1 << 16 };

// What the CUDA runtime passes for the code that nvcc built into a program. Here it points to PTX.
struct fat_binary_wrapper {
  uint32_t magic, version;
  const char *code;
};

struct CUmod_st {
  char *ptx;
  struct {
    char name[LONGEST_NAME + 1];
    CUdeviceptr address;
  } variables[MOST_VARIABLES];
  size_t variable_count;
  CUmodule next;
};

static CUmodule modules;

static void allocate_variables(const struct call *call, CUmodule module) {
  static const char declaration[] = ".align 8 .u64 ";
  const char *at = strstr(module->ptx, declaration);
  while (at && module->variable_count < MOST_VARIABLES) {
    at += strlen(declaration);
    const size_t i = module->variable_count++;
    snprintf(module->variables[i].name, LONGEST_NAME + 1, "%.*s", (int)strcspn(at, "; "), at);
    module->variables[i].address = allocate(call, sizeof(uint64_t), CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC);
    at = strstr(at, declaration);
  }
}

static CUresult load(const struct call *call, CUmodule *loaded, const void *image) {
  uint32_t magic;
  memcpy(&magic, image, sizeof magic);
  const char *ptx = magic == FAT_BINARY_MAGIC ? ((const struct fat_binary_wrapper *)image)->code : image;

  CUmodule module = fake_zeroed(sizeof *module);
  module->ptx = strdup(ptx);
  module->next = modules;
  modules = module;
  allocate_variables(call, module);
  *loaded = module;
  return CUDA_SUCCESS;
}

static CUresult load_file(const struct call *call, CUmodule *loaded, const char *path) {
  FILE *file = fopen(path, "re");
  if (!file) return CUDA_ERROR_FILE_NOT_FOUND;
  char ptx[LONGEST_FILE] = "";
  const size_t length = fread(ptx, 1, sizeof ptx - 1, file);
  fclose(file);
  return length ? load(call, loaded, ptx) : CUDA_ERROR_INVALID_VALUE;
}

static CUresult find_variable(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name) {
  for (size_t i = 0; i < module->variable_count; i++) {
    if (strcmp(module->variables[i].name, name) != 0) continue;
    if (address) *address = module->variables[i].address;
    if (bytes) *bytes = sizeof(uint64_t);
    return CUDA_SUCCESS;
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleLoad(CUmodule *module, const char *path) {
  const cuModuleLoad_params parameters = {module, path};
  BEGIN(cuModuleLoad, CONTEXT, .parameters = &parameters);
  return END(load_file(&call, module, path));
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  const cuModuleLoadData_params parameters = {module, image};
  BEGIN(cuModuleLoadData, CONTEXT, .parameters = &parameters);
  return END(load(&call, module, image));
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, unsigned *options, void **values) {
  const cuModuleLoadDataEx_params parameters = {module, image, count, options, values};
  BEGIN(cuModuleLoadDataEx, CONTEXT, .parameters = &parameters);
  return END(load(&call, module, image));
}

CUresult cuModuleLoadFatBinary(CUmodule *module, const void *image) {
  const cuModuleLoadFatBinary_params parameters = {module, image};
  BEGIN(cuModuleLoadFatBinary, CONTEXT, .parameters = &parameters);
  return END(load(&call, module, image));
}

static CUresult find_function(CUfunction *function, CUmodule module, const char *name, const struct context *context) {
  char entry[LONGEST_NAME + sizeof ".entry ("];
  snprintf(entry, sizeof entry, ".entry %s(", name);
  if (!strstr(module->ptx, entry)) return CUDA_ERROR_NOT_FOUND;
  *function = function_handle(module, find_kernel(name), context);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  BEGIN(cuModuleGetFunction, CONTEXT);
  return END(find_function(function, module, name, call.context));
}

static CUresult unload(const struct call *call, CUmodule module) {
  TRY(check_no_capture());
  wait_for_context(call->context);
  forget_functions(module);
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  const cuModuleUnload_params parameters = {module};
  BEGIN(cuModuleUnload, CONTEXT, .parameters = &parameters);
  return END(unload(&call, module));
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name) {
  BEGIN(cuModuleGetGlobal_v2, CONTEXT);
  return END(find_variable(address, bytes, module, name));
}

// A library is a module in the context that was current when it was loaded.
CUresult cuLibraryLoadData(CUlibrary *library, const void *image, unsigned *jit_options, void **jit_values,
                           unsigned jit_count, unsigned *options, void **values, unsigned count) {
  const cuLibraryLoadData_params parameters = {library,   image,   jit_options, jit_values,
                                               jit_count, options, values,      count};
  BEGIN(cuLibraryLoadData, CONTEXT, .parameters = &parameters);
  CUmodule module;
  REQUIRE(load(&call, &module, image));
  *library = (CUlibrary)module;
  return END(CUDA_SUCCESS);
}

CUresult cuLibraryLoadFromFile(CUlibrary *library, const char *path, unsigned *jit_options, void **jit_values,
                               unsigned jit_count, unsigned *options, void **values, unsigned count) {
  const cuLibraryLoadFromFile_params parameters = {library,   path,    jit_options, jit_values,
                                                   jit_count, options, values,      count};
  BEGIN(cuLibraryLoadFromFile, CONTEXT, .parameters = &parameters);
  CUmodule module;
  REQUIRE(load_file(&call, &module, path));
  *library = (CUlibrary)module;
  return END(CUDA_SUCCESS);
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *bytes, CUlibrary library, const char *name) {
  BEGIN(cuLibraryGetGlobal, CONTEXT);
  return END(find_variable(address, bytes, (CUmodule)library, name));
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name) {
  BEGIN(cuLibraryGetKernel, DRIVER);
  CUfunction handle;
  REQUIRE(find_function(&handle, (CUmodule)library, name, NULL));
  *kernel = (CUkernel)handle;
  return END(CUDA_SUCCESS);
}

CUresult cuLibraryUnload(CUlibrary library) {
  const cuLibraryUnload_params parameters = {library};
  BEGIN(cuLibraryUnload, CONTEXT, .parameters = &parameters);
  return END(unload(&call, (CUmodule)library));
}
