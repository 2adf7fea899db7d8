// Finding the CUPTI that the workload has, or would load. `gpu-exporter check` looks in the same
// places, and test/agent/search_test.go holds both to them.
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>

#include "cupti/private.h"

enum { OLDEST_MAJOR = 12 };

// What the loaded objects tell. A path is empty if none does.
struct clues {
  char cupti[PATH_MAX];
  char python_packages[PATH_MAX];
  char runtime_folder[PATH_MAX];
  int runtime_major;
};

static int gather_clues(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size;
  struct clues *clues = data;
  const char *path = object->dlpi_name;
  const char *last_slash = strrchr(path, '/');
  if (!last_slash) return 0;

  // Of several copies, the first is the likeliest to be the framework's own.
  if (!*clues->cupti && gl_after_prefix(last_slash, "/libcupti")) snprintf(clues->cupti, PATH_MAX, "%s", path);

  // Any site-packages or dist-packages will do, but best is one that NVIDIA's libraries came from.
  const char *packages = strstr(path, "-packages/");
  if (packages && (!*clues->python_packages || strstr(path, "/nvidia/"))) {
    const int length = (int)(packages - path + strlen("-packages"));
    snprintf(clues->python_packages, PATH_MAX, "%.*s", length, path);
  }

  const char *runtime_version = gl_after_prefix(last_slash, "/libcudart.so.");
  if (runtime_version) {
    clues->runtime_major = (int)strtol(runtime_version, NULL, 10);
    snprintf(clues->runtime_folder, PATH_MAX, "%.*s", (int)(last_slash - path), path);
  }
  return 0;
}

static void *load_from(const char *root, const char *folders, const char *soname) {
  if (!root || !*root) return NULL;
  char pattern[2 * PATH_MAX];
  snprintf(pattern, sizeof pattern, "%s/%s/%s", root, folders, soname);
  glob_t found;
  if (glob(pattern, GLOB_BRACE, NULL, &found)) return NULL;
  void *library = dlopen(found.gl_pathv[0], RTLD_LAZY);
  globfree(&found);
  return library;
}

// Python's wheels come before the system's copy: a framework that is imported later gets the one
// that we loaded, and must find the version that it was built for.
static void *load_major(const struct clues *clues, int major) {
  const char *toolkit_folders = "{extras/CUPTI/lib64,lib64,lib,targets/*/lib}";
  char soname[32];
  snprintf(soname, sizeof soname, "libcupti.so.%d", major);
  void *library = load_from(clues->python_packages, "nvidia/*/lib", soname);
  if (!library) library = load_from(clues->runtime_folder, ".", soname);
  if (!library) library = dlopen(soname, RTLD_LAZY);
  if (!library) library = load_from(gl_env("CUDA_HOME"), toolkit_folders, soname);
  if (!library) library = load_from("/usr/local/cuda", toolkit_folders, soname);
  return library;
}

static int driver_major(void) {
  int version = 0;
  gl_cuda()->DriverGetVersion(&version);
  return version / 1000;
}

void *gl_cupti_find(void) {
  static struct clues clues;  // too large for a stack; this runs once
  dl_iterate_phdr(gather_clues, &clues);
  if (*clues.cupti) return dlopen(clues.cupti, RTLD_LAZY);
  if (gl_env("GPULOG_CUPTI")) return dlopen(gl_env("GPULOG_CUPTI"), RTLD_LAZY);

  const int newest = clues.runtime_major >= OLDEST_MAJOR ? clues.runtime_major : driver_major();
  for (int major = newest; major >= OLDEST_MAJOR; major--) {
    void *library = load_major(&clues, major);
    if (library) return library;
  }
  return NULL;
}
