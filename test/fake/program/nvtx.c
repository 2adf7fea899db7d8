#include "nvtx.h"

#include <dlfcn.h>

#include "program.h"

enum { ATTRIBUTES_VERSION = 3 };

static NvtxFunctionPointer core[NVTX_CBID_CORE_SIZE], domains[NVTX_CBID_CORE2_SIZE];

// A table has the addresses of the function pointers, and null for id 0.
static int module_table(unsigned module, NvtxFunctionPointer ***table, unsigned *size) {
  static NvtxFunctionPointer *core_table[NVTX_CBID_CORE_SIZE + 1], *domain_table[NVTX_CBID_CORE2_SIZE + 1];
  if (module != NVTX_CB_MODULE_CORE && module != NVTX_CB_MODULE_CORE2) return 0;
  const bool is_core = module == NVTX_CB_MODULE_CORE;
  *table = is_core ? core_table : domain_table;
  *size = is_core ? NVTX_CBID_CORE_SIZE : NVTX_CBID_CORE2_SIZE;
  for (unsigned id = 1; id < *size; id++) (*table)[id] = is_core ? &core[id] : &domains[id];
  return 1;
}

static const void *export_table(uint32_t id) {
  static const NvtxExportTableCallbacks callbacks = {sizeof callbacks, (NvtxFunctionPointer)module_table};
  return id == NVTX_ETID_CALLBACKS ? &callbacks : NULL;
}

void nvtx_initialize(void) {
  const char *path = getenv("NVTX_INJECTION64_PATH");
  EXPECT(path);
  EXPECT(dlopen(path, RTLD_LAZY));
  int (*initialize)(const void *(*)(uint32_t)) = function_in(path, "InitializeInjectionNvtx2");
  EXPECT(initialize(export_table));
}

static nvtxEventAttributes_t attributes_of(int type, const void *message) {
  return (nvtxEventAttributes_t){
      .version = ATTRIBUTES_VERSION,
      .size = sizeof(nvtxEventAttributes_t),
      .messageType = type,
      .message = message,
  };
}

// Calls an entry of a table as a function of some type, or gives 0 if the entry is empty.
#define CALL(entry, type, ...) ((entry) ? ((__typeof__(type))(entry))(__VA_ARGS__) : 0)

int nvtx_push(const char *name) { return CALL(core[NVTX_CBID_CORE_RangePushA], &nvtx_push, name); }

int nvtx_push_wide(const wchar_t *name) { return CALL(core[NVTX_CBID_CORE_RangePushW], &nvtx_push_wide, name); }

int nvtx_push_message(int type, const void *message) {
  const nvtxEventAttributes_t attributes = attributes_of(type, message);
  return CALL(core[NVTX_CBID_CORE_RangePushEx], int (*)(const nvtxEventAttributes_t *), &attributes);
}

int nvtx_pop(void) { return CALL(core[NVTX_CBID_CORE_RangePop], &nvtx_pop); }

void *nvtx_domain(const char *name) { return CALL(domains[NVTX_CBID_CORE2_DomainCreateA], &nvtx_domain, name); }

void *nvtx_domain_wide(const wchar_t *name) {
  return CALL(domains[NVTX_CBID_CORE2_DomainCreateW], &nvtx_domain_wide, name);
}

void *nvtx_register(void *domain, const char *text) {
  return CALL(domains[NVTX_CBID_CORE2_DomainRegisterStringA], &nvtx_register, domain, text);
}

void *nvtx_register_wide(void *domain, const wchar_t *text) {
  return CALL(domains[NVTX_CBID_CORE2_DomainRegisterStringW], &nvtx_register_wide, domain, text);
}

int nvtx_push_in(void *domain, int type, const void *message) {
  const nvtxEventAttributes_t attributes = attributes_of(type, message);
  return CALL(domains[NVTX_CBID_CORE2_DomainRangePushEx], int (*)(void *, const nvtxEventAttributes_t *), domain,
              &attributes);
}

int nvtx_pop_in(void *domain) { return CALL(domains[NVTX_CBID_CORE2_DomainRangePop], &nvtx_pop_in, domain); }
