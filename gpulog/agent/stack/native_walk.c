// Walks the calling thread's native frames by rules that are cached for each call, and enters new stacks in the
// dictionary. It reads nothing outside the thread's own stack.
#include <errno.h>

#include "stack/native.h"

enum { CACHED_RULES = 8192, CACHED_FUNCTIONS = 8192, CACHED_STACKS = 16384 };
enum { MOST_HIDDEN_FRAMES = 64 };

// Learning new calls may take this long at once, and then a 200th of the time that passes.
#define ALLOWANCE (500 * MILLISECOND)
enum { TIME_SHARE = 200 };
#define PATIENCE (100 * MILLISECOND)

static struct {
  struct gl_cache rules;
  struct gl_cache stacks;
  u64 unloads;         // of libraries; it is part of every key, since another may take the addresses of one
  int64_t counted_at;  // by the coarse clock

  struct gl_turn turn;  // for learning, and the rest of these
  struct gl_cache functions;
  u64 unloads_at_last_turn;
  int64_t repaid_at;  // when the time that learning has taken will be within its share
} state GL_STATE __attribute__((aligned(64)));

// The bounds of a thread's stack.
struct bounds {
  uintptr_t low;
  uintptr_t high;
};

static __thread struct bounds own_bounds;

struct registers {
  uintptr_t call;  // an address inside the instruction
  uintptr_t stack;
  uintptr_t frame;
};

struct walk {
  u64 key;
  size_t count;
  bool lacks_rule;  // so the key is of the frames up to that call
};

bool gl_native_start(void) {
  return gl_cache_make(&state.rules, CACHED_RULES) && gl_cache_make(&state.functions, CACHED_FUNCTIONS) &&
         gl_cache_make(&state.stacks, CACHED_STACKS);
}

GL_INLINE struct registers own_registers(void) {
  struct registers now = {0};
#if defined(__x86_64__)
  __asm__ volatile("mov %%rbp, %%rax; mov %%rsp, %%rcx; lea 0(%%rip), %%rdx"
                   : "=a"(now.frame), "=c"(now.stack), "=d"(now.call));
#elif defined(__aarch64__)
  __asm__ volatile("mov %0, x29; mov %1, sp; adr %2, .+4" : "=r"(now.frame), "=r"(now.stack), "=r"(now.call));
#endif
  now.call--;
  return now;
}

// Returns 0 for a word that is not between the stack pointer and the stack's end.
__attribute__((no_sanitize("address", "thread"))) static inline uintptr_t stack_word(uintptr_t address, uintptr_t low,
                                                                                     uintptr_t high) {
  const bool in_stack = address && address >= low && address <= high - sizeof address;
  return in_stack && address % sizeof address == 0 ? *(uintptr_t *)address : 0;
}

// Returns false at the end of the stack.
GL_INLINE bool step_to_caller(struct registers *at, union gl_rule rule, uintptr_t high) {
  const uintptr_t word = sizeof(uintptr_t);
  const uintptr_t low = at->stack;
  uintptr_t top = (rule.variable ? at->frame : at->stack) + rule.top * word;
  if (rule.realigned) {
    top = stack_word(at->frame - rule.top * word, low, high);
    at->frame = stack_word(at->frame, low, high);
  }
  if (rule.frame_pointer) at->frame = stack_word(top - rule.frame_pointer * word, low, high);
  if (!rule.return_address) return false;

  // On arm64 the top bits may hold a signature.
  const uintptr_t return_address = stack_word(top - rule.return_address * word, low, high) & ((1ULL << 48) - 1);
  at->stack = top;
  at->call = return_address - 1;
  return return_address;
}

GL_INLINE u64 key_of_call(uintptr_t call, u64 unloads) { return gl_hash(call + (unloads << 48)); }

static bool is_hidden(const struct gl_object *object) {
  const char *name = gl_base_name(object->path);
  const bool own = gl_object_holds(object, &state);
  return own || gl_after_prefix(name, "libcuda.so") || gl_after_prefix(name, "libcupti");
}

static bool find_object(uintptr_t call, struct gl_object *object) {
  return gl_find_object(gl_object_holds, (const void *)call, object);
}

// Code that is in no object, as a compiler makes at run time, ends a stack.
static union gl_rule learn_rule(uintptr_t call, u64 unloads) {
  struct gl_object object;
  union gl_rule rule = {.known = true};
  if (find_object(call, &object)) {
    rule = gl_native_rule(&object, call);
    rule.hidden = is_hidden(&object);
  }
  gl_cache_put(&state.rules, key_of_call(call, unloads), rule.word);
  return rule;
}

// If it is given a list, it learns the rules that are missing, and lists the calls from the innermost.
GL_INLINE struct walk walk_frames(struct registers at, uintptr_t high, u64 unloads, uintptr_t *calls) {
  struct walk walk = {.key = gl_hash(unloads + 1)};
  for (int steps = 0; steps < MOST_HIDDEN_FRAMES + GL_MOST_FRAMES && walk.count < GL_MOST_FRAMES; steps++) {
    union gl_rule rule = {.word = gl_cache_get(&state.rules, key_of_call(at.call, unloads))};
    if (!rule.known && !calls) return (struct walk){.key = gl_combine(walk.key, at.call), .lacks_rule = true};
    if (!rule.known) rule = learn_rule(at.call, unloads);

    if (walk.count || !rule.hidden) {
      if (calls) calls[walk.count] = at.call;
      walk.count++;
      walk.key = gl_combine(walk.key, at.call);
    }
    if (!step_to_caller(&at, rule, high)) break;
  }
  return walk;
}

