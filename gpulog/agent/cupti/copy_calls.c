// Reads the parameters of copies and memsets: how many bytes, which way, and whether the call will wait.
#include "cupti/private.h"

// Where one side of a copy is.
struct place {
  enum { PAGEABLE, PINNED, ON_DEVICE } kind;
  int device;  // or ANY_DEVICE
};

enum { ANY_DEVICE = -1 };

static const struct place array = {.kind = ON_DEVICE, .device = ANY_DEVICE};

static struct place place_of(const void *address) {
  int wanted[] = {CUDA_POINTER_MEMORY_TYPE, CUDA_POINTER_DEVICE};
  unsigned type = 0;  // it stays so for memory that the driver does not know
  int device = ANY_DEVICE;
  void *answers[] = {&type, &device};
  gl_cuda()->PointerGetAttributes(COUNT(wanted), wanted, answers, address);
  if (type == SIDE_ON_DEVICE) return (struct place){.kind = ON_DEVICE, .device = device};
  return (struct place){.kind = type == SIDE_ON_HOST ? PINNED : PAGEABLE};
}

static struct place place_of_side(const struct copy_side *side) {
  if (side->type == SIDE_IN_ARRAY) return array;
  return place_of(side->type == SIDE_ON_HOST ? side->on_host : side->elsewhere);
}

static uint8_t direction_of(struct place to, struct place from) {
  if (from.kind != ON_DEVICE) return to.kind == ON_DEVICE ? GL_HOST_TO_DEVICE : GL_HOST_TO_HOST;
  if (to.kind != ON_DEVICE) return GL_DEVICE_TO_HOST;
  const bool two_devices = to.device >= 0 && from.device >= 0 && to.device != from.device;
  return two_devices ? GL_PEER_TO_PEER : GL_DEVICE_TO_DEVICE;
}

// Even a synchronous copy does not wait if it is between devices.
static bool describe(struct gl_launch *launch, struct place to, struct place from, u64 bytes) {
  const uint8_t direction = direction_of(to, from);
  const bool on_host = to.kind != ON_DEVICE || from.kind != ON_DEVICE;
  const bool reads_slowly = from.kind == PAGEABLE && bytes > GL_INLINE_BYTES;
  const bool always_waits = to.kind == PAGEABLE || reads_slowly || direction == GL_HOST_TO_HOST;
  launch->waits = always_waits || (launch->synchronous && on_host);
  launch->work.pageable = to.kind == PAGEABLE || from.kind == PAGEABLE;
  launch->work.kind = GL_COPY;
  launch->work.direction = direction;
  launch->work.bytes = bytes;
  return bytes > 0;
}

bool gl_read_linear(const void *parameters, struct gl_launch *launch) {
  const struct linear_parameters *copy = parameters;
  return describe(launch, place_of(copy->to), place_of(copy->from), copy->bytes);
}

bool gl_read_peer(const void *parameters, struct gl_launch *launch) {
  const struct peer_parameters *copy = parameters;
  return describe(launch, place_of(copy->to), place_of(copy->from), copy->bytes);
}

bool gl_read_to_array(const void *parameters, struct gl_launch *launch) {
  const struct to_array_parameters *copy = parameters;
  return describe(launch, array, place_of(copy->from), copy->bytes);
}

bool gl_read_from_array(const void *parameters, struct gl_launch *launch) {
  const struct from_array_parameters *copy = parameters;
  return describe(launch, place_of(copy->to), array, copy->bytes);
}

bool gl_read_between_arrays(const void *parameters, struct gl_launch *launch) {
  const struct between_arrays_parameters *copy = parameters;
  return describe(launch, array, array, copy->bytes);
}

bool gl_read_rectangle(const void *parameters, struct gl_launch *launch) {
  const struct rectangle_copy *copy = *(const struct rectangle_copy *const *)parameters;
  if (!copy) return false;
  launch->rows = copy->rows;
  return describe(launch, place_of_side(&copy->to), place_of_side(&copy->from), copy->row_bytes * launch->rows);
}

bool gl_read_box(const void *parameters, struct gl_launch *launch) {
  const struct box_copy *copy = *(const struct box_copy *const *)parameters;
  if (!copy) return false;
  launch->rows = copy->rows * copy->layers;
  return describe(launch, place_of_side(&copy->to), place_of_side(&copy->from), copy->row_bytes * launch->rows);
}

// A batch is one copy, as in CUPTI's records, if it all goes one way.
bool gl_read_batch(const void *parameters, struct gl_launch *launch) {
  const struct batch_parameters *batch = parameters;
  if (!batch->to || !batch->from || !batch->bytes) return false;
  launch->work.kind = GL_COPY;
  launch->rows = batch->count;
  for (size_t i = 0; i < batch->count; i++) {
    struct gl_launch copy = {0};
    describe(&copy, place_of(batch->to[i]), place_of(batch->from[i]), batch->bytes[i]);
    const bool same_direction = i == 0 || copy.work.direction == launch->work.direction;
    launch->work.direction = same_direction ? copy.work.direction : GL_OTHER_DIRECTION;
    launch->work.bytes += copy.work.bytes;
    if (copy.waits) launch->waits = true;
    if (copy.work.pageable) launch->work.pageable = true;
  }
  return launch->work.bytes > 0;
}

static bool describe_memset(struct gl_launch *launch, u64 bytes) {
  launch->work.kind = GL_COPY;
  launch->work.direction = GL_MEMSET;
  launch->work.bytes = bytes;
  return bytes > 0;
}

static u64 elements(const struct set_parameters *set) { return set->elements; }
static u64 cells(const struct set_rectangle_parameters *set) { return set->columns * set->rows; }

bool gl_read_set_8(const void *set, struct gl_launch *launch) { return describe_memset(launch, elements(set)); }
bool gl_read_set_16(const void *set, struct gl_launch *launch) { return describe_memset(launch, 2 * elements(set)); }
bool gl_read_set_32(const void *set, struct gl_launch *launch) { return describe_memset(launch, 4 * elements(set)); }

bool gl_read_set_rectangle_8(const void *set, struct gl_launch *launch) { return describe_memset(launch, cells(set)); }

bool gl_read_set_rectangle_16(const void *set, struct gl_launch *launch) {
  return describe_memset(launch, 2 * cells(set));
}

bool gl_read_set_rectangle_32(const void *set, struct gl_launch *launch) {
  return describe_memset(launch, 4 * cells(set));
}
