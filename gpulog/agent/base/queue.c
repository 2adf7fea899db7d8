// A queue with no lock, so that a sweep can call a driver and never hold up a thread that adds.
#include "base/base.h"

void gl_queue_add(struct gl_queue *queue, struct gl_link *item) {
  struct gl_link *newest = LOAD(queue->added);
  do {
    item->next = newest;
  } while (!REPLACE(queue->added, newest, item));
}

bool gl_queue_empty(const struct gl_queue *queue) { return !LOAD(queue->added) && !LOAD(queue->has_waiting); }

static struct gl_link *reversed(struct gl_link *list) {
  struct gl_link *result = NULL;
  while (list) {
    struct gl_link *item = list;
    list = item->next;
    item->next = result;
    result = item;
  }
  return result;
}

void gl_queue_sweep(struct gl_queue *queue, enum gl_visit (*visit)(struct gl_link *, void *), void *context) {
  const bool already_sweeping = EXCHANGE(queue->sweeping, true);
  if (already_sweeping) return;

  struct gl_link **end = &queue->waiting;
  while (*end) end = &(*end)->next;
  *end = reversed(EXCHANGE(queue->added, NULL));

  struct gl_link **link = &queue->waiting;
  while (*link) {
    struct gl_link *next = (*link)->next;
    const enum gl_visit outcome = visit(*link, context);
    if (outcome == GL_KEEP_THE_REST) break;
    if (outcome == GL_REMOVE) {
      *link = next;
    } else {
      link = &(*link)->next;
    }
  }
  STORE(queue->has_waiting, queue->waiting != NULL);
  STORE(queue->sweeping, false);
}
