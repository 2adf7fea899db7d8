// An OpenCL loader layer that times every kernel and transfer, when OPENCL_LAYERS names the library.
#include "opencl/private.h"

// The loader sets them up once, and a child of a fork inherits them.
function_table gl_opencl_next;
static function_table own_table;

bool gl_opencl_attach(void) {
  if (gl_timers_off() || !gl_start(GL_EXISTING_FOLDER)) return false;
  gl_capture_report(GL_CAPTURING);
  return true;
}

int gl_opencl_answer(const void *value, size_t value_size, size_t size, void *answer, size_t *answer_size) {
  if (answer && size < value_size) return ERROR_INVALID_VALUE;
  if (answer) memcpy(answer, value, value_size);
  if (answer_size) *answer_size = value_size;
  return 0;
}

EXPORT int clGetLayerInfo(unsigned question, size_t size, void *answer, size_t *answer_size) {
  const unsigned version = LAYER_VERSION;
  if (question != ASK_LAYER_VERSION) return ERROR_INVALID_VALUE;
  return gl_opencl_answer(&version, sizeof version, size, answer, answer_size);
}

// Returns the function below, if we have no wrapper for it.
static void *wrapper_of(unsigned index) {
  void *const *const wrappers[] = {gl_opencl_queue_wrappers, gl_opencl_enqueue_wrappers, gl_opencl_hiding_wrappers,
                                   gl_opencl_reference_wrappers};
  for (size_t i = 0; i < COUNT(wrappers); i++) {
    if (wrappers[i][index]) return wrappers[i][index];
  }
  return gl_opencl_next[index];
}

EXPORT int clInitLayer(unsigned next_size, void *const *next, unsigned *own_size, void ***own) {
  static bool called;
  __typeof__(&clInitLayer) first_copy = gl_first_copy("clInitLayer", clInitLayer);
  if (first_copy) return first_copy(next_size, next, own_size, own);
  if (!next || !own_size || !own) return ERROR_INVALID_VALUE;
  const bool in_the_chain_already = EXCHANGE(called, true);
  if (in_the_chain_already) return ERROR_INVALID_VALUE;

  *own_size = next_size < TABLE_SIZE ? next_size : TABLE_SIZE;
  for (unsigned i = 0; i < *own_size; i++) {
    gl_opencl_next[i] = next[i];
    own_table[i] = next[i] ? wrapper_of(i) : NULL;
  }
  *own = own_table;
  return 0;
}
