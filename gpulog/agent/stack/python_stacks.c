// Enters a new Python stack in the dictionary. It describes the frames that are new, checks that they were still on the
// thread's stack after that, and only then gives their text away.
#include "stack/python.h"

// A frame as it is cached: its line in the low half, its function's id above that, and these flags.
enum { FUNCTION_SHIFT = 32 };
#define NOT_STARTED (1ULL << 62)  // the frame is still being set up, and Python's own tracebacks leave it out
#define CALLS_BACKWARD (1ULL << 63)

enum { NAME_BYTES = 512, PATH_BYTES = 1024 };

struct description {
  u64 lasting_key;
  uint32_t line;
  char name[NAME_BYTES];
  char path[PATH_BYTES];
};

// It is too large for a small stack. Frames are listed from the innermost.
struct reading {
  struct gl_reader *reader;
  bool rationed;
  struct gl_python_walk walk;
  struct gl_python_frame frames[GL_MOST_FRAMES];
  struct gl_python_frame frames_afterwards[GL_MOST_FRAMES];
  u64 cached[GL_MOST_FRAMES];
  struct description *descriptions[GL_MOST_FRAMES];  // of those that are not cached
};

static u64 cache_key(const struct gl_python_frame *frame) { return gl_hash(gl_python_frame_key(frame)); }

static int64_t instruction_index(const struct gl_python_frame *frame) {
  if (gl_python.layout.minor == 10) return (int64_t)frame->instruction;
  return (int64_t)(frame->instruction - frame->code - gl_python.layout.code_bytes) / GL_PY_INSTRUCTION_BYTES;
}

static bool makes_sense(struct gl_reader *reader, const struct gl_python_frame *frame) {
  if (gl_peek_word(reader, frame->code + GL_PY_OBJECT_TYPE) != gl_python.code_type) return false;
  const int64_t index = instruction_index(frame);
  if (index < -1) return false;
  return gl_python.layout.minor == 10 || index <= (int64_t)gl_peek_word(reader, frame->code + GL_PY_OBJECT_SIZE);
}

static bool has_started(struct gl_reader *reader, const struct gl_python_frame *frame) {
  const struct gl_python_layout *layout = &gl_python.layout;
  if (layout->minor == 10) return true;
  if (instruction_index(frame) >= gl_peek_int(reader, frame->code + layout->code_first_traceable)) return true;
  return gl_peek(reader, frame->address + layout->frame_owner, 1) == GL_PY_OWNED_BY_GENERATOR;
}

// Writes a method's class and a dot, if it has one. Returns their length.
static size_t write_class(const struct gl_python_frame *frame, char *text, size_t size) {
  struct gl_reader *reader = gl_reader_new();
  const uintptr_t name = reader ? gl_python_class_name(reader, frame) : 0;
  const bool written = name && gl_python_text(reader, name, text, size);
  free(reader);
  if (!written) return 0;
  const size_t length = strlen(text);
  text[length] = '.';
  return length + 1;
}

// Returns null if the frame cannot be read.
static struct description *describe(struct gl_reader *reader, const struct gl_python_frame *frame) {
  const struct gl_python_layout *layout = &gl_python.layout;
  struct description *new = malloc(sizeof *new);
  if (!new) return NULL;
  new->line = gl_python_line(reader, frame->code, instruction_index(frame));
  new->lasting_key = gl_python_code_lasts(reader, frame->code);

  const size_t class_bytes = layout->minor == 10 ? write_class(frame, new->name, NAME_BYTES / 2) : 0;
  const uintptr_t name = gl_peek_word(reader, frame->code + layout->code_name);
  const uintptr_t path = gl_peek_word(reader, frame->code + layout->code_file);
  const bool named = gl_python_text(reader, name, new->name + class_bytes, NAME_BYTES - class_bytes);
  if (named && gl_python_text(reader, path, new->path, PATH_BYTES)) return new;
  free(new);
  return NULL;
}

// Goes from the outermost frame inward, and returns how many it could read.
static size_t describe_new_frames(struct reading *reading, struct gl_reader *reader) {
  for (size_t done = 0; done < reading->walk.count; done++) {
    const size_t at = reading->walk.count - 1 - done;
    const struct gl_python_frame *frame = &reading->frames[at];
    reading->cached[at] = gl_cache_get(&gl_python.frames, cache_key(frame));
    if (reading->cached[at]) continue;

    if (!makes_sense(reader, frame)) return done;
    if (!has_started(reader, frame)) {
      reading->cached[at] = NOT_STARTED;
      continue;
    }
    reading->descriptions[at] = describe(reader, frame);
    if (!reading->descriptions[at]) return done;
  }
  return reading->walk.count;
}

// The calling thread's frames last, but Python may end meanwhile and free their names.
static size_t describe_own_frames(struct reading *reading) {
  struct gl_reader *reader = gl_reader_new();
  const size_t described = describe_new_frames(reading, reader);
  free(reader);
  return gl_python_is_ending() ? 0 : described;
}

// Returns how many of so many outer frames were described from code that is still there. A walk may meet a frame that
// has just ended. Its code may then be freed, and the memory of its names given to others.
static size_t count_living_frames(const struct reading *reading, size_t count) {
  gl_reader_refresh(reading->reader);
  for (size_t done = 0; done < count; done++) {
    const size_t at = reading->walk.count - 1 - done;
    if (reading->descriptions[at] && !gl_python_code_lives(reading->reader, &reading->frames[at])) return done;
  }
  return count;
}

