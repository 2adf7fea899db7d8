// The wrappers of the functions that enqueue a kernel or a transfer.
#include "opencl/private.h"

// A call that enqueues a command.
struct call {
  bool timed;
  int64_t began;
  void **event;     // where the driver is to store the command's event
  void *own_event;  // that place, if the program wants no event
};

static void begin_call(struct call *call, void **program_event) {
  *call = (struct call){.timed = gl_opencl_attach() && !gl_timers_paused(), .event = program_event};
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

const function_table gl_opencl_enqueue_wrappers = {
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
