// Hiding the profiling that queues.c switched on, from a program that did not ask for it.
#include "opencl/private.h"

static int queue_info(void *queue, unsigned question, size_t size, void *answer, size_t *answer_size);

static int property_list(void *queue, size_t size, void *answer, size_t *answer_size) {
  const __typeof__(&queue_info) next = NEXT(FN_QUEUE_INFO, queue_info);
  const struct queue_note note = gl_opencl_queue_note(queue);
  if (note.edit == NOT_EDITED) return next(queue, ASK_QUEUE_PROPERTY_LIST, size, answer, answer_size);

  u64 list[MAX_PROPERTY_LIST] = {0};
  size_t bytes = 0;
  const int error = next(queue, ASK_QUEUE_PROPERTY_LIST, sizeof list, list, &bytes);
  if (error) return error;
  for (size_t i = 0; i < COUNT(list); i += 2) {
    if (list[i] != ASK_QUEUE_PROPERTIES) continue;
    list[i + 1] &= ~(u64)QUEUE_PROFILING;
    if (note.edit == PAIR_ADDED) list[i] = 0;
  }
  const size_t own_bytes = note.list_words * sizeof *list;
  if (note.edit == PAIR_ADDED && own_bytes < bytes) bytes = own_bytes;
  return gl_opencl_answer(list, bytes, size, answer, answer_size);
}

static int queue_info(void *queue, unsigned question, size_t size, void *answer, size_t *answer_size) {
  if (question == ASK_QUEUE_PROPERTY_LIST) return property_list(queue, size, answer, answer_size);
  if (question == ASK_QUEUE_REFERENCES) gl_opencl_release_ended();  // see references.c

  const int error = NEXT(FN_QUEUE_INFO, queue_info)(queue, question, size, answer, answer_size);
  const bool gave_bits = question == ASK_QUEUE_PROPERTIES && !error && answer && size >= sizeof(u64);
  if (gave_bits && gl_opencl_queue_note(queue).hides_profiling) *(u64 *)answer &= ~(u64)QUEUE_PROFILING;
  return error;
}

// OpenCL 1.0's way to switch profiling, which NVIDIA's driver still has.
static int set_queue_property(void *queue, u64 properties, unsigned enable, u64 *old_properties) {
  const __typeof__(&set_queue_property) next = NEXT(FN_SET_QUEUE_PROPERTY, set_queue_property);
  struct queue_note note = gl_opencl_queue_note(queue);
  if (!note.hides_profiling) return next(queue, properties, enable, old_properties);

  if (!enable) properties &= ~(u64)QUEUE_PROFILING;
  const int error = next(queue, properties, enable, old_properties);
  if (error) return error;
  if (old_properties) *old_properties &= ~(u64)QUEUE_PROFILING;
  if (properties & QUEUE_PROFILING) {
    note.hides_profiling = false;
    gl_opencl_note_queue(queue, note);
  }
  return 0;
}

static bool has_hidden_times(void *event) {
  if (!gl_opencl_ever_hid_profiling()) return false;
  void *queue = NULL;
  ask_next(event, FN_EVENT_INFO, ASK_EVENT_QUEUE, sizeof queue, (void *)&queue);
  return queue && gl_opencl_queue_note(queue).hides_profiling;
}

static int profiling_info(void *event, unsigned question, size_t size, void *answer, size_t *answer_size) {
  if (has_hidden_times(event)) return ERROR_NO_PROFILING;
  return NEXT(FN_PROFILING_INFO, profiling_info)(event, question, size, answer, answer_size);
}

const function_table gl_opencl_hiding_wrappers = {
    [FN_QUEUE_INFO] = queue_info,
    [FN_SET_QUEUE_PROPERTY] = set_queue_property,
    [FN_PROFILING_INFO] = profiling_info,
};
