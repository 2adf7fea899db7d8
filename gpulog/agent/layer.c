// An OpenCL loader layer that times every kernel and transfer, when OPENCL_LAYERS names the library.
#include "opencl.h"

enum { ENTRIES = 256, INVALID_VALUE = -30 };

static void *next[ENTRIES], *layer[ENTRIES];

#define NEXT(index, function) ((__typeof__(&(function)))next[index])

// Reports whether to time commands. The log opens with the first, so that listing devices makes none.
static bool timing(void) {
  static bool paused;
  if (!gl_open(false)) return false;
  if (LOAD(gl_log.header->capture) == GL_NOT_ATTACHED) STORE(gl_log.header->capture, GL_CAPTURING);
  if (LOAD(gl_cupti_on)) return LOAD(gl_log.header->capture) != GL_PAUSED;
  if (LOAD(gl_log.header->pause)) {
    STORE(paused, __atomic_exchange_n(&gl_log.header->pause, 0, __ATOMIC_ACQ_REL) == 2);
    STORE(gl_log.header->capture, LOAD(paused) ? GL_PAUSED : GL_CAPTURING);
  }
  return !LOAD(paused);
}

static void *create_queue(void *context, void *device, u64 properties, int *error) {
  return NEXT(FN_CREATE_QUEUE, create_queue)(context, device, properties | (gl_open(false) ? QUEUE_PROFILING : 0),
                                             error);
}

static void *create_queue_with(void *context, void *device, const u64 *properties, int *error) {
  u64 list[64] = {ASK_QUEUE_PROPERTIES, QUEUE_PROFILING};
  size_t n = 2;
  const u64 *p = properties;
  for (; p && *p && n + 3 <= COUNT(list); p += 2) {
    if (*p == ASK_QUEUE_PROPERTIES) {
      list[1] |= p[1];
    } else {
      list[n++] = p[0];
      list[n++] = p[1];
    }
  }
  return NEXT(FN_CREATE_QUEUE_WITH, create_queue_with)(context, device,
                                                       (p && *p) || !gl_open(false) ? properties : list, error);
}

static void watch(void *queue, void *own, void **event, const struct gl_work *work, int64_t before) {
  const int64_t after = gl_clock(CLOCK_REALTIME);
  if (event) DRIVER_FN(*event, FN_RETAIN_EVENT, void *)(*event);
  gl_opencl_watch(queue, event ? *event : own, work, before, after);
}

// Defines the wrapper of a call that ends in a wait list and an event. `describe` gives its gl_work,
// and runs only if the call succeeded, when its arguments are known to be good.
#define LIST(...) __VA_ARGS__
#define ENQUEUE(function, index, parameters, arguments, describe)                                      \
  static int function(void *queue, LIST parameters, unsigned waits, void *const *wait, void **event) { \
    if (!timing()) return NEXT(index, function)(queue, LIST arguments, waits, wait, event);            \
    void *own = NULL;                                                                                  \
    const int64_t before = gl_clock(CLOCK_REALTIME);                                                   \
    const int error = NEXT(index, function)(queue, LIST arguments, waits, wait, event ? event : &own); \
    if (error) return error;                                                                           \
    const struct gl_work work = describe;                                                              \
    watch(queue, own, event, &work, before);                                                           \
    return 0;                                                                                          \
  }

static struct gl_work transfer(uint8_t direction, u64 bytes) {
  return (struct gl_work){.kind = GL_COPY, .direction = direction, .bytes = bytes};
}

static u64 volume(const size_t *region) { return region[0] * region[1] * region[2]; }

static u64 image_bytes(void *image, const size_t *region) {
  size_t element = 0;
  gl_cl_ask(image, FN_IMAGE_INFO, ASK_ELEMENT_SIZE, sizeof element, &element);
  return element * volume(region);
}

// With no local size the driver chooses the groups, and grid and block stay 0.
static struct gl_work launch(void *kernel, unsigned dimensions, const size_t *global, const size_t *local) {
  char name[1024] = "";
  gl_cl_ask(kernel, FN_KERNEL_INFO, ASK_KERNEL_NAME, sizeof name - 1, name);
  struct gl_work w = {.kind = GL_KERNEL, .name = gl_name(name)};
  for (unsigned i = 0; global && local && i < 3; i++) {
    w.block[i] = i < dimensions && local[i] ? (uint16_t)local[i] : 1;
    w.grid[i] = i < dimensions && local[i] ? (uint32_t)((global[i] + local[i] - 1) / local[i]) : 1;
  }
  return w;
}

typedef const size_t *sizes;
#define BUFFER (void *m, unsigned blocking, size_t offset, size_t size, void *p), (m, blocking, offset, size, p)
#define IMAGE                                                                              \
  (void *m, unsigned blocking, sizes at, sizes region, size_t row, size_t slice, void *p), \
      (m, blocking, at, region, row, slice, p)
#define RECT                                                                                                     \
  (void *m, unsigned blocking, sizes a, sizes b, sizes region, size_t c, size_t d, size_t e, size_t f, void *p), \
      (m, blocking, a, b, region, c, d, e, f, p)
#define ENQUEUE_AS(...) ENQUEUE(__VA_ARGS__)

