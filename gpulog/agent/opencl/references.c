// Hiding our references. We hold each command's event until the worker has read its times, and the event may hold
// its queue and its context. So the worker catches up before the program counts references, or gives up its last.
#include "opencl/private.h"

// C++'s bindings retain and release on every copy, which must not wait for the worker.
static struct {
  struct gl_lock lock;
  struct gl_map retains;  // by queue or context: the program's references beyond the first
} state GL_STATE;

static int retain(enum opencl_function index, void *object) {
  int (*next)(void *) = gl_opencl_next[index];
  const int error = next(object);
  if (error) return error;
  GL_HOLD(held, state.lock, PART);
  if (held) gl_map_put(&state.retains, (uintptr_t)object, gl_map_get(&state.retains, (uintptr_t)object) + 1);
  return 0;
}

// Reports whether the reference is the program's last.
static bool count_release(void *object) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return false;
  const u64 retains = gl_map_get(&state.retains, (uintptr_t)object);
  if (retains > 1) {
    gl_map_put(&state.retains, (uintptr_t)object, retains - 1);
  } else {
    gl_map_remove(&state.retains, (uintptr_t)object);
  }
  return retains == 0;
}

static int retain_queue(void *queue) { return retain(FN_RETAIN_QUEUE, queue); }
static int retain_context(void *context) { return retain(FN_RETAIN_CONTEXT, context); }

static int release_queue(void *queue) {
  const bool last = count_release(queue);
  if (last) {
    gl_opencl_note_queue_released(queue);
    gl_opencl_release_ended();
  }
  return NEXT(FN_RELEASE_QUEUE, release_queue)(queue);
}

static int release_context(void *context) {
  const bool last = count_release(context);
  if (last) gl_opencl_release_ended();
  return NEXT(FN_RELEASE_CONTEXT, release_context)(context);
}

static int context_info(void *context, unsigned question, size_t size, void *answer, size_t *answer_size) {
  if (question == ASK_CONTEXT_REFERENCES) gl_opencl_release_ended();
  return NEXT(FN_CONTEXT_INFO, context_info)(context, question, size, answer, answer_size);
}

static int event_info(void *event, unsigned question, size_t size, void *answer, size_t *answer_size) {
  if (question == ASK_EVENT_REFERENCES) gl_opencl_release_ended();
  const int error = NEXT(FN_EVENT_INFO, event_info)(event, question, size, answer, answer_size);
  const bool gave_count = question == ASK_EVENT_REFERENCES && !error && answer && size >= sizeof(unsigned);
  if (gave_count) gl_opencl_discount_reference(event, answer);
  return error;
}

const function_table gl_opencl_reference_wrappers = {
    [FN_RETAIN_QUEUE] = retain_queue,       [FN_RELEASE_QUEUE] = release_queue, [FN_RETAIN_CONTEXT] = retain_context,
    [FN_RELEASE_CONTEXT] = release_context, [FN_CONTEXT_INFO] = context_info,   [FN_EVENT_INFO] = event_info,
};
