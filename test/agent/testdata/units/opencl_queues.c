// The layer's queues, on a mock driver with what PoCL lacks: the KHR function, queues on the device, OpenCL 1.0's
// switch, queues that cannot have profiling, and events that do not keep their queue's handle from being reused.
#include "opencl/private.h"
#include "units.h"

int clInitLayer(unsigned next_size, void *const *next, unsigned *own_size, void ***own);

enum { OUT_OF_ORDER = 1, KEY_OF_NO_PROFILING = 0x7777, UNKNOWN_KEY, KEY_OF_PRIORITY = 0x1096 };

static struct queue {
  bool alive;
  u64 bits;
  u64 list[8];
  size_t list_words;
} queues[4];

struct event {
  struct queue *queue;
  bool has_times;
};

static void *create_with_bits(void *context, void *device, u64 bits, int *error) {
  struct queue *queue = queues;
  while (queue->alive) queue++;
  *queue = (struct queue){.alive = true, .bits = bits};
  if (error) *error = 0;
  return queue;
}

// As NVIDIA's driver does, it reports as much of the list as would hold the keys that it knows.
static void *keep_list(struct queue *queue, const u64 *list) {
  for (size_t i = 0; list && list[i]; i += 2) {
    memcpy(&queue->list[i], &list[i], 2 * sizeof *list);
    if (list[i] != UNKNOWN_KEY) queue->list_words += 2;
  }
  if (queue->list_words) queue->list_words++;
  return queue;
}

static void *create_with_list(void *context, void *device, const u64 *list, int *error) {
  u64 bits = 0;
  bool can_profile = true;
  for (const u64 *pair = list; pair && pair[0]; pair += 2) {
    if (pair[0] == ASK_QUEUE_PROPERTIES) bits = pair[1];
    if (pair[0] == KEY_OF_NO_PROFILING) can_profile = false;
  }
  if (can_profile || !(bits & QUEUE_PROFILING)) return keep_list(create_with_bits(context, device, bits, error), list);
  if (error) *error = ERROR_UNSUPPORTED_PROPERTIES;
  return NULL;
}

static int release(struct queue *queue) {
  queue->alive = false;
  return 0;
}

static int set_property(struct queue *queue, u64 bits, unsigned enable, u64 *old_bits) {
  *old_bits = queue->bits;
  queue->bits = enable ? queue->bits | bits : queue->bits & ~bits;
  return 0;
}

static int get_info(void *object, unsigned question, size_t size, void *answer, size_t *answer_size) {
  if (question == ASK_END) return ((struct event *)object)->has_times ? 0 : ERROR_NO_PROFILING;
  if (question == ASK_EVENT_QUEUE) *(void **)answer = ((struct event *)object)->queue;
  if (question == ASK_QUEUE_PROPERTIES) *(u64 *)answer = ((struct queue *)object)->bits;
  if (question == ASK_DEVICE_PLATFORM) *(const char **)answer = "the platform";
  if (question == ASK_QUEUE_PROPERTY_LIST) {
    const struct queue *queue = object;
    return gl_opencl_answer(queue->list, queue->list_words * sizeof(u64), size, answer, answer_size);
  }
  return 0;
}

static void *extension(const char *name) { return strstr(name, "Queue") ? create_with_list : NULL; }
static void *platform_extension(void *platform, const char *name) { return extension(name); }

static void **layer;
#define CALL(index, function) ((__typeof__(&(function)))layer[index])

static void load_layer(void) {
  static const function_table driver = {
      [FN_CREATE_QUEUE] = create_with_bits, [FN_CREATE_QUEUE_WITH] = create_with_list,
      [FN_RELEASE_QUEUE] = release,         [FN_SET_QUEUE_PROPERTY] = set_property,
      [FN_DEVICE_INFO] = get_info,          [FN_QUEUE_INFO] = get_info,
      [FN_EVENT_INFO] = get_info,           [FN_PROFILING_INFO] = get_info,
      [FN_EXTENSION] = extension,           [FN_PLATFORM_EXTENSION] = platform_extension,
  };
  unsigned size;
  EXPECT_EQUAL("loading", clInitLayer(TABLE_SIZE, driver, &size, &layer), 0);
}

static struct queue *new_queue(u64 bits) { return CALL(FN_CREATE_QUEUE, create_with_bits)(NULL, NULL, bits, NULL); }

static struct event new_event(struct queue *queue) { return (struct event){queue, queue->bits & QUEUE_PROFILING}; }

static u64 bits_shown(struct queue *queue) {
  u64 bits;
  CALL(FN_QUEUE_INFO, get_info)(queue, ASK_QUEUE_PROPERTIES, sizeof bits, &bits, NULL);
  return bits;
}

static bool times_shown(struct event event) {
  return !CALL(FN_PROFILING_INFO, get_info)(&event, ASK_END, 0, NULL, NULL);
}

