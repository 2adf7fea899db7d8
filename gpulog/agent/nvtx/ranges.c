// NVTX's pushed and popped ranges as regions, when NVTX_INJECTION64_PATH names the library.
// No other folder calls this one.
#include <locale.h>

#include "nvtx/api.h"
#include "nvtx/private.h"

enum { MAX_DEPTH = 64, NAME_BYTES = 512 };

struct range {
  const void *domain;
  unsigned generation;
  struct gl_region region;
};

// A thread's open ranges, of all domains.
struct stack {
  struct range *ranges;
  int depth;
  int unrecorded;  // ranges above those, which were pushed with no room or no log
};
static __thread struct stack this_thread;

// Set up once, and inherited by a child of a fork.
static pthread_key_t frees_ranges;  // when their thread ends
static locale_t utf8;

static void free_ranges(void *ranges) {
  free(ranges);
  this_thread.ranges = NULL;
  this_thread.depth = 0;
}

static void set_up(void) {
  pthread_key_create(&frees_ranges, free_ranges);
  utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

// Converts to UTF-8, whatever the program's locale. Returns null if it cannot.
static const char *narrow(const wchar_t *wide, char text[NAME_BYTES]) {
  if (!wide) return NULL;
  const locale_t program_locale = uselocale(utf8);
  const size_t length = wcstombs(text, wide, NAME_BYTES - 1);
  uselocale(program_locale);
  if (length == (size_t)-1) return NULL;
  text[length] = '\0';
  return text;
}

// Returns the range's depth, as NVTX does.
static int push(const void *domain, const char *name) {
  struct stack *stack = GL_THREAD_ADDRESS(this_thread);
  if (!stack->ranges) {
    stack->ranges = calloc(MAX_DEPTH, sizeof *stack->ranges);
    pthread_setspecific(frees_ranges, stack->ranges);
  }
  const bool has_room = stack->ranges && stack->depth < MAX_DEPTH && !stack->unrecorded;
  if (!has_room || !gl_start(GL_EXISTING_FOLDER)) {
    gl_drop(GPULOG_TRACER, 1);
    return stack->depth + stack->unrecorded++;
  }

  // All ranges fill in the same fields of a region, so it need not be cleared.
  struct range *range = &stack->ranges[stack->depth];
  range->domain = domain;
  range->generation = gl_generation();
  range->region.name = gl_range_name(name && *name ? name : "unnamed");
  gl_region_begin(&range->region, NULL, false);
  return stack->depth++;
}

// Each domain has a stack of its own, so the range to end need not be the top one.
static int pop_in_domain(const void *domain) {
  struct stack *stack = GL_THREAD_ADDRESS(this_thread);
  if (stack->unrecorded) {
    stack->unrecorded--;
    return stack->depth + stack->unrecorded;
  }
  int index = stack->depth - 1;
  while (index >= 0 && stack->ranges[index].domain != domain) index--;
  if (index < 0) return -1;

  struct range *range = &stack->ranges[index];
  const bool from_this_process = range->generation == gl_generation();
  if (from_this_process && gl_region_end(&range->region)) gl_region_write(&range->region);
  stack->depth--;
  for (int i = index; i < stack->depth; i++) stack->ranges[i] = stack->ranges[i + 1];
  return index;
}

static const char *message_of(const struct nvtx_attributes *attributes, char text[NAME_BYTES]) {
  if (!attributes || attributes->size < sizeof *attributes) return NULL;
  switch (attributes->message_type) {
    case MESSAGE_WIDE:
      return narrow(attributes->message, text);
    case MESSAGE_TEXT:
    case MESSAGE_REGISTERED:
      return attributes->message;
    default:
      return NULL;
  }
}

static int push_in_domain(const void *domain, const struct nvtx_attributes *attributes) {
  char text[NAME_BYTES];
  return push(domain, message_of(attributes, text));
}

static int push_wide(const wchar_t *name) {
  char text[NAME_BYTES];
  return push(NULL, narrow(name, text));
}

static int push_attributes(const struct nvtx_attributes *attributes) { return push_in_domain(NULL, attributes); }
static int push_text(const char *name) { return push(NULL, name); }
static int pop(void) { return pop_in_domain(NULL); }

// The handle of a domain or a registered string is its text in the dictionary, which lasts as long as the process.
static const void *handle_of(const char *text, uint32_t (*id_of)(const char *)) {
  const uint32_t id = text && gl_start(GL_EXISTING_FOLDER) ? id_of(text) : 0;
  return id ? gl_name_text(id) : "other";
}

static const void *create_domain(const char *name) { return handle_of(name, gl_region_name); }

static const void *create_wide_domain(const wchar_t *name) {
  char text[NAME_BYTES];
  return create_domain(narrow(name, text));
}

static const void *register_text(const void *domain, const char *text) {
  (void)domain;
  return handle_of(text, gl_range_name);
}

static const void *register_wide(const void *domain, const wchar_t *wide) {
  char text[NAME_BYTES];
  return register_text(domain, narrow(wide, text));
}

// Each library that was built with NVTX calls this on its first range.
EXPORT int InitializeInjectionNvtx2(const struct nvtx_callbacks *(*get_export)(uint32_t id)) {
  static const struct {
    int module;
    unsigned slot;
    void *function;
  } functions[] = {
      {MODULE_CORE, SLOT_PUSH_ATTRIBUTES, push_attributes},
      {MODULE_CORE, SLOT_PUSH_TEXT, push_text},
      {MODULE_CORE, SLOT_PUSH_WIDE, push_wide},
      {MODULE_CORE, SLOT_POP, pop},
      {MODULE_CORE2, SLOT_DOMAIN_PUSH, push_in_domain},
      {MODULE_CORE2, SLOT_DOMAIN_POP, pop_in_domain},
      {MODULE_CORE2, SLOT_REGISTER_TEXT, register_text},
      {MODULE_CORE2, SLOT_REGISTER_WIDE, register_wide},
      {MODULE_CORE2, SLOT_CREATE_DOMAIN, create_domain},
      {MODULE_CORE2, SLOT_CREATE_WIDE_DOMAIN, create_wide_domain},
  };
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  int (*first_copy)(void *) = gl_first_copy("InitializeInjectionNvtx2", InitializeInjectionNvtx2);
  if (first_copy) return first_copy(get_export);

  const struct nvtx_callbacks *callbacks = get_export(TABLE_OF_CALLBACKS);
  if (!callbacks) return 0;
  pthread_once(&once, set_up);
  for (size_t i = 0; i < COUNT(functions); i++) {
    void ***slots;
    unsigned count;
    const bool has_slot = callbacks->get_table(functions[i].module, &slots, &count) && functions[i].slot < count;
    if (has_slot) *slots[functions[i].slot] = functions[i].function;
  }
  return 1;
}
