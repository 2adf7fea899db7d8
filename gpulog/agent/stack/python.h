// What the files that read Python's stacks share. None of them takes the GIL, or writes to the interpreter.
#ifndef GPULOG_STACK_PYTHON_H
#define GPULOG_STACK_PYTHON_H

#include "stack/private.h"
#include "stack/python_layouts.h"

// ---- The interpreter (python_find.c)

// It is set once, before any stack is read. What a known stack needs comes first.
struct gl_python {
  uintptr_t (*thread_state)(void);  // of the calling thread, or 0; null in a process without Python
  int (*is_finalizing)(void);
  struct gl_cache stacks;
  struct gl_python_layout layout;
  struct gl_cache lasting_code;  // see gl_python_code_lasts
  struct gl_cache frames;
  uintptr_t code_type;
};

extern struct gl_python gl_python __attribute__((visibility("hidden")));

// Returns false, after saying why, if the process has a Python whose stacks cannot be read.
bool gl_python_start(void);

// A Python that is shutting down frees the states of threads that still run, and some of its strings. It leaves those
// threads their frames and their code.
GL_INLINE bool gl_python_is_ending(void) { return gl_python.thread_state && gl_python.is_finalizing(); }

// Reads a word of a thread's state, and gives 0 if Python may have freed that by then. Such a stale read is the same
// that Python makes itself, as the thread takes the GIL again.
uintptr_t gl_python_state_word(struct gl_reader *reader, uintptr_t address);

// ---- Walking a thread's frames (python_walk.c)

struct gl_python_frame {
  uintptr_t address;
  uintptr_t code;
  u64 identity;     // of the code: other code that is later made at its address has another
  u64 instruction;  // as the frame holds it
};

struct gl_python_walk {
  u64 key;         // a hash of the frames
  uintptr_t root;  // the outermost frame's address, or 0 if there are none or the walk stopped short of it
  size_t count;
};

GL_INLINE u64 gl_python_frame_key(const struct gl_python_frame *frame) {
  return gl_hash(frame->identity) + frame->instruction;
}

// Only hashes the frames of the calling thread.
struct gl_python_walk gl_python_walk_own(uintptr_t thread);
// Also lists them, the innermost first.
struct gl_python_walk gl_python_walk(struct gl_reader *reader, uintptr_t thread,
                                     struct gl_python_frame frames[GL_MOST_FRAMES]);

// Says whether a frame's code is still in use, and is the code that the walk saw.
bool gl_python_code_lives(struct gl_reader *reader, const struct gl_python_frame *frame);

// Before 3.12, code is told apart by its content, which is slow. Code that is part of a library can do without that.
// This returns its key in lasting_code, or 0 in a later version.
u64 gl_python_code_lasts(struct gl_reader *reader, uintptr_t code);

// ---- From frames to the dictionary (python_stacks.c)

// These return a stack as it is cached, on top of the stack `base`.
u64 gl_python_learn_own(uintptr_t thread, uint32_t base);
// `root` is the outermost frame that the thread was last known to have. A rationed stack may lack its inner frames.
u64 gl_python_stack_of(struct gl_reader *reader, uintptr_t thread, uintptr_t root, bool rationed);

GL_INLINE u64 gl_python_stack_key(const struct gl_python_walk *walk, uint32_t base) {
  return gl_combine(walk->key, base);
}

// ---- Python's objects (python_text.c, python_lines.c, python_classes.c)

// Where the characters of a string are, or the content of bytes.
struct gl_python_data {
  uintptr_t start;
  u64 length;
  unsigned width;  // the bytes in a character
};

GL_INLINE struct gl_python_data gl_python_string(struct gl_reader *reader, uintptr_t string) {
  const u64 state = gl_peek(reader, string + GL_PY_STRING_STATE, 1);
  struct gl_python_data data = {
      .start = string + gl_python.layout.wide_text,
      .length = gl_peek_word(reader, string + GL_PY_OBJECT_SIZE),
      .width = state >> GL_PY_STRING_WIDTH_SHIFT & 7,
  };
  if (!(state & GL_PY_STRING_COMPACT)) {
    data.start = gl_peek_word(reader, data.start);
  } else if (state & GL_PY_STRING_ASCII) {
    data.start = string + gl_python.layout.ascii_text;
  }
  return data;
}

GL_INLINE struct gl_python_data gl_python_bytes(struct gl_reader *reader, uintptr_t bytes) {
  const u64 length = gl_peek_word(reader, bytes + GL_PY_OBJECT_SIZE);
  return (struct gl_python_data){.start = bytes + GL_PY_BYTES_DATA, .length = length, .width = 1};
}

static inline bool gl_python_type_has(struct gl_reader *reader, uintptr_t type, u64 flag) {
  return gl_peek_word(reader, type + GL_PY_TYPE_FLAGS) & flag;
}

static inline bool gl_python_is(struct gl_reader *reader, uintptr_t object, u64 type_flag) {
  return gl_python_type_has(reader, gl_peek_word(reader, object + GL_PY_OBJECT_TYPE), type_flag);
}

// Writes a string as UTF-8. Of one that is too long it writes the end. Returns false if the object is no string.
bool gl_python_text(struct gl_reader *reader, uintptr_t string, char *text, size_t size);
// Returns the line of the instruction with an index, or 0 if it has none.
uint32_t gl_python_line(struct gl_reader *reader, uintptr_t code, int64_t index);
// For 3.10: returns the name of the class that defines a frame's method, as a string of Python's, or 0.
uintptr_t gl_python_class_name(struct gl_reader *reader, const struct gl_python_frame *frame);

// ---- The names of files (python_files.c)

struct gl_python_file {
  unsigned code;  // GL_OWN_CODE, or one of the others
  const char *name;
};

// Shortens a path, which it may overwrite. Give it the frames of a stack from the outermost inward.
struct gl_python_file gl_python_file(char *path, size_t size, bool outermost);

#endif
