// Finding the CUPTI that the workload has, or would load.
#include "cupti.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>

struct survey {
  int major;  // of the CUDA runtime in use
  char cupti[PATH_MAX], packages[PATH_MAX], runtime[PATH_MAX];
};

static int look(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size;
  struct survey *s = data;
  const char *path = object->dlpi_name, *base = strrchr(path, '/'), *packages = strstr(path, "-packages/");
  if (!base) return 0;
  if (!strncmp(base, "/libcupti", 9)) snprintf(s->cupti, PATH_MAX, "%s", path);
  if (packages && (!*s->packages || strstr(path, "/nvidia/")))
    snprintf(s->packages, PATH_MAX, "%.*s", (int)(packages - path + 9), path);
  if (!strncmp(base, "/libcudart.so.", 14)) {
    s->major = (int)strtol(base + 14, NULL, 10);
    snprintf(s->runtime, PATH_MAX, "%.*s", (int)(base - path), path);
  }
  return 0;
}

static void *load(const char *root, const char *folders, int major) {
  char pattern[2 * PATH_MAX];
  glob_t found;
  if (!root || !*root) return NULL;
  snprintf(pattern, sizeof pattern, "%s/%s/libcupti.so.%d", root, folders, major);
  if (glob(pattern, GLOB_BRACE, NULL, &found)) return NULL;
  void *library = dlopen(found.gl_pathv[0], RTLD_LAZY);
  globfree(&found);
  return library;
}

// Python's wheels come before the system's copy: a framework that is imported later gets the one
// that we loaded, and must find the version that it was built for.
void *gl_find_cupti(void) {
  static struct survey s;
  dl_iterate_phdr(look, &s);
  if (*s.cupti) return dlopen(s.cupti, RTLD_LAZY);
  if (gl_env("GPULOG_CUPTI")) return dlopen(gl_env("GPULOG_CUPTI"), RTLD_LAZY);
  int driver = 0;
  cu.DriverGetVersion(&driver);
  const char *toolkit = "{extras/CUPTI/lib64,lib64,lib,targets/*/lib}";
  void *library = NULL;
  for (int major = s.major >= 12 ? s.major : driver / 1000; major >= 12 && !library; major--) {
    char soname[32];
    snprintf(soname, sizeof soname, "libcupti.so.%d", major);
    library = load(s.packages, "nvidia/*/lib", major);
    if (!library) library = load(s.runtime, ".", major);
    if (!library) library = dlopen(soname, RTLD_LAZY);
    if (!library) library = load(gl_env("CUDA_HOME"), toolkit, major);
    if (!library) library = load("/usr/local/cuda", toolkit, major);
  }
  return library;
}
