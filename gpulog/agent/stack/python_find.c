// Finds the process's Python, and checks that it is one whose layout is known.
#include <dlfcn.h>

#include "stack/python.h"

struct gl_python gl_python GL_STATE __attribute__((aligned(64)));

enum { CACHED_STACKS = 32768, CACHED_FRAMES = 16384, CACHED_CODE = 2048 };

#if defined(__x86_64__) || defined(__aarch64__)
#define KNOWN_MACHINE true
#else
#define KNOWN_MACHINE false
#endif

// Each of these functions is only in a build that is not verified. One that traces references fails has_layout.
static const struct {
  const char *function;
  const char *build;
} other_builds[] = {
    {"PyPy_IsInitialized", "PyPy"},
    {"_Py_DecRefShared", "a free-threaded build"},
    {"_Py_NegativeRefcount", "a debug build"},
};

// Returns 0 if the object does not define it.
static uintptr_t address_of(const struct gl_object *python, const char *name) {
  const ElfW(Sym) *symbol = gl_object_definition(python, name);
  return symbol ? python->address + symbol->st_value : 0;
}

// A program may hold a copy of a library's variable, which is then the one in use.
static uintptr_t variable_of(const struct gl_object *python, const char *name) {
  struct gl_object first;
  const bool found = gl_find_object(gl_object_defines, name, &first);
  return address_of(found && !*first.path ? &first : python, name);
}

static bool is_python(const struct gl_object *object, const void *unused) {
  (void)unused;
  return gl_object_defines(object, "PyGILState_GetThisThreadState") || gl_object_defines(object, "PyPy_IsInitialized");
}

// Returns the minor version of a final release of Python 3, or else 0.
static unsigned minor_version(const struct gl_object *python) {
  enum { FINAL_RELEASE = 0xf0 };
  const unsigned long *number = (const void *)address_of(python, "Py_Version");
  if (number) return *number >> 24 == 3 && (*number & 0xff) == FINAL_RELEASE ? *number >> 16 & 0xff : 0;

  // Before 3.11 there is only text, such as "3.10.12 (main, ..." or "3.10.0rc1 (...".
  const char *(*version_text)(void) = (void *)address_of(python, "Py_GetVersion");
  const char *micro = version_text ? gl_after_prefix(version_text(), "3.10.") : NULL;
  if (!micro) return 0;
  const char after = micro[strspn(micro, "0123456789")];
  return after == ' ' || after == '+' ? 10 : 0;
}

static bool agrees_with_debug_offsets(const struct gl_python_layout *layout, const char *table) {
  if (!table || memcmp(table, "xdebugpy", 8) != 0) return false;
  const u64 *frame = (const void *)(table + layout->debug_frame_previous);
  return !*(const u64 *)(table + GL_PY_DEBUG_FREE_THREADED) &&
         *(const u64 *)(table + layout->debug_thread_frame) == layout->thread_frame &&
         *(const u64 *)(table + layout->debug_code_file) == layout->code_file && frame[0] == layout->frame_previous &&
         frame[1] == layout->frame_code && frame[2] == layout->frame_instruction;
}

static bool has_layout(const struct gl_object *python, const struct gl_python *found) {
  if (!found->code_type || !found->is_finalizing) return false;
  if (gl_peek_word(NULL, found->code_type + GL_PY_TYPE_BASIC_SIZE) != found->layout.code_bytes) return false;
  if (!found->layout.debug_thread_frame) return true;
  return agrees_with_debug_offsets(&found->layout, (const char *)variable_of(python, "_PyRuntime"));
}

// Fills in `found`, or returns what the Python is instead.
static const char *recognise(const struct gl_object *python, struct gl_python *found) {
  for (size_t i = 0; i < COUNT(other_builds); i++) {
    if (gl_object_defines(python, other_builds[i].function)) return other_builds[i].build;
  }
  const unsigned minor = minor_version(python);
  for (size_t i = 0; i < COUNT(gl_python_layouts); i++) {
    if (gl_python_layouts[i].minor == minor) found->layout = gl_python_layouts[i];
  }
  if (!found->layout.minor) return "another version, or a pre-release";

  found->thread_state = (void *)address_of(python, "PyGILState_GetThisThreadState");
  found->is_finalizing = (void *)address_of(python, minor >= 13 ? "Py_IsFinalizing" : "_Py_IsFinalizing");
  found->code_type = variable_of(python, "PyCode_Type");
  return KNOWN_MACHINE && has_layout(python, found) ? NULL : "a build with another layout";
}

bool gl_python_start(void) {
  struct gl_object python;
  if (!gl_find_object(is_python, NULL, &python)) return true;

  struct gl_python found = {0};
  const char *other = recognise(&python, &found);
  if (other) {
    GL_SAY_ONCE("launches get no stacks, which need an ordinary build of CPython 3.10 to 3.14: this is %s", other);
    return false;
  }
  const bool has_caches = gl_cache_make(&found.stacks, CACHED_STACKS) && gl_cache_make(&found.frames, CACHED_FRAMES) &&
                          gl_cache_make(&found.lasting_code, CACHED_CODE);
  if (!has_caches) return false;

  // The handle is never closed, so that a program which unloads Python leaves its functions in place.
  if (*python.path) (void)dlopen(python.path, RTLD_LAZY | RTLD_NOLOAD);
  gl_readers_start();
  gl_python = found;
  return true;
}
