// Python's strings as UTF-8.
#include "stack/python.h"

enum { REPLACEMENT = 0xfffd, LAST_CHARACTER = 0x10ffff };

// A path that was not valid UTF-8 has surrogates in place of its bad bytes.
static bool can_encode(u64 character) {
  const bool surrogate = character >= 0xd800 && character <= 0xdfff;
  return character && !surrogate && character <= LAST_CHARACTER;
}

static size_t encoded_bytes(u64 character) {
  if (character < 0x80) return 1;
  if (character < 0x800) return 2;
  return character < 0x10000 ? 3 : 4;
}

static void encode(u64 character, char *to, size_t bytes) {
  static const uint8_t first_byte[] = {[1] = 0, [2] = 0xc0, [3] = 0xe0, [4] = 0xf0};
  for (size_t i = bytes - 1; i > 0; i--) {
    to[i] = (char)(0x80 | (character & 0x3f));
    character >>= 6;
  }
  to[0] = (char)(first_byte[bytes] | character);
}

bool gl_python_text(struct gl_reader *reader, uintptr_t string, char *text, size_t size) {
  if (!gl_python_is(reader, string, GL_PY_IS_STRING)) return false;
  const struct gl_python_data data = gl_python_string(reader, string);
  if (data.width != 1 && data.width != 2 && data.width != 4) return false;

  // It is written from the end backward, and then moved to the start.
  size_t start = size - 1;
  text[start] = '\0';
  for (u64 left = data.length; left > 0; left--) {
    u64 character = gl_peek(reader, data.start + (left - 1) * data.width, data.width);
    if (!can_encode(character)) character = REPLACEMENT;
    const size_t bytes = encoded_bytes(character);
    if (bytes > start) break;
    start -= bytes;
    encode(character, text + start, bytes);
  }
  memmove(text, text + start, size - start);
  return !gl_read_failed(reader);
}
