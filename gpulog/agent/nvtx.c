// NVTX push and pop ranges as regions, when NVTX_INJECTION64_PATH names the library.
#include "agent.h"

enum { DEPTH = 64, ASCII = 1, WIDE = 2, REGISTERED = 3 };

struct attributes {
  uint16_t version, size;
  uint32_t unused[7];
  int32_t message_type;
  const void *message;
};

struct range {
  const void *domain;
  unsigned generation;
  struct gl_region region;
};

static __thread int depth, too_deep;
static __thread struct range *ranges;
static pthread_key_t ranges_key;  // frees them when their thread ends

static int push(const void *domain, const char *name) {
  if (!ranges) pthread_setspecific(ranges_key, ranges = malloc(DEPTH * sizeof *ranges));
  if (!ranges || depth == DEPTH || !gl_open(false)) {
    gl_drop(GPULOG_TRACER, 1);
    return depth + too_deep++;
  }
  ranges[depth] = (struct range){domain, gl_log.generation, {.name = gl_name(name && *name ? name : "unnamed")}};
  gl_region_begin(&ranges[depth].region, &(struct gl_caller){.bits = 0});
  return depth++;
}

// Each domain has a stack of its own.
static int domain_pop(const void *domain) {
  if (too_deep) return depth + --too_deep;
  int i = depth - 1;
  while (i >= 0 && ranges[i].domain != domain) i--;
  if (i < 0) return -1;
  if (ranges[i].generation == gl_log.generation && gl_region_end(&ranges[i].region))
    WRITE_RECORD(GL_REGION, ranges[i].region);
  memmove(&ranges[i], &ranges[i + 1], (size_t)(--depth - i) * sizeof *ranges);
  return i;
}

static int push_wide_in(const void *domain, const wchar_t *wide) {
  char name[512] = "";
  if (wide && snprintf(name, sizeof name, "%ls", wide) < 0) *name = 0;
  return push(domain, name);
}

static int domain_push(const void *domain, const struct attributes *a) {
  if (!a || a->size < sizeof *a) return push(domain, NULL);
  if (a->message_type == WIDE) return push_wide_in(domain, a->message);
  return push(domain, a->message_type == ASCII || a->message_type == REGISTERED ? a->message : NULL);
}

static int push_attributes(const struct attributes *a) { return domain_push(NULL, a); }
static int push_ascii(const char *name) { return push(NULL, name); }
static int push_wide(const wchar_t *name) { return push_wide_in(NULL, name); }
static int pop(void) { return domain_pop(NULL); }

// Handles are the texts themselves, which last as long as the process.
static const void *create_domain(const char *name) {
  uint32_t id = name && gl_open(false) ? gl_name(name) : 0;
  return id ? gl_name_text(id) : "other";
}

static const void *register_string(const void *domain, const char *text) {
  (void)domain;
  return create_domain(text);
}

static void free_ranges(void *own) {
  free(own);
  ranges = NULL;
  depth = 0;
}

static void make_key(void) { pthread_key_create(&ranges_key, free_ranges); }

struct callbacks {
  size_t size;
  int (*table)(int module, void ****table, unsigned *size);
};

// Each library that was built with NVTX calls this on its first range.
EXPORT int InitializeInjectionNvtx2(const struct callbacks *(*export_table)(uint32_t id)) {
  enum { CALLBACKS = 1, CORE = 1, CORE2 = 5 };
  static const struct {
    int module;
    unsigned index;
    void *function;
  } entries[] = {
      {CORE, 8, push_attributes}, {CORE, 9, push_ascii},  {CORE, 10, push_wide},        {CORE, 11, pop},
      {CORE2, 4, domain_push},    {CORE2, 5, domain_pop}, {CORE2, 10, register_string}, {CORE2, 12, create_domain},
  };
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  int (*first)(void *) = gl_first_copy("InitializeInjectionNvtx2", InitializeInjectionNvtx2);
  if (first) return first(export_table);
  const struct callbacks *callbacks = export_table(CALLBACKS);
  if (!callbacks) return 0;
  pthread_once(&once, make_key);
  for (size_t i = 0; i < COUNT(entries); i++) {
    void ***table;
    unsigned size;
    if (callbacks->table(entries[i].module, &table, &size) && entries[i].index < size)
      *table[entries[i].index] = entries[i].function;
  }
  return 1;
}
