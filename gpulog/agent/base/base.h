// The lowest layer: locks, threads, descriptors, settings and small containers. It knows nothing of logs or GPUs.
#ifndef GPULOG_BASE_H
#define GPULOG_BASE_H

#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

typedef unsigned long long u64;

#define EXPORT __attribute__((visibility("default")))
#define GL_HOT __attribute__((hot))  // the linker puts such functions side by side
#define COUNT(array) (sizeof(array) / sizeof *(array))

// Access to variables that threads share without a lock. A LOAD sees all that came before the STORE that it reads.
#define LOAD(x) __atomic_load_n(&(x), __ATOMIC_ACQUIRE)
#define STORE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELEASE)
#define EXCHANGE(x, value) __atomic_exchange_n(&(x), value, __ATOMIC_ACQ_REL)
#define ADD(x, value) __atomic_add_fetch(&(x), value, __ATOMIC_ACQ_REL)  // gives the sum
#define SET_BITS(x, bits) __atomic_or_fetch(&(x), bits, __ATOMIC_ACQ_REL)
#define CLEAR_BITS(x, bits) __atomic_and_fetch(&(x), ~(bits), __ATOMIC_ACQ_REL)
// Stores `value` if x still equals `seen`. Otherwise it gives false, and updates `seen`.
#define REPLACE(x, seen, value) \
  __atomic_compare_exchange_n(&(x), &(seen), value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

// Marks a state struct. It starts as zeros, and is zeros again in the child of a fork, which has
// none of its parent's threads, CUDA contexts or log. What it pointed to is left allocated.
#define GL_STATE __attribute__((section("gl_state")))
void gl_state_reset(void);

// Time is in nanoseconds, unless a name says otherwise.
#define MICROSECOND 1000LL
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline int64_t gl_clock(clockid_t id) {
  struct timespec now;
  clock_gettime(id, &now);
  return now.tv_sec * SECOND + now.tv_nsec;
}

static inline int64_t gl_wall_clock(void) { return gl_clock(CLOCK_REALTIME); }
static inline int64_t gl_monotonic_clock(void) { return gl_clock(CLOCK_MONOTONIC); }

static inline struct timespec gl_timespec(int64_t time) {
  return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
}

// Reports whether `period` has passed since *last, and if so starts it again.
bool gl_due(int64_t *last, int64_t period);

// ---- Locks (lock.c)
//
// Only this library's code and libc run under a lock: never a driver, CUPTI, a profiler or a
// program's callback. A thread takes locks in the order below, and at most one of each rank.
// Builds with a sanitizer check both rules.
enum gl_rank {
  GL_RANK_PART,        // the lock in the state of any file above log/, and the reader's
  GL_RANK_FILE,        // making and growing the log file; also held across a fork
  GL_RANK_DICTIONARY,  // the host's dictionary
  GL_RANK_RING,        // the host's ring
};

// All zeros is an unlocked lock.
struct gl_lock {
  uintptr_t word;  // the owner's pthread_t, with two flags in its low bits
};

// Declares `held`, which holds the lock until the end of its scope. It is null if the lock could
// not be had, which happens when a signal handler has interrupted the owner and does not return.
#define GL_HOLD(held, lock, rank)                                       \
  __attribute__((cleanup(gl_lock_leave_##rank))) struct gl_lock *held = \
      gl_lock_enter(&(lock), GL_RANK_##rank) ? &(lock) : NULL

bool gl_lock_enter(struct gl_lock *lock, enum gl_rank rank);
void gl_lock_leave(struct gl_lock *lock, enum gl_rank rank);
// For a thread that is in exit(), and so will never return to the code that took the lock.
void gl_lock_release_if_own(struct gl_lock *lock);
// While this is set, nobody waits for another lock or a turn that the calling thread was left holding.
void gl_locks_note_exiting(bool exiting);

#define GL_DEFINE_LEAVE(rank)                                      \
  static inline void gl_lock_leave_##rank(struct gl_lock **held) { \
    if (*held) gl_lock_leave(*held, GL_RANK_##rank);               \
  }
GL_DEFINE_LEAVE(PART)
GL_DEFINE_LEAVE(FILE)
GL_DEFINE_LEAVE(DICTIONARY)
GL_DEFINE_LEAVE(RING)

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define GL_CHECK_LOCKS
#endif

// Goes before each call of foreign code.
#ifdef GL_CHECK_LOCKS
void gl_assert_unlocked(void);
#else
static inline void gl_assert_unlocked(void) {}
#endif

// A turn is for a sequence of driver calls that two threads must not make at once. Unlike with a
// lock, not getting it is an ordinary outcome: the caller says how long it will wait, a thread that
// has the turn already is refused at once, and both carry on without it.
struct gl_turn {
  struct gl_lock lock;
};

bool gl_turn_take(struct gl_turn *turn, int64_t patience);
void gl_turn_end(struct gl_turn *turn);

// ---- Threads (thread.c)

// Starts a detached thread that takes none of the program's signals.
bool gl_thread_start(void (*run)(void));
uint32_t gl_thread_id(void);
void gl_thread_forked(void);
// Returns the id of the thread that the process started last, or 0 if that cannot be found out.
uint32_t gl_newest_thread(void);
// Reports whether the program's threads have all ended, the main one with pthread_exit.
bool gl_only_own_threads_left(void);

// An event wakes threads that wait for it, and stays raised until it is cleared.
struct gl_event {
  uint32_t raised;
};

void gl_event_raise(struct gl_event *event);
void gl_event_clear(struct gl_event *event);
bool gl_event_wait(struct gl_event *event, int64_t timeout);
// Waits for as long as *progress changes at least once in each `patience`.
bool gl_event_wait_while_progressing(struct gl_event *event, const u64 *progress, int64_t patience);

// ---- Descriptors (file.c)

// A file that stays open. The program may close its descriptor, as daemons do, and get the same
// number for a file of its own. So the number is checked before each use. All zeros is no file.
struct gl_file {
  int descriptor;  // above standard error
  int flags;       // to open it again with
  dev_t device;
  ino_t inode;
  char *path;
};

// Takes over a descriptor that was opened from `path`. On failure it closes it.
bool gl_file_adopt(struct gl_file *file, int descriptor, const char *path, int flags);
// Returns the descriptor, after opening the file again if the program has closed it, or -1.
int gl_file_descriptor(struct gl_file *file);
void gl_file_close(struct gl_file *file);

// Declares a descriptor that is closed at the end of its scope.
#define GL_SCOPED_DESCRIPTOR __attribute__((cleanup(gl_close_descriptor))) int
void gl_close_descriptor(const int *descriptor);

// Reads the start of a small file and ends it with a NUL. Returns its length, which is 0 on failure.
size_t gl_read_file(const char *path, char *text, size_t size);

// What we use of /proc/self/stat. It is all zeros if that cannot be read.
struct gl_process_status {
  char state;  // of the main thread
  int threads;
  uintptr_t heap_start;
};
struct gl_process_status gl_process_status(void);

// ---- Messages and settings (settings.c)

// Writes a line to standard error.
void gl_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Says something the first time that this line of code is reached.
#define GL_SAY_ONCE(...)                            \
  do {                                              \
    static bool said;                               \
    if (!EXCHANGE(said, true)) gl_say(__VA_ARGS__); \
  } while (0)

// Returns null for a variable that is unset or empty.
const char *gl_env(const char *name);
// Returns the index of a variable's value among `choices`, which end in null.
int gl_env_choice(const char *name, int fallback, const char *const *choices);
// Returns a variable's value, which may end in K or M, rounded up to a power of two.
u64 gl_env_size(const char *name, u64 fallback, u64 least, u64 most);

// ---- Loaded objects (objects.c, loads.c)

// The program or a library, with the tables of its dynamic section.
struct gl_object {
  const char *path;  // empty for the program
  uintptr_t address;
  const ElfW(Phdr) * segments;
  size_t segment_count;
  const ElfW(Dyn) * dynamic;
  uintptr_t values[DT_NUM];  // by tag
  uintptr_t gnu_hash;
  uintptr_t base;  // to add to those values that are addresses
};

// Returns false for an object with no dynamic section.
bool gl_object_read(const struct dl_phdr_info *loaded, struct gl_object *object);

// Gives the first object that passes a test, which must not call the loader.
typedef bool (*gl_object_test)(const struct gl_object *object, const void *key);
bool gl_find_object(gl_object_test matches, const void *key, struct gl_object *found);

bool gl_object_holds(const struct gl_object *object, const void *address);
// Reads through all of the object's code and constants.
bool gl_object_has_text(const struct gl_object *object, const char *text);
bool gl_object_imports(const struct gl_object *object, const char *name);
// Returns null if the object does not define it.
ElfW(Sym) * gl_object_definition(const struct gl_object *object, const char *name);
bool gl_object_defines(const struct gl_object *object, const void *name);
size_t gl_object_symbol_count(const struct gl_object *object);
ElfW(Sym) * gl_object_symbol(const struct gl_object *object, size_t index);
const char *gl_object_string(const struct gl_object *object, uintptr_t offset);

// Returns an empty string if it has none.
static inline const char *gl_object_soname(const struct gl_object *object) {
  return gl_object_string(object, object->values[DT_SONAME]);
}

// Tells one observer of each C++ library that is loaded from now on, from inside its constructors. It may also be
// told of any object at other times, and more than once.
bool gl_observe_loads(void (*observer)(const struct gl_object *object));

// ---- Other libraries and their memory (symbols.c, hook.c, readable.c)

// A function of a library, and the offset of the pointer to it in a table of functions.
struct gl_symbol {
  const char *name;
  size_t offset;
};

// Turns a row of a list of functions, such as GL_CUDA_FUNCTIONS, into a member of a table.
#define GL_FUNCTION_POINTER(name, parameters) int(*name) parameters;  // NOLINT(bugprone-macro-parentheses)

// Fills in a table. Returns false if a function is missing, whose pointer is then null.
bool gl_bind(void *library, const struct gl_symbol *symbols, size_t count, void *table);
// Stores a copy of a table in *shared, unless another thread has got there first.
void gl_publish(const void **shared, const void *table, size_t size);

// A program may link one copy of this library while another is injected. Entry points hand over to
// the copy that was loaded first, so that the process has one log. Returns null if this is that copy.
void *gl_first_copy(const char *name, void *own);

struct gl_hook {
  const char *name;
  void *replacement;
};

enum { GL_MAX_HOOKS = 32 };

// Sends the rest of the process's calls of a library's functions to their replacements, skipping
// those that it lacks. Look up the real functions first. On failure nothing is changed, and errno says why.
bool gl_hook(void *library, const struct gl_hook *hooks, size_t count);
// The same for each of a library's functions that has a replacement.
bool gl_hook_each(const struct gl_object *library, void *(*replacement_of)(const char *name));
// The same for one function, but the references to it that are bound already stay as they are.
bool gl_hook_later_callers(const struct gl_object *library, ElfW(Sym) * symbol, void *replacement);

bool gl_word_is_readable(uintptr_t address);

// ---- Containers (map.c, queue.c, spares.c, text.c)

// A hash map that grows. Keys are not 0, and a value of 0 means none. Its user provides the lock.
struct gl_map {
  struct gl_map_slot *slots;
  size_t size;
  size_t used;
};

u64 gl_map_get(const struct gl_map *map, u64 key);
bool gl_map_put(struct gl_map *map, u64 key, u64 value);
void gl_map_remove(struct gl_map *map, u64 key);

// Work that is under way on a device. Any thread adds to it, and a sweep takes out what has ended.
// An item starts with its link.
struct gl_link {
  struct gl_link *next;
};

struct gl_queue {
  struct gl_link *added;    // since the last sweep, newest first
  struct gl_link *waiting;  // oldest first; only a sweep touches these
  bool has_waiting;
  bool sweeping;
};

enum gl_visit { GL_REMOVE, GL_KEEP, GL_KEEP_THE_REST };

void gl_queue_add(struct gl_queue *queue, struct gl_link *item);
bool gl_queue_empty(const struct gl_queue *queue);
// Visits the items, oldest first. An item to be removed may be freed by `visit`.
// If another thread is sweeping, this does nothing.
void gl_queue_sweep(struct gl_queue *queue, enum gl_visit (*visit)(struct gl_link *, void *), void *context);

// Items that are kept to be used again. All zeros is an empty list.
struct gl_spares {
  struct gl_lock lock;
  struct gl_link *first;
};

// Returns null if there is none.
struct gl_link *gl_spares_take(struct gl_spares *spares);
void gl_spares_add(struct gl_spares *spares, struct gl_link *item);

// The body of a frame that holds an id and then strings.
struct gl_text {
  size_t bytes;    // of the strings
  u64 body[2050];  // the id, 16 KiB of strings, and a word of padding
};

void gl_text_begin(struct gl_text *text, u64 id);
// Appends a string and its NUL, cut to the room that is left.
void gl_text_add(struct gl_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
static inline size_t gl_text_words(const struct gl_text *text) { return 1 + (text->bytes + 7) / 8; }

// It is never 0.
u64 gl_hash_text(const char *text);

// Returns what follows a prefix in a text, or null if the text is null or starts otherwise.
static inline const char *gl_after_prefix(const char *text, const char *prefix) {
  const size_t length = strlen(prefix);
  return text && !strncmp(text, prefix, length) ? text + length : NULL;
}

// Mixes a key's bits, so that the top ones make a good index.
static inline u64 gl_hash(u64 key) { return key * 0x9e3779b97f4a7c15ULL; }

// Adds a word to the hash of several.
static inline u64 gl_combine(u64 hash, u64 word) {
  const u64 mixed = gl_hash(hash ^ word);
  return mixed ^ mixed >> 32;
}

#endif
