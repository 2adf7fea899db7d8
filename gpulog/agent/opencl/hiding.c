// Hiding the profiling that queues.c switched on, from a program that did not ask for it.
#include "opencl/private.h"

static int queue_info(void *queue, unsigned question, size_t size, void *answer, size_t *answer_size);

// Undoes an edit of a list of `words` words, and returns its new length. A driver may keep no list.
static size_t undo_edit(enum property_edit edit, u64 *list, size_t words) {
  if (edit == LIST_ADDED) return 0;
  for (size_t i = 0; i + 2 < words; i += 2) {
    if (list[i] != ASK_QUEUE_PROPERTIES) continue;
    if (edit == PAIR_ADDED) {
      memmove(&list[i], &list[i + 2], (words - i - 2) * sizeof *list);
      return words - 2;
    }
    list[i + 1] &= ~(u64)QUEUE_PROFILING;
  }
  return words;
}

static int property_list(void *queue, size_t size, void *answer, size_t *answer_size) {
  const __typeof__(&queue_info) next = NEXT(FN_QUEUE_INFO, queue_info);
  const enum property_edit edit = gl_opencl_queue_note(queue).edit;
  if (edit == NOT_EDITED) return next(queue, ASK_QUEUE_PROPERTY_LIST, size, answer, answer_size);

  u64 list[MAX_PROPERTY_LIST];
  size_t bytes = 0;
  const int error = next(queue, ASK_QUEUE_PROPERTY_LIST, sizeof list, list, &bytes);
  if (error) return error;
  const size_t words = undo_edit(edit, list, bytes / sizeof *list);
  return gl_opencl_answer(list, words * sizeof *list, size, answer, answer_size);
}

static int queue_info(void *queue, unsigned question, size_t size, void *answer, size_t *answer_size) {
  if (question == ASK_QUEUE_PROPERTY_LIST) return property_list(queue, size, answer, answer_size);
  if (question == ASK_QUEUE_REFERENCES) gl_opencl_release_ended();  // see references.c

  const int error = NEXT(FN_QUEUE_INFO, queue_info)(queue, question, size, answer, answer_size);
  const bool gave_bits = question == ASK_QUEUE_PROPERTIES && !error && answer && size >= sizeof(u64);
  if (gave_bits && gl_opencl_queue_note(queue).hides_profiling) *(u64 *)answer &= ~(u64)QUEUE_PROFILING;
  return error;
}

// OpenCL 1.0's way to switch profiling, which few drivers still have.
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
