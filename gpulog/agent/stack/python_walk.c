// Walks a thread's Python frames, and hashes them. This is all the work that a known stack takes.
//
// A thread's own frames cannot change while it is inside a launch, whether or not it holds the GIL, and each keeps its
// code alive, even past Python's end. So it reads them directly. Those of another thread go through a reader.
#include "stack/python.h"

// Entries from C come between the frames that count.
enum { MOST_STEPS = 3 * GL_MOST_FRAMES, REMEMBERED_STEPS = 96 };

// Hashes the length of some data, and its first and last bytes.
GL_INLINE u64 hash_ends(struct gl_reader *reader, struct gl_python_data data) {
  enum { END_BYTES = 32 };
  const u64 bytes = data.length * data.width;
  u64 hash = bytes;
  if (bytes < sizeof(u64)) {
    for (u64 i = 0; i < bytes; i++) hash = hash << 8 | gl_peek(reader, data.start + i, 1);
    return hash;
  }
  const uintptr_t last_word = data.start + bytes - sizeof(u64);
  for (u64 i = 0; i < END_BYTES && 2 * i < bytes; i += sizeof(u64)) {
    hash = gl_combine(hash, gl_peek_word(reader, data.start + i));
    hash = gl_combine(hash, gl_peek_word(reader, last_word - i));
  }
  return hash;
}

// What a code object holds itself. Code that is made again from the same freed memory may well hold the same.
struct code_fields {
  uintptr_t file;
  uintptr_t name;
  uintptr_t lines;
  u64 hash;
};

GL_INLINE struct code_fields fields_of(struct gl_reader *reader, uintptr_t code) {
  const struct gl_python_layout *layout = &gl_python.layout;
  struct code_fields fields = {
      .file = gl_peek_word(reader, code + layout->code_file),
      .name = gl_peek_word(reader, code + layout->code_name),
      .lines = gl_peek_word(reader, code + layout->code_lines),
  };
  const u64 first_line = gl_peek(reader, code + layout->code_first_line, 4);
  fields.hash =
      gl_hash(gl_hash(gl_hash(gl_hash(gl_hash(first_line) + fields.file) + fields.name) + fields.lines) + code);
  return fields;
}

u64 gl_python_code_lasts(struct gl_reader *reader, uintptr_t code) {
  return gl_python.layout.code_version ? 0 : fields_of(reader, code).hash;
}

GL_INLINE u64 identity_of(struct gl_reader *reader, uintptr_t code, bool has_version) {
  if (has_version) return gl_hash(gl_peek(reader, code + gl_python.layout.code_version, 4)) + code;

  const struct code_fields fields = fields_of(reader, code);
  if (gl_cache_get(&gl_python.lasting_code, fields.hash)) return fields.hash;
  const u64 file = hash_ends(reader, gl_python_string(reader, fields.file));
  const u64 name = hash_ends(reader, gl_python_string(reader, fields.name));
  const u64 lines = hash_ends(reader, gl_python_bytes(reader, fields.lines));
  return gl_combine(gl_combine(gl_combine(fields.hash, file), name), lines);
}

// A freed object's count of references is 0, or else the allocator has put an address in its place.
static bool is_referenced(struct gl_reader *reader, uintptr_t object) {
  const u64 word = gl_peek_word(reader, object);
  const uint32_t count = (uint32_t)word;
  const uint16_t top_of_address = (uint16_t)(word >> 32);  // 3.14 keeps flags above these bits
  return count && !top_of_address;
}

bool gl_python_code_lives(struct gl_reader *reader, const struct gl_python_frame *frame) {
  if (!is_referenced(reader, frame->code)) return false;
  if (gl_peek_word(reader, frame->code + GL_PY_OBJECT_TYPE) != gl_python.code_type) return false;
  return identity_of(reader, frame->code, gl_python.layout.code_version) == frame->identity;
}

__attribute__((no_sanitize("address", "thread"))) static inline uintptr_t perhaps_freed_word(uintptr_t address) {
  return LOAD(*(const uintptr_t *)address);
}

