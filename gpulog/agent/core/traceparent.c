// W3C's traceparent: VERSION-TRACE-SPAN-FLAGS, in lower-case hex.
#include "core/core.h"

enum { INVALID_VERSION = 0xff, SAMPLED_FLAG = 1 };

// Reads exactly `count` bytes of hex, and moves *text past them.
static bool read_hex(const char **text, uint8_t *bytes, size_t count) {
  if (strspn(*text, "0123456789abcdef") != 2 * count) return false;
  for (size_t i = 0; i < count; i++) {
    const char digits[] = {(*text)[0], (*text)[1], '\0'};
    bytes[i] = (uint8_t)strtoul(digits, NULL, 16);
    *text += 2;
  }
  return true;
}

static bool read_field(const char **text, uint8_t *bytes, size_t count) {
  if (**text != '-') return false;
  ++*text;
  return read_hex(text, bytes, count);
}

static bool all_zero(const uint8_t *bytes, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (bytes[i]) return false;
  }
  return true;
}

bool gl_parse_traceparent(const char *text, struct gl_caller *caller) {
  struct gl_caller parsed;
  uint8_t version;
  uint8_t flags;
  if (!read_hex(&text, &version, 1) || version == INVALID_VERSION) return false;
  if (!read_field(&text, parsed.trace, sizeof parsed.trace)) return false;
  if (!read_field(&text, parsed.span, sizeof parsed.span)) return false;
  if (!read_field(&text, &flags, 1)) return false;
  if (all_zero(parsed.trace, sizeof parsed.trace) || all_zero(parsed.span, sizeof parsed.span)) return false;

  const bool later_fields = version > 0 && *text == '-';
  if (*text && !later_fields) return false;
  parsed.id_bits = GL_IN_TRACE | (flags & SAMPLED_FLAG ? GL_IN_SAMPLED_TRACE : 0);
  *caller = parsed;
  return true;
}
