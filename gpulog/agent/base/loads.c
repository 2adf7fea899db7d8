// Learning of a library while it is being loaded, before dlopen returns and before it can be used.
//
// The loader has no call for that, and a hook on dlopen would change whose search path it uses. But the constructors
// of a C++ library register its destructors, with a function that is told which library they belong to.
#include "base/base.h"

#define REGISTER_DESTRUCTOR "__cxa_atexit"

// A child of a fork inherits the hook, so it needs this.
static int (*register_destructor)(void (*destructor)(void *), void *argument, void *library);

static struct { void (*observer)(const struct gl_object *object); } state GL_STATE;

static int read_load_count(struct dl_phdr_info *loaded, size_t size, void *count) {
  (void)size;
  *(u64 *)count = loaded->dlpi_adds;
  return 1;
}

// A library registers many destructors in a row. Another may be loaded at its address later.
static bool is_as_last_time(const void *library) {
  static __thread const void *last_library;
  static __thread u64 last_loads;
  u64 loads = 0;
  dl_iterate_phdr(read_load_count, &loads);
  const bool same = library == last_library && loads == last_loads;
  last_library = library;
  last_loads = loads;
  return same;
}

static int on_registration(void (*destructor)(void *), void *argument, void *library) {
  void (*observer)(const struct gl_object *) = LOAD(state.observer);
  struct gl_object object;
  if (observer && !is_as_last_time(library) && gl_find_object(gl_object_holds, library, &object)) observer(&object);
  return LOAD(register_destructor)(destructor, argument, library);
}

bool gl_observe_loads(void (*observer)(const struct gl_object *object)) {
  struct gl_object libc;  // or whatever stands in front of it
  if (!gl_find_object(gl_object_defines, REGISTER_DESTRUCTOR, &libc)) return false;
  ElfW(Sym) *symbol = gl_object_definition(&libc, REGISTER_DESTRUCTOR);
  STORE(register_destructor, (void *)(libc.address + symbol->st_value));
  STORE(state.observer, observer);
  return gl_hook_later_callers(&libc, symbol, on_registration);
}
