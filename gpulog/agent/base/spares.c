// A list of items that wait to be used again.
#include "base/base.h"

struct gl_link *gl_spares_take(struct gl_spares *spares) {
  GL_HOLD(held, spares->lock, PART);
  struct gl_link *item = held ? spares->first : NULL;
  if (item) spares->first = item->next;
  return item;
}

void gl_spares_add(struct gl_spares *spares, struct gl_link *item) {
  GL_HOLD(held, spares->lock, PART);
  if (!held) return;
  item->next = spares->first;
  spares->first = item;
}
