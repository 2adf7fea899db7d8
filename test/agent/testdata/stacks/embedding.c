// Loads Python privately, and launches before, while and after it runs. Usage: embedding LIBPYTHON
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

void stacks_start(void);
uint32_t stacks_here(void);

static void launch(const char *label) { printf("{\"Label\": \"%s\", \"ID\": %u}\n", label, stacks_here()); }

// Python's PyMethodDef.
struct method {
  const char *name;
  void *(*function)(void *, void *);
  int flags;
  const char *help;
};

static void *python;
#define CALL(type, name, ...) ((type(*)())dlsym(python, #name))(__VA_ARGS__)

static void *launch_from_python(void *module, void *no_arguments) {
  launch("inside");
  return CALL(void *, PyLong_FromLong, 0L);
}

int main(int count, char **arguments) {
  enum { NO_ARGUMENTS = 4 };
  static struct method methods[] = {{"launch", launch_from_python, NO_ARGUMENTS}, {0}};
  python = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
  stacks_start();
  launch("before");
  CALL(void, Py_InitializeEx, 0);
  launch("between calls");
  CALL(int, PyModule_AddFunctions, CALL(void *, PyImport_AddModule, "__main__"), methods);
  CALL(int, PyRun_SimpleString, "def step(): launch()\nstep()");
  CALL(int, Py_FinalizeEx);
  dlclose(python);
  stacks_here();
  return 0;
}
