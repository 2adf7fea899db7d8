// Finds the class that defines a method, for Python 3.10, whose code knows only the method's own name.
//
// Other threads may change a class at any time, so all of this needs a reader.
#include "stack/python.h"

// A dictionary's table, which no header declares: these two numbers, an index for each slot, and then the entries.
enum { KEYS_SLOT_COUNT = 8, KEYS_ENTRY_COUNT = 32, KEYS_INDEXES = 40 };
enum { ENTRY_KEY = 8, ENTRY_VALUE = 16, ENTRY_BYTES = 24 };

enum { MOST_ITEMS = 64, MOST_ATTRIBUTES = 4096 };

// Returns 0 past the end.
static uintptr_t item_of(struct gl_reader *reader, uintptr_t tuple, u64 index) {
  if (index >= MOST_ITEMS || index >= gl_peek_word(reader, tuple + GL_PY_OBJECT_SIZE)) return 0;
  return gl_peek_word(reader, tuple + GL_PY310_TUPLE_ITEMS + index * sizeof(uintptr_t));
}

// Returns the frame's first argument if that is called `self`, or else 0.
static uintptr_t self_of(struct gl_reader *reader, const struct gl_python_frame *frame) {
  if (!gl_peek_int(reader, frame->code + GL_PY310_CODE_ARGUMENT_COUNT)) return 0;
  const uintptr_t name = item_of(reader, gl_peek_word(reader, frame->code + GL_PY310_CODE_LOCAL_NAMES), 0);
  char text[8];
  if (!gl_python_text(reader, name, text, sizeof text) || strcmp(text, "self") != 0) return 0;

  const uintptr_t locals = frame->address + GL_PY310_FRAME_LOCALS;
  const uintptr_t self = gl_peek_word(reader, locals);
  if (self) return self;

  // An argument that an inner function uses has moved to a cell. The cells follow the locals.
  const uintptr_t cell_names = gl_peek_word(reader, frame->code + GL_PY310_CODE_CELL_NAMES);
  const u64 local_count = gl_peek(reader, frame->code + GL_PY310_CODE_LOCAL_COUNT, 4);
  for (u64 i = 0; item_of(reader, cell_names, i); i++) {
    if (item_of(reader, cell_names, i) != name) continue;
    const uintptr_t cell = gl_peek_word(reader, locals + (local_count + i) * sizeof(uintptr_t));
    return gl_peek_word(reader, cell + GL_PY310_CELL_CONTENT);
  }
  return 0;
}

// Returns what a class itself has under a name, or 0. Names are interned, so their addresses can be compared.
static uintptr_t attribute_of(struct gl_reader *reader, uintptr_t type, uintptr_t name) {
  const uintptr_t dictionary = gl_peek_word(reader, type + GL_PY310_TYPE_DICT);
  const uintptr_t keys = gl_peek_word(reader, dictionary + GL_PY310_DICT_KEYS);
  const u64 slots = gl_peek_word(reader, keys + KEYS_SLOT_COUNT);
  const u64 count = gl_peek_word(reader, keys + KEYS_ENTRY_COUNT);
  if (count > MOST_ATTRIBUTES) return 0;

  const u64 index_bytes = slots <= UINT8_MAX ? 1 : 2;
  const uintptr_t entries = keys + KEYS_INDEXES + slots * index_bytes;
  for (u64 i = 0; i < count; i++) {
    const uintptr_t entry = entries + i * ENTRY_BYTES;
    if (gl_peek_word(reader, entry + ENTRY_KEY) == name) return gl_peek_word(reader, entry + ENTRY_VALUE);
  }
  return 0;
}

// It is the class whose function has the frame's code. A decorator hides that, and then it is the first with the name.
static uintptr_t defining_class(struct gl_reader *reader, uintptr_t self, uintptr_t code) {
  const uintptr_t name = gl_peek_word(reader, code + gl_python.layout.code_name);
  const uintptr_t classes = gl_peek_word(reader, gl_peek_word(reader, self + GL_PY_OBJECT_TYPE) + GL_PY310_TYPE_MRO);
  uintptr_t first_with_name = 0;
  for (u64 i = 0; item_of(reader, classes, i); i++) {
    const uintptr_t type = item_of(reader, classes, i);
    if (!gl_python_type_has(reader, type, GL_PY_IS_HEAP_TYPE)) continue;
    const uintptr_t attribute = attribute_of(reader, type, name);
    if (!attribute) continue;
    if (gl_peek_word(reader, attribute + GL_PY310_FUNCTION_CODE) == code) return type;
    if (!first_with_name) first_with_name = type;
  }
  return first_with_name;
}

uintptr_t gl_python_class_name(struct gl_reader *reader, const struct gl_python_frame *frame) {
  const uintptr_t self = self_of(reader, frame);
  const uintptr_t type = self ? defining_class(reader, self, frame->code) : 0;
  return type ? gl_peek_word(reader, type + GL_PY310_TYPE_QUALIFIED_NAME) : 0;
}
