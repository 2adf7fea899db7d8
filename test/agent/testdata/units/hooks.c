// Hooks. The arguments are builds of hooked.c, and of caller.c twice.
#include <dlfcn.h>
#include <errno.h>

#include "units.h"

enum { REAL_SUM = 1 + 2, HOOKED_SUM = 10 + 20 };

static int ten(void) { return 10; }
static int twenty(void) { return 20; }
static const struct gl_hook hooks[] = {{"first", ten}, {"absent", ten}, {"second", twenty}};

static int call(void *object, const char *name) {
  int (*function)(void) = dlsym(object, name);
  return function();
}

static bool hooked;

// Loads an object again and again until the hooks are in, and returns its last load.
static void *keep_loading(void *path) {
  void *object = dlopen(path, RTLD_NOW);
  while (!LOAD(hooked)) {
    dlclose(object);
    object = dlopen(path, RTLD_NOW);
  }
  return object;
}

UNIT(hook) {
  void *library = dlopen(arguments[0], RTLD_NOW);
  void *early = dlopen(arguments[1], RTLD_NOW);
  EXPECT_EQUAL("before", call(early, "sum"), REAL_SUM);
  pthread_t loader;
  pthread_create(&loader, NULL, keep_loading, arguments[2]);
  usleep(1000);

  EXPECT(gl_hook(library, hooks, COUNT(hooks)));
  STORE(hooked, true);
  void *late;
  pthread_join(loader, &late);
  EXPECT_EQUAL("through dlsym", call(library, "first"), 10);
  EXPECT_EQUAL("from an object that was loaded", call(early, "sum"), HOOKED_SUM);
  EXPECT_EQUAL("from one that was being loaded", call(late, "sum"), HOOKED_SUM);
}

// The last object cannot be written to.
UNIT(hook_fails) {
  void *library = dlopen(arguments[0], RTLD_NOW);
  void *early = dlopen(arguments[1], RTLD_NOW);
  void *late = dlopen(arguments[2], RTLD_NOW);
  EXPECT(!gl_hook(library, hooks, COUNT(hooks)));
  EXPECT_EQUAL("errno", errno, EACCES);
  EXPECT_EQUAL("through dlsym", call(library, "first"), 1);
  EXPECT_EQUAL("from the first object", call(early, "sum"), REAL_SUM);
  EXPECT_EQUAL("from the last", call(late, "sum"), REAL_SUM);
}
