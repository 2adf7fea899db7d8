// For the libraries that stand for the least that a tool can cost.
#ifndef LOAD_CUPTI_H
#define LOAD_CUPTI_H

#include <dlfcn.h>
#include <stdlib.h>

static inline void *load_cupti(void) {
  void *cupti = dlopen("libcupti.so.13", RTLD_LAZY);
  if (!cupti) cupti = dlopen("/usr/local/cuda/extras/CUPTI/lib64/libcupti.so", RTLD_LAZY);
  if (!cupti) cupti = dlopen("/usr/local/cuda/lib64/libcupti.so", RTLD_LAZY);
  if (!cupti) abort();
  return cupti;
}

#endif
