// Modules from `gpu-exporter instrument`, which get the log in a variable as they load.
#include <gpulog/host.h>

#include "../program.h"

static bool holds_the_log(const struct gpu *gpu, CUdeviceptr variable) {
  gpulog_t value = NULL;
  CHECK(cuMemcpyDtoHAsync_v2(&value, variable, sizeof(void *), gpu->stream));
  synchronize(gpu);
  return value && value == gpulog_open();
}

static bool module_has_log(const struct gpu *gpu, CUmodule module) {
  CUdeviceptr variable;
  CHECK(cuModuleGetGlobal_v2(&variable, &(size_t){0}, module, "gpulog_probes"));
  return holds_the_log(gpu, variable);
}

static bool library_has_log(const struct gpu *gpu, CUlibrary library) {
  CUdeviceptr variable;
  CHECK(cuLibraryGetGlobal(&variable, &(size_t){0}, library, "gpulog_probes"));
  return holds_the_log(gpu, variable);
}

// The argument is a file that holds probed_ptx.
SCENARIO(probed_modules) {
  const struct gpu gpu = open_gpu(0);
  CUmodule module;
  CHECK(cuModuleLoadData(&module, probed_ptx));
  report("cuModuleLoadData", module_has_log(&gpu, module));
  CHECK(cuModuleLoadDataEx(&module, probed_ptx, 0, NULL, NULL));
  report("cuModuleLoadDataEx", module_has_log(&gpu, module));
  CHECK(cuModuleLoad(&module, arguments[0]));
  report("cuModuleLoad", module_has_log(&gpu, module));

  CUlibrary library;
  CHECK(cuLibraryLoadData(&library, probed_ptx, NULL, NULL, 0, NULL, NULL, 0));
  report("cuLibraryLoadData", library_has_log(&gpu, library));
  CHECK(cuLibraryLoadFromFile(&library, arguments[0], NULL, NULL, 0, NULL, NULL, 0));
  report("cuLibraryLoadFromFile", library_has_log(&gpu, library));
}

// The CUDA runtime loads each of a program's own fat binaries as a library, and a question about
// one would unpack it.
SCENARIO(probed_fat_binaries) {
  const struct gpu gpu = open_gpu(0);
  const struct {
    uint32_t magic, version;
    const char *code;
  } wrapper = {0x466243b1, 1, probed_ptx};

  CUmodule module;
  CHECK(cuModuleLoadFatBinary(&module, &wrapper));
  report("as a module", module_has_log(&gpu, module));
  CUlibrary library;
  CHECK(cuLibraryLoadData(&library, &wrapper, NULL, NULL, 0, NULL, NULL, 0));
  report("as the runtime's library", library_has_log(&gpu, library));
}