// Walks another thread again, and returns how many of its outer frames have lasted. A thread that runs Python seldom
// keeps its innermost ones for that long, and the rest still say where it is.
static size_t count_lasting_frames(struct reading *reading, uintptr_t thread, uintptr_t known_root) {
  gl_reader_refresh(reading->reader);
  const struct gl_python_walk first = reading->walk;
  const struct gl_python_walk second = gl_python_walk(reading->reader, thread, reading->frames_afterwards);
  // A walk that strayed into frames which had ended may have missed the outer ones.
  if (!first.root || first.root != known_root) return first.key == second.key ? first.count : 0;

  size_t same = 0;
  while (same < first.count && same < second.count) {
    const struct gl_python_frame *before = &reading->frames[first.count - 1 - same];
    const struct gl_python_frame *after = &reading->frames_afterwards[second.count - 1 - same];
    if (before->address != after->address || before->identity != after->identity) break;
    same++;
    if (before->instruction != after->instruction) break;
  }
  return same;
}

static size_t describe_other_frames(struct reading *reading, uintptr_t thread, uintptr_t known_root) {
  const size_t described = describe_new_frames(reading, reading->reader);
  const size_t living = count_living_frames(reading, described);
  const size_t lasting = count_lasting_frames(reading, thread, known_root);
  return lasting < living ? lasting : living;
}

static bool calls_backward(const char *file, const char *name) {
  if (!strstr(file, "torch/autograd/")) return false;
  return !strcmp(name, "_engine_run_backward") || !strcmp(name, "backward") || !strcmp(name, "grad");
}

// Returns the frame as it is cached.
static u64 enter_frame(const struct gl_python_frame *frame, struct description *new, bool outermost) {
  const bool backward = calls_backward(new->path, new->name);
  const struct gl_python_file file = gl_python_file(new->path, sizeof new->path, outermost);
  const u64 function = gl_function_id(file.code, file.name, new->name);
  const u64 cached = new->line | function << FUNCTION_SHIFT | (backward ? CALLS_BACKWARD : 0);
  gl_cache_put(&gl_python.frames, cache_key(frame), cached);

  // A module's own code is freed once it has run.
  const bool in_library = file.code == GL_INSTALLED_CODE || file.code == GL_STANDARD_CODE;
  const bool lasts = in_library && strcmp(new->name, "<module>") != 0;
  if (lasts && new->lasting_key) gl_cache_put(&gl_python.lasting_code, new->lasting_key, true);
  return cached;
}

// Enters so many of the outer frames.
static u64 enter_stack(struct reading *reading, size_t count, uint32_t base) {
  uint32_t id = base;
  u64 innermost = 0;
  bool lost = false;
  for (size_t done = 0; done < count && !lost; done++) {
    const size_t at = reading->walk.count - 1 - done;
    u64 cached = reading->cached[at];
    if (!cached) cached = enter_frame(&reading->frames[at], reading->descriptions[at], !done && reading->walk.root);
    if (cached & NOT_STARTED) continue;
    id = gl_stack_id(id, (uint16_t)(cached >> FUNCTION_SHIFT), (uint32_t)cached);
    innermost = cached;
    lost = !id;
  }
  if (!id && !lost) return 0;

  struct gl_python_walk entered = {0};
  for (size_t i = reading->walk.count - count; i < reading->walk.count; i++) {
    entered.key = gl_combine(entered.key, gl_python_frame_key(&reading->frames[i]));
  }
  const u64 key = gl_python_stack_key(&entered, base);
  return gl_cache_stack(&gl_python.stacks, key, id, innermost & CALLS_BACKWARD ? GL_STACK_CALLS_BACKWARD : 0);
}

// Returns how many of so many outer frames are in the dictionary already, or may be added to it.
static size_t count_affordable_frames(const struct reading *reading, size_t count) {
  uint32_t id = 0;
  size_t known = 0;
  for (; known < count; known++) {
    const u64 cached = reading->cached[reading->walk.count - 1 - known];
    if (cached & NOT_STARTED) continue;
    id = gl_known_stack_id(id, (uint16_t)(cached >> FUNCTION_SHIFT), (uint32_t)cached);
    if (!id) break;
  }
  return known + gl_rationing_grant(count - known);
}

static u64 read_stack(struct reading *reading, uintptr_t thread, uintptr_t root, uint32_t base) {
  reading->walk = gl_python_walk(reading->reader, thread, reading->frames);
  if (!reading->walk.count) return 0;
  const u64 known = gl_cache_get(&gl_python.stacks, gl_python_stack_key(&reading->walk, base));
  if (known) return known;

  memset(reading->descriptions, 0, sizeof reading->descriptions);
  size_t count = reading->reader ? describe_other_frames(reading, thread, root) : describe_own_frames(reading);
  if (reading->rationed) count = count_affordable_frames(reading, count);
  const u64 stack = count ? enter_stack(reading, count, base) : 0;
  for (size_t i = 0; i < reading->walk.count; i++) free(reading->descriptions[i]);
  return stack;
}

u64 gl_python_learn_own(uintptr_t thread, uint32_t base) {
  struct reading *reading = malloc(sizeof *reading);
  if (!reading) return 0;
  reading->reader = NULL;
  reading->rationed = false;
  const u64 stack = read_stack(reading, thread, 0, base);
  free(reading);
  return stack;
}

u64 gl_python_stack_of(struct gl_reader *reader, uintptr_t thread, uintptr_t root, bool rationed) {
  enum { TRIES = 3 };
  struct reading *reading = malloc(sizeof *reading);
  if (!reading) return 0;
  reading->reader = reader;
  reading->rationed = rationed;
  u64 stack = 0;
  for (int i = 0; i < TRIES && !stack; i++) {
    stack = read_stack(reading, thread, root, 0);
    gl_reader_refresh(reader);
  }
  free(reading);
  return stack;
}
