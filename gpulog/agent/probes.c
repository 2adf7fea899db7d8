// Gives the log to modules from `gpu-exporter instrument` as they load, so that their kernels need
// no new argument.
#include "cupti.h"

void gl_module_loaded(uint32_t call, const void *parameters) {
  static __thread bool inside;  // opening the log loads a module too
  const struct {
    void **loaded;
    const uint32_t *image;
  } *p = parameters;
  // The runtime loads every fat binary in the program as a library, and asking about one unpacks it.
  enum { FATBIN_WRAPPER = 0x466243b1 };
  void *context = NULL, *global;
  size_t bytes = 0;
  if (inside || (call == CALL_LIBRARY_LOAD_DATA && *p->image == FATBIN_WRAPPER) || cu.CtxGetCurrent(&context) ||
      !context)
    return;
  RELAXED;
  const bool library = call == CALL_LIBRARY_LOAD_DATA || call == CALL_LIBRARY_LOAD_FILE;
  if ((library ? cu.LibraryGetGlobal : cu.ModuleGetGlobal_v2)(&global, &bytes, *p->loaded, "gpulog_probes") ||
      bytes != 8)
    return;
  inside = true;
  gl_device_bind(global);
  inside = false;
}
