// Caches of fixed size that threads share without a lock.
#include <sys/mman.h>

#include "stack/private.h"

// Pages take memory only once they hold an entry.
bool gl_cache_make(struct gl_cache *cache, size_t slots) {
  void *pages = mmap(NULL, slots * sizeof *cache->slots, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return false;
  cache->slots = pages;
  cache->last_set = slots / GL_CACHE_WAYS - 1;
  return true;
}

// In a full set the slots take turns, so that two keys in use do not put each other out for ever.
static struct gl_cache_slot *slot_for(struct gl_cache_slot *set, u64 key) {
  static unsigned evictions;
  for (int i = 0; i < GL_CACHE_WAYS; i++) {
    const u64 value = LOAD(set[i].value);
    if (!value || (LOAD(set[i].key_xor_value) ^ value) == key) return &set[i];
  }
  return &set[ADD(evictions, 1) % GL_CACHE_WAYS];
}

void gl_cache_put(const struct gl_cache *cache, u64 key, u64 value) {
  struct gl_cache_slot *slot = slot_for(gl_cache_set(cache, key), key);
  STORE(slot->value, value);
  STORE(slot->key_xor_value, key ^ value);
}

u64 gl_cache_stack(const struct gl_cache *cache, u64 key, uint32_t id, u64 flags) {
  if (!id) {
    GL_SAY_ONCE("the log has no room for more stacks, so launches from new places have none");
    gl_drop(GPULOG_DICTIONARY_FULL, 1);
  }
  const u64 stack = id | GL_STACK_SEEN | flags;
  gl_cache_put(cache, key, stack);
  return stack;
}
