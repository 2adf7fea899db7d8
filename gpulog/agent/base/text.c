// Building the strings of a frame.
#include <stdarg.h>

#include "base/base.h"

void gl_text_begin(struct gl_text *text, u64 id) {
  text->bytes = 0;
  text->body[0] = id;
}

void gl_text_add(struct gl_text *text, const char *format, ...) {
  const size_t capacity = sizeof text->body - 2 * sizeof(u64);  // less the id and the padding
  const size_t room = capacity - text->bytes;
  if (room == 0) return;

  char *strings = (char *)&text->body[1];
  va_list arguments;
  va_start(arguments, format);
  const size_t length = (size_t)vsnprintf(strings + text->bytes, room, format, arguments);
  va_end(arguments);

  text->bytes += length < room ? length + 1 : room;
  memset(strings + text->bytes, 0, sizeof(u64));  // up to the end of the last word
}
