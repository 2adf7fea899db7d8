// NVTX as its headers implement it: tables of functions, which an injected library fills in.
#ifndef FAKE_PROGRAM_NVTX_H
#define FAKE_PROGRAM_NVTX_H

#include <wchar.h>

#include "../api/nvtx.h"

// Loads the library that NVTX_INJECTION64_PATH names. Functions that it leaves out do nothing.
void nvtx_initialize(void);

int nvtx_push(const char *name);
int nvtx_push_wide(const wchar_t *name);
int nvtx_push_message(int type, const void *message);
int nvtx_pop(void);

void *nvtx_domain(const char *name);
void *nvtx_domain_wide(const wchar_t *name);
void *nvtx_register(void *domain, const char *text);
void *nvtx_register_wide(void *domain, const wchar_t *text);
int nvtx_push_in(void *domain, int type, const void *message);
int nvtx_pop_in(void *domain);

#endif
