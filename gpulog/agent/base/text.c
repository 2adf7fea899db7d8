// Building the strings of a frame, and hashing them.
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

// FNV-1a.
u64 gl_hash_text(const char *text) {
  u64 hash = 0xcbf29ce484222325ULL;
  for (const char *c = text; *c; c++) hash = (hash ^ (unsigned char)*c) * 0x100000001b3ULL;
  return hash ? hash : 1;
}
