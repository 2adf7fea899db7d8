// Preloaded, it refuses to change the protection of the object that REFUSED_OBJECT names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int mprotect(void *page, size_t bytes, int protection) {
  Dl_info object;
  if (dladdr(page, &object) && strstr(object.dli_fname, getenv("REFUSED_OBJECT"))) {
    errno = EACCES;
    return -1;
  }
  return (int)syscall(SYS_mprotect, page, bytes, protection);
}
