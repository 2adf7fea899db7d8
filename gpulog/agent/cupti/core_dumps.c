// CUDA's core dumps, which the driver switches off in a process where CUPTI has had a client.
#include "cupti/private.h"

static bool is_on(const char *variable) {
  const char *value = gl_env(variable);
  return value && strcmp(value, "0") != 0;
}

static bool program_sets_core_dumps(const struct gl_object *object, const void *unused) {
  (void)unused;
  if (*object->path) return false;  // a library may import these with no wish to call them
  return gl_object_imports(object, "cuCoredumpSetAttribute") ||
         gl_object_imports(object, "cuCoredumpSetAttributeGlobal");
}

// The driver reads its variables only after it has injected us, so it cannot be asked.
const char *gl_core_dumps_asked_for(void) {
  if (is_on("CUDA_ENABLE_COREDUMP_ON_EXCEPTION")) return "CUDA_ENABLE_COREDUMP_ON_EXCEPTION is set";
  if (is_on("CUDA_ENABLE_USER_TRIGGERED_COREDUMP")) return "CUDA_ENABLE_USER_TRIGGERED_COREDUMP is set";
  struct gl_object program;
  return gl_find_object(program_sets_core_dumps, NULL, &program) ? "the program calls cuCoredumpSetAttribute" : NULL;
}

void gl_on_core_dump_setting(const void *parameters) {
  const struct core_dump_parameters *call = parameters;
  const bool is_a_switch = call->setting == CORE_DUMP_ON_EXCEPTION || call->setting == CORE_DUMP_ON_TRIGGER;
  if (!is_a_switch || !*(const bool *)call->value) return;
  GL_SAY_ONCE(
      "the program asks for CUDA's core dumps, which do not work once kernel timers have started: set "
      "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1, which keeps the timers off");
}
