// Guests that bring a CUPTI of their own, as Triton's Proton does.
//
// The driver serves one copy of CUPTI, and does not let go of it. So every function of another copy is redirected to
// the one in use, hooks included, and its client becomes a guest like any other.
#include <dlfcn.h>

#include "cupti/private.h"

// A child of a fork inherits it, with the hooks.
static void *cupti_in_use;

// A copy keeps its version, since programs compare that with the one that they were built for.
static void *function_in_use(const char *name) {
  if (!strcmp(name, "cuptiGetVersion")) return NULL;
  void *function = dlsym(LOAD(cupti_in_use), name);
  if (!function) dlerror();  // or the program would find this error
  return function;
}

// In a copy that has been redirected, as in the one in use, cuptiSubscribe is our hook.
static bool is_unshared_copy(const struct gl_object *object, const void *unused) {
  (void)unused;
  if (!gl_after_prefix(gl_object_soname(object), "libcupti")) return false;
  const ElfW(Sym) *subscribe = gl_object_definition(object, "cuptiSubscribe");
  if (!subscribe || ELF64_ST_TYPE(subscribe->st_info) != STT_FUNC) return false;
  return object->address + subscribe->st_value != (uintptr_t)gl_guest_subscribe;
}

// A statically linked CUPTI has no symbols, but it brings a rare import and the name of a kernel of its own.
static bool has_static_cupti(const struct gl_object *object, const void *unused) {
  (void)unused;
  if (!gl_object_imports(object, "acc_get_device_type") || !gl_object_imports(object, "dlmopen")) return false;
  return !gl_object_definition(object, "cuptiSubscribe") && gl_object_has_text(object, "__CuptiCnpEntryExit");
}

static const char *name_of(const struct gl_object *object) { return *object->path ? object->path : "the program"; }

const char *gl_guest_with_static_cupti(void) {
  struct gl_object owner;
  return gl_find_object(has_static_cupti, NULL, &owner) ? name_of(&owner) : NULL;
}

static bool share_with(const struct gl_object *copy) {
  if (gl_hook_each(copy, function_in_use)) return true;
  gl_say("cannot share CUPTI with %s (%m), so a profiler that uses it will fail: set GPULOG_TIMERS=off", copy->path);
  return false;
}

static void warn_of_static_cupti(const struct gl_object *object) {
  static bool warned;
  if (LOAD(warned) || !has_static_cupti(object, NULL)) return;
  STORE(warned, true);
  gl_say(
      "%s has a statically linked CUPTI, and its profiler will not work beside kernel timers: set GPULOG_TIMERS=off "
      "if you need it",
      name_of(object));
}

static void on_load(const struct gl_object *object) {
  if (is_unshared_copy(object, NULL)) {
    share_with(object);
  } else {
    warn_of_static_cupti(object);
  }
}

bool gl_guest_share_with_copies(void *library) {
  STORE(cupti_in_use, library);
  if (!gl_observe_loads(on_load)) return false;
  struct gl_object copy;
  while (gl_find_object(is_unshared_copy, NULL, &copy)) {
    if (!share_with(&copy)) break;
  }
  return true;
}