UNIT(opencl_extension) {
  load_layer();
  const char *name = "clCreateCommandQueueWithPropertiesKHR";
  const __typeof__(&create_with_list) functions[] = {CALL(FN_EXTENSION, extension)(name),
                                                     CALL(FN_PLATFORM_EXTENSION, platform_extension)(NULL, name)};
  for (size_t i = 0; i < COUNT(functions); i++) {
    struct queue *queue = functions[i](NULL, NULL, NULL, NULL);
    EXPECT_EQUAL("the driver's bits", queue->bits, QUEUE_PROFILING);
    EXPECT_EQUAL("the bits shown", bits_shown(queue), 0);
  }
  EXPECT_EQUAL("another function is the driver's", CALL(FN_EXTENSION, extension)("clQueue") == create_with_list, true);
  EXPECT_EQUAL("a missing one stays so", CALL(FN_EXTENSION, extension)("clNothing") == NULL, true);
}

UNIT(opencl_lists) {
  load_layer();
  const struct {
    u64 list[5];
    size_t words;
  } cases[] = {
      {{0}, 0},
      {{UNKNOWN_KEY, 1}, 0},
      {{KEY_OF_PRIORITY, ASK_QUEUE_PROPERTIES}, 3},
      {{KEY_OF_PRIORITY, 1, ASK_QUEUE_PROPERTIES, OUT_OF_ORDER}, 5},
      {{ASK_QUEUE_PROPERTIES, 0, ASK_QUEUE_PROPERTIES, 0}, 5},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    struct queue *queue = CALL(FN_CREATE_QUEUE_WITH, create_with_list)(NULL, NULL, cases[i].list, NULL);
    EXPECT(queue->bits & QUEUE_PROFILING);
    u64 shown[5];
    size_t bytes;
    EXPECT(!CALL(FN_QUEUE_INFO, get_info)(queue, ASK_QUEUE_PROPERTY_LIST, sizeof shown, shown, &bytes));
    EXPECT_EQUAL("words", bytes / sizeof(u64), cases[i].words);
    EXPECT(!memcmp(shown, cases[i].list, bytes));
    CALL(FN_RELEASE_QUEUE, release)(queue);
  }
}

UNIT(opencl_queues_left_alone) {
  load_layer();
  const u64 on_device[] = {ASK_QUEUE_PROPERTIES, QUEUE_ON_DEVICE | OUT_OF_ORDER, 0};
  struct queue *queue = CALL(FN_CREATE_QUEUE_WITH, create_with_list)(NULL, NULL, on_device, NULL);
  EXPECT_EQUAL("on the device", queue->bits, QUEUE_ON_DEVICE | OUT_OF_ORDER);

  const u64 no_profiling[] = {KEY_OF_NO_PROFILING, 1, 0};
  int error = 1;
  queue = CALL(FN_CREATE_QUEUE_WITH, create_with_list)(NULL, NULL, no_profiling, &error);
  EXPECT_EQUAL("the error where profiling is refused", error, 0);
  EXPECT_EQUAL("its bits", queue->bits, 0);
}

UNIT(opencl_set_property) {
  load_layer();
  struct queue *queue = new_queue(OUT_OF_ORDER);
  u64 old_bits;
  CALL(FN_SET_QUEUE_PROPERTY, set_property)(queue, QUEUE_PROFILING | OUT_OF_ORDER, false, &old_bits);
  EXPECT_EQUAL("the old bits", old_bits, OUT_OF_ORDER);
  EXPECT_EQUAL("the driver's bits", queue->bits, QUEUE_PROFILING);
  EXPECT_EQUAL("times after switching off", times_shown(new_event(queue)), false);

  CALL(FN_SET_QUEUE_PROPERTY, set_property)(queue, QUEUE_PROFILING, true, &old_bits);
  EXPECT_EQUAL("the old bits", old_bits, 0);
  EXPECT_EQUAL("the bits shown", bits_shown(queue), QUEUE_PROFILING);
  EXPECT_EQUAL("times after switching on", times_shown(new_event(queue)), true);
}

UNIT(opencl_reused_handles) {
  load_layer();
  struct event events[6];
  for (size_t i = 0; i < COUNT(events); i++) {
    const u64 bits = i % 2 ? QUEUE_PROFILING : 0;
    struct queue *queue = new_queue(bits);
    EXPECT_EQUAL("the bits shown", bits_shown(queue), bits);
    events[i] = new_event(queue);
    CALL(FN_RELEASE_QUEUE, release)(queue);
  }
  for (size_t i = 0; i < COUNT(events); i++) EXPECT_EQUAL("times", times_shown(events[i]), i % 2);
  for (size_t i = 0; i < COUNT(queues); i++) EXPECT_EQUAL("a queue is left", queues[i].alive, false);
}

UNIT(opencl_notes) {
  static char handles[5000];
  const struct queue_note note = {.known = true};
  for (size_t i = 0; i < COUNT(handles); i++) {
    gl_opencl_note_queue(&handles[i], note);
    gl_opencl_note_queue_released(&handles[i]);
    if (i == 10) gl_opencl_note_queue(&handles[0], note);
  }
  size_t kept = 0;
  for (size_t i = 1; i < COUNT(handles); i++) kept += gl_opencl_queue_note(&handles[i]).known;
  EXPECT_EQUAL("notes of released queues", kept, 4096);
  EXPECT_EQUAL("a handle that is in use again", gl_opencl_queue_note(&handles[0]).known, true);
}
