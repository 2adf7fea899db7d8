// Gives the log to modules from `gpu-exporter instrument` as they load, so that their kernels need
// no new argument.
#include "cupti/private.h"

enum { FAT_BINARY_WRAPPER = 0x466243b1 };  // the first word of one

typedef int (*find_variable_fn)(void **variable, size_t *bytes, void *loaded, const char *name);

static void bind_probes(find_variable_fn find_variable, const struct load_parameters *call) {
  static __thread bool binding;  // opening the log loads a module too
  void *context = NULL;
  if (binding || gl_cuda()->CtxGetCurrent(&context) || !context) return;

  GL_OWN_CALLS();
  void *variable;
  size_t bytes = 0;
  if (find_variable(&variable, &bytes, *call->loaded, "gpulog_probes") || bytes != sizeof(void *)) return;
  binding = true;
  gl_device_log_bind(variable);
  binding = false;
}

void gl_on_module_load(const void *parameters) { bind_probes(gl_cuda()->ModuleGetGlobal_v2, parameters); }

void gl_on_library_load_file(const void *parameters) { bind_probes(gl_cuda()->LibraryGetGlobal, parameters); }

// The runtime loads every fat binary in the program as a library, and asking about one unpacks it.
void gl_on_library_load_data(const void *parameters) {
  const struct load_parameters *call = parameters;
  uint32_t first_word;
  memcpy(&first_word, call->image, sizeof first_word);  // PTX is text, and need not be aligned
  if (first_word != FAT_BINARY_WRAPPER) bind_probes(gl_cuda()->LibraryGetGlobal, call);
}
