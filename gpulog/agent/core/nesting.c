// The names of the regions that a launch is in, as bits of its record. With those, a reader gives the launch's time to
// each of them, and need not remember any region.
//
// The bits hold two ids of the dictionary: the newest name, and a list of the others, such as "4/9/12/". A name with a
// step's or a request's number in it is the newest, so all steps share their lists.
#include "core/private.h"

enum {
  CACHE_BITS = 14,
  // Past so many lists, a new one leaves out its newest names. Each that it leaves out gives it so much more room.
  MOST_LISTS = 8192,
  MORE_LISTS = 1024,
  // Stands for a name that found no room, and reads as `other`.
  NO_NAME = GL_NAMES - 1,
};

static struct {
  struct gl_lock lock;
  struct gl_map lists;  // their ids, by the hash of their names
} state GL_STATE;

// Stacks that were seen, to be read with no lock. The top bits of a stack's key give its place, which has the two ids
// below the key's low half.
static u64 cache[1 << CACHE_BITS];

struct names {
  uint32_t ids[GL_REGION_DEPTH];  // oldest first
  unsigned count;
};

static bool has_own_device_time(uint32_t name, const struct gl_open_region *stack, unsigned depth) {
  for (unsigned i = 0; i < depth; i++) {
    if (stack[i].name == name && stack[i].has_device_time) return true;
  }
  return false;
}

static void add_once(struct names *names, uint32_t id) {
  unsigned place = 0;
  while (place < names->count && names->ids[place] < id) place++;
  if (place < names->count && names->ids[place] == id) return;
  memmove(&names->ids[place + 1], &names->ids[place], (names->count - place) * sizeof id);
  names->ids[place] = id;
  names->count++;
}

// Returns 0 if the list is new, and there are `most` already or the dictionary is full.
static uint32_t find_or_add_list(const struct names *names, size_t most) {
  u64 hash = 0;
  for (unsigned i = 0; i < names->count; i++) hash = gpulog_term(i, hash ^ names->ids[i]);
  hash |= 1ULL << 63;  // a map has no key 0

  GL_HOLD(held, state.lock, PART);
  if (!held) return 0;
  const uint32_t known = (uint32_t)gl_map_get(&state.lists, hash);
  if (known || state.lists.used >= most) return known;

  char text[GL_REGION_DEPTH * sizeof "65535/"];
  size_t length = 0;
  for (unsigned i = 0; i < names->count; i++) {
    length += (size_t)snprintf(text + length, sizeof text - length, "%u/", names->ids[i]);
  }
  const uint32_t id = gl_region_name(text);
  if (id) gl_map_put(&state.lists, hash, id);
  return id;
}

// Returns the id of a list of as many of the oldest names as there is room for, or 0.
static uint32_t list_of(struct names names) {
  for (size_t most = MOST_LISTS; names.count; most += MORE_LISTS) {
    const uint32_t id = find_or_add_list(&names, most);
    if (id) return id;

    GL_SAY_ONCE(
        "regions nest in more ways than the log has room for, so the newest names miss some device time: "
        "keep numbers out of their names");
    gl_drop(GPULOG_DICTIONARY_FULL, 1);
    names.count--;
  }
  return 0;
}

static u64 work_out_bits(const struct gl_open_region *stack, unsigned depth) {
  struct names names = {.count = 0};
  for (unsigned i = 0; i < depth; i++) {
    const uint32_t name = stack[i].name;
    if (!has_own_device_time(name, stack, depth)) add_once(&names, name ? name : NO_NAME);
  }
  if (!names.count) return 0;

  const u64 newest = names.ids[--names.count];
  return newest << GL_REGION_NAME_SHIFT | (u64)list_of(names) << GL_REGION_LIST_SHIFT;
}

u64 gl_nesting_bits(u64 key, const struct gl_open_region *stack, unsigned depth) {
  u64 *place = &cache[key >> (64 - CACHE_BITS)];
  const u64 cached = LOAD(*place);
  if (cached >> 32 == (uint32_t)key) return (u64)(uint32_t)cached << GL_REGION_LIST_SHIFT;

  const u64 bits = work_out_bits(stack, depth);
  STORE(*place, key << 32 | bits >> GL_REGION_LIST_SHIFT);
  return bits;
}
