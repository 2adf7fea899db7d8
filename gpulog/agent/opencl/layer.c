// An OpenCL loader layer that times every kernel and transfer, when OPENCL_LAYERS names the library.
#include "opencl/private.h"

enum { TABLE_SIZE = 256 };

// The loader sets them up once, and a child of a fork inherits them.
static struct {
  void *next[TABLE_SIZE];  // the functions of the layer below
  void *own[TABLE_SIZE];
} tables;

// The function below one of our wrappers, which has the same type.
#define NEXT(index, wrapper) ((__typeof__(&(wrapper)))tables.next[index])

// The log opens with the first queue, so that listing devices makes none.
static bool is_attached(void) {
  if (gl_timers_off() || !gl_start(GL_EXISTING_FOLDER)) return false;
  gl_capture_report(GL_CAPTURING);
  return true;
}

// ---- Queues get profiling even during a pause, since it cannot be added later.

static void *create_queue(void *context, void *device, u64 properties, int *error) {
  if (is_attached()) properties |= QUEUE_PROFILING;
  return NEXT(FN_CREATE_QUEUE, create_queue)(context, device, properties, error);
}

// Copies a list of keys and values that ends in 0. Returns false if it does not fit.
static bool add_profiling(const u64 *properties, u64 *list, size_t size) {
  list[0] = ASK_QUEUE_PROPERTIES;
  list[1] = QUEUE_PROFILING;
  size_t used = 2;
  for (const u64 *pair = properties; pair && pair[0]; pair += 2) {
    if (pair[0] == ASK_QUEUE_PROPERTIES) {
      list[1] |= pair[1];
      continue;
    }
    if (used + 2 >= size) return false;
    list[used++] = pair[0];
    list[used++] = pair[1];
  }
  list[used] = 0;
  return true;
}

static void *create_queue_with(void *context, void *device, const u64 *properties, int *error) {
  u64 list[64];
  if (is_attached() && add_profiling(properties, list, COUNT(list))) properties = list;
  return NEXT(FN_CREATE_QUEUE_WITH, create_queue_with)(context, device, properties, error);
}

// ---- Commands

// A call that enqueues a command.
struct call {
  bool timed;
  int64_t began;
  void **event;     // where the driver is to store the command's event
  void *own_event;  // that place, if the program wants no event
};

static void begin_call(struct call *call, void **program_event) {
  *call = (struct call){.timed = is_attached() && !gl_timers_paused(), .event = program_event};
  if (!call->timed) return;
  if (!program_event) call->event = &call->own_event;
  call->began = gl_wall_clock();
}

static void end_call(const struct call *call, void *queue, struct gl_work work) {
  const struct enqueue_window enqueued = {.not_before = call->began, .not_after = gl_wall_clock()};
  const bool program_has_it_too = call->event != &call->own_event;
  if (program_has_it_too) retain_event(*call->event);
  gl_opencl_watch(queue, *call->event, work, enqueued);
}

// Defines the wrapper of a function that takes a queue, then `parameters`, then a wait list and an
// event. `work` is evaluated only if the call succeeded, when its arguments are known to be good.
#define UNWRAP(...) __VA_ARGS__
#define WRAP(wrapper, index, parameters, arguments, work)                                               \
  static int wrapper(void *queue, UNWRAP parameters, unsigned waits, void *const *wait, void **event) { \
    struct call call;                                                                                   \
    begin_call(&call, event);                                                                           \
    const int error = NEXT(index, wrapper)(queue, UNWRAP arguments, waits, wait, call.event);           \
    if (call.timed && !error) end_call(&call, queue, work);                                             \
    return error;                                                                                       \
  }

typedef const size_t *triple;

static struct gl_work transfer(uint8_t direction, u64 bytes) {
  return (struct gl_work){.kind = GL_COPY, .direction = direction, .bytes = bytes};
}

static u64 volume(triple region) { return region[0] * region[1] * region[2]; }

static u64 image_bytes(void *image, triple region) {
  size_t element_bytes = 0;
  ask(image, FN_IMAGE_INFO, ASK_ELEMENT_SIZE, sizeof element_bytes, &element_bytes);
  return element_bytes * volume(region);
}

// With no local size the driver chooses the groups, and grid and block stay 0.
static struct gl_work launch(void *kernel, unsigned dimensions, triple global, triple local) {
  char name[1024] = "";
  ask(kernel, FN_KERNEL_INFO, ASK_KERNEL_NAME, sizeof name - 1, name);
  struct gl_work work = {.kind = GL_KERNEL, .name = gl_kernel_name(name)};
  if (!global || !local) return work;
  for (unsigned i = 0; i < 3; i++) {
    const bool given = i < dimensions && local[i];
    work.block[i] = given ? (uint16_t)local[i] : 1;
    work.grid[i] = given ? (uint32_t)((global[i] + local[i] - 1) / local[i]) : 1;
  }
  return work;
}

// clang-format off
WRAP(run_kernel, FN_KERNEL,
     (void *kernel, unsigned dimensions, triple offset, triple global, triple local),
     (kernel, dimensions, offset, global, local),
     launch(kernel, dimensions, global, local))
WRAP(run_task, FN_TASK,
     (void *kernel),
     (kernel),
     launch(kernel, 0, NULL, NULL))

// Reads and writes take the same parameters.
#define WRAP_BUFFER(wrapper, index, direction)                                   \
  WRAP(wrapper, index,                                                           \
       (void *buffer, unsigned blocking, size_t offset, size_t size, void *host), \
       (buffer, blocking, offset, size, host),                                   \
       transfer(direction, size))
