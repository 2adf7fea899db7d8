// The indexes and descriptions of devices, of whichever API.
#include "core/core.h"

static struct { int indexes_given; } state GL_STATE;

int gl_device_new_index(void) {
  const int index = GL_ORDINALS + ADD(state.indexes_given, 1) - 1;
  return index < GL_DEVICE_INDEXES ? index : -1;
}

void gl_device_entry(struct gl_text *text, int index, const char *uuid, const char *name) {
  gl_text_begin(text, (u64)index);
  gl_text_add(text, "uuid=%s", uuid);
  gl_text_add(text, "name=%s", name);
}

void gl_uuid_text(const char *prefix, const uint8_t uuid[16], char text[GL_UUID_TEXT]) {
  static const int group_bytes[] = {4, 2, 2, 2, 6};
  text += sprintf(text, "%s", prefix);
  for (size_t group = 0; group < COUNT(group_bytes); group++) {
    *text++ = '-';
    for (int i = 0; i < group_bytes[group]; i++) text += sprintf(text, "%02x", *uuid++);
  }
}