static uint32_t function_of(uintptr_t call, u64 unloads) {
  const u64 key = key_of_call(call, unloads);
  const u64 known = gl_cache_get(&state.functions, key);
  if (known) return (uint32_t)known;

  struct gl_object object;
  const bool in_object = find_object(call, &object);
  const uint32_t id = in_object ? gl_native_function(&object, call) : gl_function_id(GL_NATIVE_CODE, "", "[generated]");
  gl_cache_put(&state.functions, key, id | GL_STACK_SEEN);
  return id;
}

// Call it in the turn.
static uint32_t enter_stack(struct registers at, uintptr_t high, u64 unloads) {
  static uintptr_t calls[GL_MOST_FRAMES];  // too large for a small stack
  if (unloads != state.unloads_at_last_turn) gl_native_forget_objects();
  state.unloads_at_last_turn = unloads;

  const struct walk walk = walk_frames(at, high, unloads, calls);
  const u64 known = gl_cache_get(&state.stacks, walk.key);
  if (known || !walk.count) return (uint32_t)known;
  uint32_t id = 0;
  for (size_t left = walk.count; left > 0; left--) {
    id = gl_stack_id(id, function_of(calls[left - 1], unloads), 0);
    if (!id) break;
  }
  return (uint32_t)gl_cache_stack(&state.stacks, walk.key, id, 0);
}

static bool may_learn(int64_t now) { return LOAD(state.repaid_at) - now < ALLOWANCE * TIME_SHARE; }

// Counts a stack once, as far as its key tells it from others. It may yet be learnt at a later launch.
static void count_as_lost(u64 key) {
  const u64 key_of_loss = gl_hash(~key);
  if (gl_cache_get(&state.stacks, key_of_loss)) return;
  gl_cache_put(&state.stacks, key_of_loss, GL_STACK_SEEN);
  GL_SAY_ONCE("reading native stacks takes too much time, so launches from new places have none for a while");
  gl_drop(GPULOG_DICTIONARY_FULL, 1);
}

GL_RARE static uint32_t learn_stack(struct registers at, uintptr_t high, u64 unloads, u64 key) {
  const int program_errno = errno;
  uint32_t id = 0;
  if (may_learn(gl_monotonic_clock()) && gl_turn_take(&state.turn, PATIENCE)) {
    const int64_t start = gl_monotonic_clock();
    id = enter_stack(at, high, unloads);
    const int64_t owed_from = state.repaid_at > start ? state.repaid_at : start;
    STORE(state.repaid_at, owed_from + (gl_monotonic_clock() - start) * TIME_SHARE);
    gl_turn_end(&state.turn);
  } else {
    count_as_lost(key);
  }
  errno = program_errno;
  return id;
}

static int note_unloads(struct dl_phdr_info *first, size_t size, void *unused) {
  (void)size;
  (void)unused;
  STORE(state.unloads, first->dlpi_subs);
  return true;
}

// Asking the loader takes a lock, so it is asked once in each tick of the kernel's clock.
GL_INLINE u64 count_unloads(void) {
  const int64_t now = gl_clock(CLOCK_MONOTONIC_COARSE);
  if (LOAD(state.counted_at) != now) {
    dl_iterate_phdr(note_unloads, NULL);
    STORE(state.counted_at, now);
  }
  return LOAD(state.unloads);
}

// On failure the bounds hold no address.
GL_RARE static void find_own_bounds(void) {
  const int program_errno = errno;
  own_bounds = (struct bounds){.low = 1, .high = 1};
  pthread_attr_t attributes;
  if (!pthread_getattr_np(pthread_self(), &attributes)) {
    void *low;
    size_t bytes;
    if (!pthread_attr_getstack(&attributes, &low, &bytes)) {
      own_bounds = (struct bounds){.low = (uintptr_t)low, .high = (uintptr_t)low + bytes};
    }
    pthread_attr_destroy(&attributes);
  }
  errno = program_errno;
}

GL_HOT uint32_t gl_native_stack(void) {
  const struct bounds *bounds = GL_THREAD_ADDRESS(own_bounds);
  if (!bounds->high) find_own_bounds();
  const u64 unloads = count_unloads();
  const struct registers here = own_registers();
  const bool on_own_stack = here.stack >= bounds->low && here.stack < bounds->high;  // a fiber has another
  if (!on_own_stack) return 0;

  const struct walk walk = walk_frames(here, bounds->high, unloads, NULL);
  if (!walk.lacks_rule && !walk.count) return 0;
  const u64 known = walk.lacks_rule ? 0 : gl_cache_get(&state.stacks, walk.key);
  uint32_t id = known ? (uint32_t)known : learn_stack(here, bounds->high, unloads, walk.key);
  // The walk starts from this function's frame, so the compiler must not end that before it calls learn_stack.
  __asm__ volatile("" : "+r"(id));
  return id;
}