GL_HOT uintptr_t gl_python_state_word(struct gl_reader *reader, uintptr_t address) {
  const uintptr_t word = reader ? gl_peek_word(reader, address) : perhaps_freed_word(address);
  return gl_python_is_ending() ? 0 : word;
}

GL_INLINE uintptr_t innermost_frame(struct gl_reader *reader, uintptr_t thread) {
  const struct gl_python_layout *layout = &gl_python.layout;
  const uintptr_t pointer = gl_python_state_word(reader, thread + layout->thread_frame);
  const bool through_cframe = layout->minor == 11 || layout->minor == 12;  // the outermost is part of the state
  return through_cframe && pointer ? gl_python_state_word(reader, pointer + layout->cframe_frame) : pointer;
}

// Where a thread's frames were in its last walk. Each frame tells where the next one is, so a walk would wait for them
// one after another. But most are where they were, and those can all be fetched at once.
struct last_walk {
  int steps;
  uintptr_t addresses[REMEMBERED_STEPS];
};

GL_INLINE void prefetch_frames(const struct last_walk *last) {
  const struct gl_python_layout *layout = &gl_python.layout;
  const uintptr_t last_field = layout->frame_owner ? layout->frame_owner : layout->frame_instruction;
  for (int i = 0; i < last->steps; i++) {
    __builtin_prefetch((const void *)(last->addresses[i] + layout->frame_previous));
    __builtin_prefetch((const void *)(last->addresses[i] + last_field));
  }
}

GL_INLINE int remembered(int steps) { return steps < REMEMBERED_STEPS ? steps : REMEMBERED_STEPS; }

// The compiler makes a loop for each caller, without the branches that its constant arguments rule out.
GL_INLINE struct gl_python_walk walk_frames(struct gl_reader *reader, uintptr_t thread, struct gl_python_frame *frames,
                                            struct last_walk *last, bool has_version) {
  const struct gl_python_layout layout = gl_python.layout;
  const bool has_index = !has_version && layout.minor == 10;
  struct gl_python_walk walk = {0};
  uintptr_t next = innermost_frame(reader, thread);
  int steps = 0;
  for (; next && steps < MOST_STEPS; steps++) {
    if (last && steps < REMEMBERED_STEPS) last->addresses[steps] = next;
    struct gl_python_frame frame = {.address = next};
    next = gl_peek_word(reader, frame.address + layout.frame_previous);
    if (has_version && gl_peek(reader, frame.address + layout.frame_owner, 1) >= GL_PY_OWNED_BY_INTERPRETER) continue;

    const uintptr_t instruction = frame.address + layout.frame_instruction;
    frame.instruction = has_index ? (u64)gl_peek_int(reader, instruction) : gl_peek_word(reader, instruction);
    frame.code = gl_peek_word(reader, frame.address + layout.frame_code) & ~(uintptr_t)GL_PY_REFERENCE_TAG;
    frame.identity = identity_of(reader, frame.code, has_version);

    if (frames) frames[walk.count] = frame;
    walk.key = gl_combine(walk.key, gl_python_frame_key(&frame));
    walk.root = frame.address;
    if (++walk.count == GL_MOST_FRAMES) break;
  }
  if (last) last->steps = remembered(steps);
  if (next) walk.root = 0;
  return walk;
}

GL_HOT struct gl_python_walk gl_python_walk_own(uintptr_t thread) {
  static __thread struct last_walk of_thread;
  struct last_walk *last = GL_THREAD_ADDRESS(of_thread);
  prefetch_frames(last);
  if (gl_python.layout.code_version) return walk_frames(NULL, thread, NULL, last, true);
  return walk_frames(NULL, thread, NULL, last, false);
}

struct gl_python_walk gl_python_walk(struct gl_reader *reader, uintptr_t thread,
                                     struct gl_python_frame frames[GL_MOST_FRAMES]) {
  const struct gl_python_walk walk = walk_frames(reader, thread, frames, NULL, gl_python.layout.code_version);
  return gl_read_failed(reader) ? (struct gl_python_walk){0} : walk;
}
