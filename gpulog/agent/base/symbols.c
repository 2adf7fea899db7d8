// Looking up functions at run time, so that the library builds and loads without a driver or a toolkit.
#include <dlfcn.h>

#include "base/base.h"

bool gl_bind(void *library, const struct gl_symbol *symbols, size_t count, void *table) {
  bool complete = true;
  for (size_t i = 0; i < count; i++) {
    void *function = dlsym(library, symbols[i].name);
    memcpy((char *)table + symbols[i].offset, (void *)&function, sizeof function);
    if (!function) complete = false;
  }
  return complete;
}

// Loading a library runs its constructors, so threads do not take turns at it. Each that finds no
// table makes one, and the first is kept.
void gl_publish(const void **shared, const void *table, size_t size) {
  void *copy = malloc(size);
  if (!copy) return;
  memcpy(copy, table, size);
  const void *none = NULL;
  if (!REPLACE(*shared, none, copy)) free(copy);
}

void *gl_first_copy(const char *name, void *own) {
  void *first = dlopen("libgpulog.so", RTLD_LAZY | RTLD_NOLOAD);
  void *entry = first ? dlsym(first, name) : NULL;
  return entry == own ? NULL : entry;
}
