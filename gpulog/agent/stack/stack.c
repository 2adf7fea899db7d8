// Chooses how a thread's stack is read, and keeps track of the host.
#include <errno.h>

#include "stack/native.h"
#include "stack/python.h"

// One word names a Python thread: the address of its state, and above that the low bits of its serial number. A later
// thread is likely to get the same address.
enum { SERIAL_SHIFT = 48 };
enum { CACHED_MARKS = 1024 };

static struct {
  bool on;
  bool started;
  u64 host;
  uintptr_t host_root;      // its outermost frame
  u64 backward;             // the stack that the current backward pass starts from, as it is cached; 0 between passes
  u64 backward_host;        // the thread that last called for one
  int (*graph_task)(void);  // PyTorch's number for the calling thread's backward pass; null if it has no such function
  int newest_task;
  struct gl_cache marked;  // stacks with a mark on top
} state GL_STATE __attribute__((aligned(64)));

enum role { UNKNOWN, ORDINARY, AUTOGRAD };
static __thread enum role own_role;

GL_INLINE u64 name_of_thread(struct gl_reader *reader, uintptr_t thread) {
  return thread | gl_python_state_word(reader, thread + gl_python.layout.thread_serial) << SERIAL_SHIFT;
}

// It seldom stores, so that threads go on sharing the state's line of the processor's cache.
GL_INLINE void become_host(uintptr_t thread, uintptr_t root) {
  const u64 name = name_of_thread(NULL, thread);
  if (LOAD(state.host) != name) STORE(state.host, name);
  if (LOAD(state.host_root) != root) STORE(state.host_root, root);
}

GL_INLINE uintptr_t own_python_thread(void) { return gl_python.thread_state ? gl_python.thread_state() : 0; }

void gl_stacks_start(void) {
  static const char *const values[] = {"0", "1", NULL};
  if (EXCHANGE(state.started, true) || !gl_env_choice("GPULOG_STACKS", 1, values)) return;
  const int program_errno = errno;
  const bool readable = gl_python_start() && gl_native_start() && gl_cache_make(&state.marked, CACHED_MARKS);
  errno = program_errno;
  if (!readable) return;

  const uintptr_t thread = gl_python_is_ending() ? 0 : own_python_thread();
  if (thread) become_host(thread, gl_python_walk_own(thread).root);
  STORE(state.on, true);
}

static void find_graph_task(void) {
  static const char name[] = "_ZN5torch8autograd25get_current_graph_task_idEv";
  struct gl_object torch;
  if (!gl_find_object(gl_object_defines, name, &torch)) return;
  STORE(state.graph_task, (void *)(torch.address + gl_object_definition(&torch, name)->st_value));
}

// PyTorch names a thread before it gives it work.
GL_RARE static enum role find_own_role(void) {
  const int program_errno = errno;
  char name[16] = "";
  pthread_getname_np(pthread_self(), name, sizeof name);
  own_role = gl_after_prefix(name, "pt_autograd_") ? AUTOGRAD : ORDINARY;
  if (own_role == AUTOGRAD) find_graph_task();
  errno = program_errno;
  return own_role;
}

// Returns the stack of another thread as it is cached.
static u64 stack_of(u64 name, bool rationed) {
  if (!name || gl_python_is_ending()) return 0;
  const int program_errno = errno;
  const uintptr_t thread = name & ((1ULL << SERIAL_SHIFT) - 1);
  struct gl_reader *reader = gl_reader_new();
  const bool alive = reader && name_of_thread(reader, thread) == name;
  const u64 stack = alive ? gl_python_stack_of(reader, thread, LOAD(state.host_root), rationed) : 0;
  free(reader);
  errno = program_errno;
  return stack;
}

// Another thread, such as one that fetches data, may have launched since the caller did, and become the host.
static uint32_t caller_of_backward(void) {
  const u64 threads[] = {LOAD(state.host), LOAD(state.backward_host)};
  for (size_t i = 0; i < COUNT(threads); i++) {
    const u64 stack = stack_of(threads[i], false);
    if (!(stack & GL_STACK_CALLS_BACKWARD)) continue;
    STORE(state.backward_host, threads[i]);
    return (uint32_t)stack;
  }
  return 0;
}

// Returns the marked stack as it is cached.
static u64 with_mark(uint32_t stack, unsigned mark, const char *name) {
  const u64 key = gl_hash((u64)stack << 8 | mark);
  const u64 known = gl_cache_get(&state.marked, key);
  if (known) return known;
  const int program_errno = errno;
  const uint32_t id = gl_stack_id(stack, gl_function_id(mark, "", name), 0);
  errno = program_errno;
  return gl_cache_stack(&state.marked, key, id, 0);
}

GL_RARE static u64 start_backward_pass(int task) {
  const u64 stack = with_mark(caller_of_backward(), GL_BACKWARD_MARK, "[backward]");
  STORE(state.backward, stack);
  STORE(state.newest_task, task);
  return stack;
}

// A pass is new if PyTorch says so, or if an ordinary thread has launched since the last.
GL_INLINE uint32_t stack_of_backward_pass(void) {
  int (*graph_task)(void) = LOAD(state.graph_task);
  const int task = graph_task ? graph_task() : 0;
  const bool is_new = task > LOAD(state.newest_task);
  const u64 stack = LOAD(state.backward);
  return (uint32_t)(stack && !is_new ? stack : start_backward_pass(task));
}

GL_RARE static uint32_t learn_own_stack(uintptr_t thread, uint32_t base) {
  const int program_errno = errno;
  const u64 stack = gl_python_learn_own(thread, base);
  errno = program_errno;
  return (uint32_t)stack;
}

GL_HOT uint32_t gl_stack_here(void) {
  if (!LOAD(state.on) || gl_python_is_ending()) return 0;
  enum role role = own_role;
  if (role == UNKNOWN) role = find_own_role();

  uint32_t base = 0;
  if (role == AUTOGRAD) {
    base = stack_of_backward_pass();
    if (!base) return 0;
  } else if (LOAD(state.backward)) {
    STORE(state.backward, 0);
  }

  const uintptr_t thread = own_python_thread();
  const struct gl_python_walk walk = thread ? gl_python_walk_own(thread) : (struct gl_python_walk){0};
  if (!walk.count && gl_python_is_ending()) return 0;
  if (!walk.count) return role == AUTOGRAD ? base : gl_native_stack();
  if (role == ORDINARY) become_host(thread, walk.root);
  const u64 known = gl_cache_get(&gl_python.stacks, gl_python_stack_key(&walk, base));
  return known ? (uint32_t)known : learn_own_stack(thread, base);
}

uint32_t gl_stack_of_host(void) {
  if (!LOAD(state.on)) return 0;
  gl_rationing_note_look();
  return (uint32_t)stack_of(LOAD(state.host), true);
}

uint32_t gl_stack_after(uint32_t stack) {
  return stack && LOAD(state.on) ? (uint32_t)with_mark(stack, GL_AFTER_MARK, "[after]") : 0;
}
