// Making queues. They get profiling even during a pause, since it cannot be added later. hiding.c hides it.
#include "opencl/private.h"

enum { MAX_SET_ASIDE = 32 };

typedef void *(*create_with_list)(void *context, void *device, const u64 *properties, int *error);

// A call that makes a queue.
struct request {
  void *context;
  void *device;
  create_with_list create;  // null for clCreateCommandQueue, which takes bits and no list
  const u64 *list;
  u64 bits;
};

static void *create_queue(void *context, void *device, u64 properties, int *error);

static void *call_driver(const struct request *request, int *error) {
  if (request->create) return request->create(request->context, request->device, request->list, error);
  return NEXT(FN_CREATE_QUEUE, create_queue)(request->context, request->device, request->bits, error);
}

// The host enqueues nothing on a queue that is on the device.
static enum property_edit add_to_bits(u64 *bits) {
  if (*bits & (QUEUE_PROFILING | QUEUE_ON_DEVICE)) return NOT_EDITED;
  *bits |= QUEUE_PROFILING;
  return BIT_ADDED;
}

// Keeps the list's order, and any mistakes for the driver to find. `copy` starts as zeros.
static enum property_edit add_to_list(const u64 *list, u64 copy[MAX_PROPERTY_LIST]) {
  u64 *bits = NULL;
  size_t used = 0;
  for (; list && list[used]; used += 2) {
    if (used + 4 >= MAX_PROPERTY_LIST) return NOT_EDITED;  // no room for this pair, ours and the 0
    copy[used] = list[used];
    copy[used + 1] = list[used + 1];
    if (list[used] == ASK_QUEUE_PROPERTIES) bits = &copy[used + 1];
  }
  if (bits) return add_to_bits(bits);
  copy[used] = ASK_QUEUE_PROPERTIES;
  copy[used + 1] = QUEUE_PROFILING;
  return PAIR_ADDED;
}

static void release_queue(void *queue) {
  int (*release)(void *) = gl_opencl_next[FN_RELEASE_QUEUE];
  release(queue);
}

// Only a trial tells: PoCL reports a list that is just a 0, and NVIDIA's driver reports none if it knows no key in it.
static uint8_t reported_list_words(const struct request *request) {
  void *trial = request->list ? call_driver(request, NULL) : NULL;
  if (!trial) return 0;
  int (*get_info)(void *, unsigned, size_t, void *, size_t *) = gl_opencl_next[FN_QUEUE_INFO];
  size_t bytes = 0;
  get_info(trial, ASK_QUEUE_PROPERTY_LIST, 0, NULL, &bytes);
  release_queue(trial);
  return (uint8_t)(bytes / sizeof(u64));
}

static bool contradicts_earlier_queue(void *queue, struct queue_note note) {
  const struct queue_note earlier = gl_opencl_queue_note(queue);
  return earlier.known && earlier.hides_profiling != note.hides_profiling;
}

// An event tells only the handle of its queue, and AMD's driver reuses that while the event lives. So a handle must
// go on hiding profiling, or go on showing it. A queue that gets a wrong one is set aside until another has been made.
static void *create_and_note(const struct request *request, struct queue_note note, int *error) {
  void *queue = call_driver(request, error);
  if (!queue) return NULL;

  void *set_aside[MAX_SET_ASIDE];
  size_t count = 0;
  while (count < MAX_SET_ASIDE && contradicts_earlier_queue(queue, note)) {
    void *another = call_driver(request, NULL);
    if (!another) break;
    set_aside[count++] = queue;
    queue = another;
  }
  for (size_t i = 0; i < count; i++) release_queue(set_aside[i]);

  gl_opencl_note_queue(queue, note);
  return queue;
}

static void *create_with_profiling(struct request asked, int *program_error) {
  if (!gl_opencl_attach()) return call_driver(&asked, program_error);
  u64 list[MAX_PROPERTY_LIST] = {0};
  struct request edited = asked;
  edited.list = list;
  const enum property_edit edit = asked.create ? add_to_list(asked.list, list) : add_to_bits(&edited.bits);
  const struct queue_note unchanged = {.known = true};
  if (edit == NOT_EDITED) return create_and_note(&asked, unchanged, program_error);

  struct queue_note note = {.known = true, .hides_profiling = true, .edit = edit};
  if (edit == PAIR_ADDED) note.list_words = reported_list_words(&asked);
  int error = 0;
  void *queue = create_and_note(&edited, note, &error);
  const bool may_be_our_fault = error == ERROR_UNSUPPORTED_PROPERTIES;
  if (may_be_our_fault) return create_and_note(&asked, unchanged, program_error);
  if (program_error) *program_error = error;
  return queue;
}

static void *create_queue(void *context, void *device, u64 properties, int *error) {
  return create_with_profiling((struct request){.context = context, .device = device, .bits = properties}, error);
}

static void *create_queue_with(void *context, void *device, const u64 *properties, int *error) {
  const create_with_list create = NEXT(FN_CREATE_QUEUE_WITH, create_queue_with);
  return create_with_profiling((struct request){context, device, create, .list = properties}, error);
}

// ---- An extension's function is the driver's own, so a program that calls it would pass the layer by.

static const char khr_name[] = "clCreateCommandQueueWithPropertiesKHR";

static void *platform_extension(void *platform, const char *name);

static void *create_queue_khr(void *context, void *device, const u64 *properties, int *error) {
  void *platform = NULL;
  ask_next(device, FN_DEVICE_INFO, ASK_DEVICE_PLATFORM, sizeof platform, (void *)&platform);
  const create_with_list create = platform ? NEXT(FN_PLATFORM_EXTENSION, platform_extension)(platform, khr_name) : NULL;
  if (create) return create_with_profiling((struct request){context, device, create, .list = properties}, error);
  if (error) *error = ERROR_INVALID_DEVICE;
  return NULL;
}

static void *wrap_extension(const char *name, void *function) {
  return function && !strcmp(name, khr_name) ? (void *)create_queue_khr : function;
}

static void *platform_extension(void *platform, const char *name) {
  return wrap_extension(name, NEXT(FN_PLATFORM_EXTENSION, platform_extension)(platform, name));
}

static void *extension(const char *name) { return wrap_extension(name, NEXT(FN_EXTENSION, extension)(name)); }

const function_table gl_opencl_queue_wrappers = {
    [FN_CREATE_QUEUE] = create_queue,
    [FN_CREATE_QUEUE_WITH] = create_queue_with,
    [FN_PLATFORM_EXTENSION] = platform_extension,
    [FN_EXTENSION] = extension,
};
