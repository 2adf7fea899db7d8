// The symbols that NCCL looks up in a plugin, which lead to another plugin if our offer has hidden one.
//
// Only once NCCL asks is it known which network plugin it has loaded, and where it would have searched. So the symbols
// are indirect: the loader calls a function to get each one's address, which may be null.
#include <dlfcn.h>
#include <limits.h>
#include <strings.h>

#include "nccl/private.h"

#define VERSIONS(V) V(1) V(2) V(3) V(4) V(5) V(6) V(7) V(8)
#define SYMBOL_NAME(version) "ncclProfiler_v" #version,

static const char *const symbols[] = {VERSIONS(SYMBOL_NAME)};

static bool has_name(const struct gl_object *object, const void *prefix) {
  return gl_after_prefix(basename(object->path), prefix);
}

bool gl_nccl_find(struct gl_object *nccl) { return gl_find_object(has_name, "libnccl.so", nccl); }

// Returns the folders in which the loader searches for a library's sake, to be freed, or null.
static Dl_serinfo *search_path_of(void *library) {
  Dl_serinfo size;
  if (dlinfo(library, RTLD_DI_SERINFOSIZE, &size)) return NULL;
  Dl_serinfo *folders = calloc(1, size.dls_size > sizeof size ? size.dls_size : sizeof size);
  if (!folders) return NULL;
  *folders = size;
  if (!dlinfo(library, RTLD_DI_SERINFO, folders)) return folders;
  free(folders);
  return NULL;
}

// NCCL's search has folders that ours lacks: its own run path, and that of the library which loaded it.
static void *plugin_on_search_path(void) {
  struct gl_object nccl;
  void *library = gl_nccl_find(&nccl) ? dlopen(nccl.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (!library) return NULL;
  Dl_serinfo *folders = search_path_of(library);
  dlclose(library);
  if (!folders) return NULL;

  void *plugin = NULL;
  const Dl_serpath *folder = folders->dls_serpath;
  for (unsigned i = 0; i < folders->dls_cnt && !plugin; i++) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" DEFAULT_PLUGIN, folder[i].dls_name);
    if (!access(path, R_OK)) plugin = dlopen(path, RTLD_NOW);
  }
  free(folders);
  return plugin;
}

static bool is_network_plugin_with_profiler(const struct gl_object *object, const void *named) {
  const bool is_named = named && *object->path && strstr(named, basename(object->path));
  if (!is_named && !has_name(object, "libnccl-net")) return false;
  for (size_t i = 0; i < COUNT(symbols); i++) {
    if (gl_object_definition(object, symbols[i])) return true;
  }
  return false;
}

static void *plugin_in_network_plugin(void) {
  struct gl_object network;
  if (!gl_find_object(is_network_plugin_with_profiler, gl_env("NCCL_NET_PLUGIN"), &network)) return NULL;
  return dlopen(network.path, RTLD_LAZY | RTLD_NOLOAD);
}

// Returns the library in which NCCL would have looked without our offer, or null. It stays loaded.
static void *hidden_plugin(void) {
  const char *named = gl_env("NCCL_PROFILER_PLUGIN");
  if (named && strstr(named, OWN_NAME)) return NULL;
  if (named && !strcasecmp(named, "STATIC_PLUGIN")) return RTLD_NEXT;  // NCCL is searching the whole program
  void *plugin = plugin_on_search_path();
  return plugin ? plugin : plugin_in_network_plugin();
}

static const void *choose(int version) {
  void *other = hidden_plugin();
  if (other) return dlsym(other, symbols[version - 1]);
  const void *(*first_copy)(int) = gl_first_copy("gpulog_nccl_plugin", gpulog_nccl_plugin);
  return first_copy ? first_copy(version) : gpulog_nccl_plugin(version);
}

// The compiler knows only indirect functions. NCCL takes the address as that of a struct.
typedef void indirect_symbol(void);

#define DEFINE_SYMBOL(version)                                                                                         \
  __attribute__((used)) static indirect_symbol *choose_v##version(void) { return (indirect_symbol *)choose(version); } \
  EXPORT indirect_symbol ncclProfiler_v##version __attribute__((ifunc("choose_v" #version)));

VERSIONS(DEFINE_SYMBOL)