#define WRAP_RECT(wrapper, index, direction)                                                           \
  WRAP(wrapper, index,                                                                                 \
       (void *buffer, unsigned blocking, triple origin, triple host_origin, triple region,             \
        size_t row, size_t slice, size_t host_row, size_t host_slice, void *host),                     \
       (buffer, blocking, origin, host_origin, region, row, slice, host_row, host_slice, host),        \
       transfer(direction, volume(region)))
#define WRAP_IMAGE(wrapper, index, direction)                                                               \
  WRAP(wrapper, index,                                                                                      \
       (void *image, unsigned blocking, triple origin, triple region, size_t row, size_t slice, void *host), \
       (image, blocking, origin, region, row, slice, host),                                                 \
       transfer(direction, image_bytes(image, region)))

WRAP_BUFFER(read_buffer, FN_READ, GL_DEVICE_TO_HOST)
WRAP_BUFFER(write_buffer, FN_WRITE, GL_HOST_TO_DEVICE)
WRAP_RECT(read_rect, FN_READ_RECT, GL_DEVICE_TO_HOST)
WRAP_RECT(write_rect, FN_WRITE_RECT, GL_HOST_TO_DEVICE)
WRAP_IMAGE(read_image, FN_READ_IMAGE, GL_DEVICE_TO_HOST)
WRAP_IMAGE(write_image, FN_WRITE_IMAGE, GL_HOST_TO_DEVICE)

WRAP(copy_buffer, FN_COPY,
     (void *from, void *to, size_t from_offset, size_t to_offset, size_t size),
     (from, to, from_offset, to_offset, size),
     transfer(GL_DEVICE_TO_DEVICE, size))
WRAP(copy_rect, FN_COPY_RECT,
     (void *from, void *to, triple from_origin, triple to_origin, triple region,
      size_t from_row, size_t from_slice, size_t to_row, size_t to_slice),
     (from, to, from_origin, to_origin, region, from_row, from_slice, to_row, to_slice),
     transfer(GL_DEVICE_TO_DEVICE, volume(region)))
WRAP(copy_image, FN_COPY_IMAGE,
     (void *from, void *to, triple from_origin, triple to_origin, triple region),
     (from, to, from_origin, to_origin, region),
     transfer(GL_DEVICE_TO_DEVICE, image_bytes(from, region)))
WRAP(image_to_buffer, FN_IMAGE_TO_BUFFER,
     (void *image, void *buffer, triple origin, triple region, size_t offset),
     (image, buffer, origin, region, offset),
     transfer(GL_DEVICE_TO_DEVICE, image_bytes(image, region)))
WRAP(buffer_to_image, FN_BUFFER_TO_IMAGE,
     (void *buffer, void *image, size_t offset, triple origin, triple region),
     (buffer, image, offset, origin, region),
     transfer(GL_DEVICE_TO_DEVICE, image_bytes(image, region)))
WRAP(fill, FN_FILL,
     (void *buffer, void *pattern, size_t pattern_size, size_t offset, size_t size),
     (buffer, pattern, pattern_size, offset, size),
     transfer(GL_MEMSET, size))
WRAP(unmap, FN_UNMAP,
     (void *buffer, void *host),
     (buffer, host),
     transfer(GL_OTHER_DIRECTION, 0))
WRAP(svm_copy, FN_SVM_COPY,
     (unsigned blocking, void *to, void *from, size_t size),
     (blocking, to, from, size),
     transfer(GL_OTHER_DIRECTION, size))
WRAP(svm_fill, FN_SVM_FILL,
     (void *to, void *pattern, size_t pattern_size, size_t size),
     (to, pattern, pattern_size, size),
     transfer(GL_MEMSET, size))

// A map may or may not move its bytes, so only its time counts.
static void *map(void *queue, void *buffer, unsigned blocking, u64 flags, size_t offset, size_t size,
                 unsigned waits, void *const *wait, void **event, int *error) {
  // clang-format on
  struct call call;
  begin_call(&call, event);
  void *host = NEXT(FN_MAP, map)(queue, buffer, blocking, flags, offset, size, waits, wait, call.event, error);
  if (call.timed && host) end_call(&call, queue, transfer(GL_OTHER_DIRECTION, 0));
  return host;
}

// ---- What the loader calls

EXPORT int clGetLayerInfo(unsigned question, size_t size, void *answer, size_t *answer_size) {
  const unsigned version = LAYER_VERSION;
  if (question != ASK_LAYER_VERSION || (answer && size < sizeof version)) return ERROR_INVALID_VALUE;
  if (answer) memcpy(answer, &version, sizeof version);
  if (answer_size) *answer_size = sizeof version;
  return 0;
}

EXPORT int clInitLayer(unsigned next_size, void *const *next, unsigned *own_size, void ***own) {
  static void *const wrappers[TABLE_SIZE] = {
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
  static bool called;
  __typeof__(&clInitLayer) first_copy = gl_first_copy("clInitLayer", clInitLayer);
  if (first_copy) return first_copy(next_size, next, own_size, own);
  if (!next || !own_size || !own) return ERROR_INVALID_VALUE;
  const bool in_the_chain_already = EXCHANGE(called, true);
  if (in_the_chain_already) return ERROR_INVALID_VALUE;

  *own_size = next_size < TABLE_SIZE ? next_size : TABLE_SIZE;
  for (unsigned i = 0; i < *own_size; i++) {
    tables.next[i] = next[i];
    tables.own[i] = wrappers[i] && next[i] ? wrappers[i] : next[i];
  }
  *own = tables.own;
  return 0;
}