// clang-format off
ENQUEUE(run_kernel, FN_KERNEL, (void *k, unsigned n, sizes offset, sizes global, sizes local), (k, n, offset, global, local), launch(k, n, global, local))
ENQUEUE(run_task, FN_TASK, (void *k), (k), launch(k, 0, NULL, NULL))
ENQUEUE_AS(read_buffer, FN_READ, BUFFER, transfer(GL_TO_HOST, size))
ENQUEUE_AS(write_buffer, FN_WRITE, BUFFER, transfer(GL_TO_DEVICE, size))
ENQUEUE_AS(read_rect, FN_READ_RECT, RECT, transfer(GL_TO_HOST, volume(region)))
ENQUEUE_AS(write_rect, FN_WRITE_RECT, RECT, transfer(GL_TO_DEVICE, volume(region)))
ENQUEUE_AS(read_image, FN_READ_IMAGE, IMAGE, transfer(GL_TO_HOST, image_bytes(m, region)))
ENQUEUE_AS(write_image, FN_WRITE_IMAGE, IMAGE, transfer(GL_TO_DEVICE, image_bytes(m, region)))
ENQUEUE(copy_buffer, FN_COPY, (void *from, void *to, size_t a, size_t b, size_t size), (from, to, a, b, size), transfer(GL_IN_DEVICE, size))
ENQUEUE(copy_rect, FN_COPY_RECT, (void *from, void *to, sizes a, sizes b, sizes region, size_t c, size_t d, size_t e, size_t f), (from, to, a, b, region, c, d, e, f), transfer(GL_IN_DEVICE, volume(region)))
ENQUEUE(copy_image, FN_COPY_IMAGE, (void *from, void *to, sizes a, sizes b, sizes region), (from, to, a, b, region), transfer(GL_IN_DEVICE, image_bytes(from, region)))
ENQUEUE(image_to_buffer, FN_IMAGE_TO_BUFFER, (void *from, void *to, sizes a, sizes region, size_t b), (from, to, a, region, b), transfer(GL_IN_DEVICE, image_bytes(from, region)))
ENQUEUE(buffer_to_image, FN_BUFFER_TO_IMAGE, (void *from, void *to, size_t a, sizes b, sizes region), (from, to, a, b, region), transfer(GL_IN_DEVICE, image_bytes(to, region)))
ENQUEUE(fill, FN_FILL, (void *m, void *pattern, size_t a, size_t b, size_t size), (m, pattern, a, b, size), transfer(GL_MEMSET, size))
ENQUEUE(unmap, FN_UNMAP, (void *m, void *p), (m, p), transfer(GL_OTHER_DIRECTION, 0))
ENQUEUE(svm_copy, FN_SVM_COPY, (unsigned blocking, void *to, void *from, size_t size), (blocking, to, from, size), transfer(GL_OTHER_DIRECTION, size))
ENQUEUE(svm_fill, FN_SVM_FILL, (void *to, void *pattern, size_t a, size_t size), (to, pattern, a, size), transfer(GL_MEMSET, size))
// clang-format on

// A map may or may not move its bytes, so only its time counts.
static void *map(void *queue, void *m, unsigned blocking, u64 flags, size_t offset, size_t size, unsigned waits,
                 void *const *wait, void **event, int *error) {
  void *own = NULL;
  const bool timed = timing();
  const int64_t before = gl_clock(CLOCK_REALTIME);
  void *p =
      NEXT(FN_MAP, map)(queue, m, blocking, flags, offset, size, waits, wait, event || !timed ? event : &own, error);
  if (p && timed) watch(queue, own, event, &(struct gl_work){.kind = GL_COPY}, before);
  return p;
}

EXPORT int clGetLayerInfo(unsigned question, size_t size, void *answer, size_t *answer_size) {
  const unsigned ask_version = 0x4240, version = 100;
  if (question != ask_version || (answer && size < sizeof version)) return INVALID_VALUE;
  if (answer) memcpy(answer, &version, sizeof version);
  if (answer_size) *answer_size = sizeof version;
  return 0;
}

EXPORT int clInitLayer(unsigned entries, void *const *target, unsigned *own_entries, void ***own) {
  static void *const wrappers[] = {
      [FN_CREATE_QUEUE] = create_queue,
      [FN_CREATE_QUEUE_WITH] = create_queue_with,
      [FN_KERNEL] = run_kernel,
      [FN_TASK] = run_task,
      [FN_READ] = read_buffer,
      [FN_WRITE] = write_buffer,
      [FN_READ_RECT] = read_rect,
      [FN_WRITE_RECT] = write_rect,
      [FN_READ_IMAGE] = read_image,
      [FN_WRITE_IMAGE] = write_image,
      [FN_COPY] = copy_buffer,
      [FN_COPY_RECT] = copy_rect,
      [FN_COPY_IMAGE] = copy_image,
      [FN_IMAGE_TO_BUFFER] = image_to_buffer,
      [FN_BUFFER_TO_IMAGE] = buffer_to_image,
      [FN_FILL] = fill,
      [FN_MAP] = map,
      [FN_UNMAP] = unmap,
      [FN_SVM_COPY] = svm_copy,
      [FN_SVM_FILL] = svm_fill,
  };
  static atomic_bool called;
  __typeof__(&clInitLayer) first = gl_first_copy("clInitLayer", clInitLayer);
  if (first) return first(entries, target, own_entries, own);
  // The layer can be in the chain only once.
  if (!target || !own_entries || !own || atomic_exchange(&called, true)) return INVALID_VALUE;
  *own_entries = entries < ENTRIES ? entries : ENTRIES;
  for (unsigned i = 0; i < *own_entries; i++) {
    next[i] = target[i];
    layer[i] = i < COUNT(wrappers) && wrappers[i] && target[i] ? wrappers[i] : target[i];
  }
  *own = layer;
  return 0;
}
