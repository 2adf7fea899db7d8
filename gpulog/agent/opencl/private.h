// What the files of this folder share.
#ifndef GPULOG_OPENCL_PRIVATE_H
#define GPULOG_OPENCL_PRIVATE_H

#include "opencl/api.h"
#include "opencl/opencl.h"

// ---- Calls of the driver that an object belongs to. Those that return an int give 0 on success.

static inline void *driver_function(void *object, enum opencl_function index) {
  gl_assert_unlocked();
  void **table = *(void ***)object;
  return table[index];
}

static inline int ask(void *object, enum opencl_function index, unsigned question, size_t size, void *answer) {
  int (*get_info)(void *, unsigned, size_t, void *, size_t *) = driver_function(object, index);
  return get_info(object, question, size, answer, NULL);
}

static inline void retain_event(void *event) {
  int (*retain)(void *) = driver_function(event, FN_RETAIN_EVENT);
  retain(event);
}

static inline void release_event(void *event) {
  int (*release)(void *) = driver_function(event, FN_RELEASE_EVENT);
  release(event);
}

// ---- layer.c

enum { TABLE_SIZE = 256 };
typedef void *function_table[TABLE_SIZE];

// The functions of the layer below. They check a handle as they would for the program.
extern function_table gl_opencl_next;
// The function below one of our wrappers, which has the same type.
#define NEXT(index, wrapper) ((__typeof__(&(wrapper)))gl_opencl_next[index])

// The wrappers in queues.c, enqueue.c, hiding.c and references.c.
extern const function_table gl_opencl_queue_wrappers;
extern const function_table gl_opencl_enqueue_wrappers;
extern const function_table gl_opencl_hiding_wrappers;
extern const function_table gl_opencl_reference_wrappers;

// Reports whether there is a log. It opens with the first queue, so that listing devices makes none.
bool gl_opencl_attach(void);
// Answers with a value, as the functions that end in _INFO do.
int gl_opencl_answer(const void *value, size_t value_size, size_t size, void *answer, size_t *answer_size);

static inline int ask_next(void *object, enum opencl_function index, unsigned question, size_t size, void *answer) {
  int (*get_info)(void *, unsigned, size_t, void *, size_t *) = gl_opencl_next[index];
  return get_info(object, question, size, answer, NULL);
}

// ---- queue_notes.c

// In words: a queue's properties are a list of keys and values that ends in 0.
enum { MAX_PROPERTY_LIST = 64 };

// How profiling got into a queue's properties.
enum property_edit {
  NOT_EDITED,
  BIT_ADDED,   // to the program's own value of CL_QUEUE_PROPERTIES
  PAIR_ADDED,  // at the end of a list that lacked that key
};

struct queue_note {
  bool known;
  bool hides_profiling;  // it is on, and the program takes it to be off
  uint8_t edit;          // an enum property_edit
  uint8_t list_words;    // with PAIR_ADDED, the length that the driver reports for the program's own list
};

// A note outlasts its queue, as events can. The handle is never read through.
struct queue_note gl_opencl_queue_note(void *queue);
void gl_opencl_note_queue(void *queue, struct queue_note note);
// Says that the program is giving up its last reference.
void gl_opencl_note_queue_released(void *queue);
bool gl_opencl_ever_hid_profiling(void);

// ---- clock.c

struct command_times {
  int64_t queued;
  int64_t submitted;
  int64_t start;
  int64_t end;
};

// What is known of a device's clock.
struct device_clock {
  int64_t offset;      // from it to the wall clock
  int64_t checked_at;  // on the monotonic clock, or 0
  bool follows_least;
};

// What one command tells of that offset.
struct offset_bounds {
  enum { NO_LEAST, LOOSE_LEAST, CLOSE_LEAST } quality;
  int64_t least;
  int64_t most;
};

// A pure function, with a table test.
struct device_clock gl_opencl_clock_update(struct device_clock clock, struct offset_bounds bounds, int64_t now);

// ---- devices.c

struct opencl_device;

// Returns null if the queue is not valid, or there are too many devices.
struct opencl_device *gl_opencl_device_of(void *queue);
uint8_t gl_opencl_device_index(const struct opencl_device *device);

// When a command was enqueued, on the wall clock. `not_before` is 0 if that is not known.
struct enqueue_window {
  int64_t not_before;
  int64_t not_after;
  bool held_up;  // the call took long, or the command was seen waiting well after it
};

// Gives the times from the start of one completed event to the end of another, on the wall clock.
bool gl_opencl_read_times(struct opencl_device *device, void *first, void *last, struct enqueue_window enqueued,
                          struct command_times *times);

// ---- commands.c

// Takes over a reference to an event, and writes `work` with its times when it completes.
void gl_opencl_watch(void *queue, void *event, struct gl_work work, struct enqueue_window enqueued);
// Waits for the worker to release the events of all commands that have ended.
void gl_opencl_release_ended(void);
// Corrects an event's count of references, which the driver has just given, to leave out ours.
void gl_opencl_discount_reference(void *event, unsigned *references);

#endif
