// What the files of this folder share, whatever the language of a stack.
#ifndef GPULOG_STACK_PRIVATE_H
#define GPULOG_STACK_PRIVATE_H

#include "stack/stack.h"

#define GL_INLINE static inline __attribute__((always_inline))
// For what runs once for each new thread, frame or stack. It stays out of the way of the code for known ones.
#define GL_RARE __attribute__((cold, noinline))

// A deeper stack keeps its innermost frames.
enum { GL_MOST_FRAMES = 256 };

static inline const char *gl_base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

// ---- Caches (cache.c)

// A slot that is read while another thread writes it matches no key, so a cache needs no lock.
struct gl_cache_slot {
  u64 key_xor_value;
  u64 value;
};

enum { GL_CACHE_WAYS = 4 };  // the slots that a key may be in, which fill one line of the processor's cache

// A map of fixed size, which forgets an old entry when a new one needs its slot. Keys are hashes. A value of 0 is none.
struct gl_cache {
  struct gl_cache_slot *slots;
  size_t last_set;
};

// The number of slots is a power of two.
bool gl_cache_make(struct gl_cache *cache, size_t slots);
void gl_cache_put(const struct gl_cache *cache, u64 key, u64 value);

GL_INLINE struct gl_cache_slot *gl_cache_set(const struct gl_cache *cache, u64 key) {
  return &cache->slots[(key >> 32 & cache->last_set) * GL_CACHE_WAYS];
}

GL_INLINE u64 gl_cache_get(const struct gl_cache *cache, u64 key) {
  const struct gl_cache_slot *set = gl_cache_set(cache, key);
  for (int i = 0; i < GL_CACHE_WAYS; i++) {
    const u64 value = LOAD(set[i].value);
    if ((LOAD(set[i].key_xor_value) ^ value) == key) return value;
  }
  return 0;
}

// A stack as it is cached: its id in the low half, and these flags. All zeros is no stack.
#define GL_STACK_SEEN (1ULL << 32)            // its id is still 0 if the dictionary had no room
#define GL_STACK_CALLS_BACKWARD (1ULL << 33)  // its innermost frame waits for a backward pass

// Caches a stack that has been through the dictionary, and returns it. One with no id is counted as lost.
u64 gl_cache_stack(const struct gl_cache *cache, u64 key, uint32_t id, u64 flags);

// ---- New frames for the stacks of pauses (rationing.c)

void gl_rationing_note_look(void);
// Returns how many of so many frames may be added.
size_t gl_rationing_grant(size_t wanted);

// ---- Memory that may change or vanish while it is read (memory.c)

enum { GL_BLOCK_BYTES = 1024, GL_BLOCKS = 16 };

// Reads through the kernel, so that a bad address fails and does not fault. It keeps copies of recent blocks.
struct gl_reader {
  int descriptor;
  bool failed;  // since it was last refreshed
  int reads_left;
  uintptr_t addresses[GL_BLOCKS];
  char blocks[GL_BLOCKS][GL_BLOCK_BYTES];
};

void gl_readers_start(void);
// Returns a reader that the caller frees, or null if the process may not read itself.
struct gl_reader *gl_reader_new(void);
// Forgets the copies, and any failure.
void gl_reader_refresh(struct gl_reader *reader);
// Gives zeros on failure.
void gl_reader_copy(struct gl_reader *reader, void *to, uintptr_t from, size_t bytes);

// Reads a number of up to 8 bytes. Wherever a reader is null, memory is read directly.
GL_INLINE u64 gl_peek(struct gl_reader *reader, uintptr_t address, size_t bytes) {
  u64 number = 0;
  if (reader) {
    gl_reader_copy(reader, &number, address, bytes);
  } else {
    memcpy(&number, (const void *)address, bytes);
  }
  return number;
}

GL_INLINE u64 gl_peek_word(struct gl_reader *reader, uintptr_t address) { return gl_peek(reader, address, 8); }
GL_INLINE int32_t gl_peek_int(struct gl_reader *reader, uintptr_t address) {
  return (int32_t)gl_peek(reader, address, 4);
}
GL_INLINE bool gl_read_failed(const struct gl_reader *reader) { return reader && reader->failed; }

#endif
