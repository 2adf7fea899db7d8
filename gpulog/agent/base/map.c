// A hash map with linear probing, which is at most half full.
#include "base/base.h"

struct gl_map_slot {
  u64 key;  // 0 in an empty slot
  u64 value;
};

static struct gl_map_slot *slot_at(const struct gl_map *map, size_t index) {
  return &map->slots[index & (map->size - 1)];
}

// Returns the key's slot, or the empty one where it would go.
static struct gl_map_slot *find(const struct gl_map *map, u64 key) {
  for (size_t index = gl_hash(key) >> 32;; index++) {
    struct gl_map_slot *slot = slot_at(map, index);
    if (!slot->key || slot->key == key) return slot;
  }
}

static bool grow(struct gl_map *map) {
  struct gl_map larger = {.size = map->size ? 2 * map->size : 64, .used = map->used};
  larger.slots = calloc(larger.size, sizeof *larger.slots);
  if (!larger.slots) return false;
  for (size_t i = 0; i < map->size; i++) {
    if (map->slots[i].key) *find(&larger, map->slots[i].key) = map->slots[i];
  }
  free(map->slots);
  *map = larger;
  return true;
}

u64 gl_map_get(const struct gl_map *map, u64 key) { return map->size ? find(map, key)->value : 0; }

bool gl_map_put(struct gl_map *map, u64 key, u64 value) {
  const bool half_full = 2 * map->used >= map->size;
  if (half_full && !grow(map)) return false;
  struct gl_map_slot *slot = find(map, key);
  if (!slot->key) map->used++;
  *slot = (struct gl_map_slot){.key = key, .value = value};
  return true;
}

void gl_map_remove(struct gl_map *map, u64 key) {
  if (!map->size) return;
  struct gl_map_slot *slot = find(map, key);
  if (!slot->key) return;
  *slot = (struct gl_map_slot){0};
  map->used--;

  // The rest of the run of slots is placed again, so that no search stops short at the gap.
  for (size_t index = (size_t)(slot - map->slots) + 1; slot_at(map, index)->key; index++) {
    const struct gl_map_slot moved = *slot_at(map, index);
    *slot_at(map, index) = (struct gl_map_slot){0};
    *find(map, moved.key) = moved;
  }
}
