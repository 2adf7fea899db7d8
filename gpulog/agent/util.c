#include "agent.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <strings.h>

void gl_say(const char *format, ...) {
  char line[1024];
  int saved = errno;
  va_list args;
  va_start(args, format);
  vsnprintf(line, sizeof line, format, args);
  va_end(args);
  dprintf(STDERR_FILENO, "gpulog: %s\n", line);
  errno = saved;
}

const char *gl_env(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

// Returns the index of a variable's value among choices, which end in null.
int gl_choice(const char *name, int fallback, const char *const *choices) {
  const char *value = gl_env(name);
  if (!value) return fallback;
  char all[128] = "";
  for (int i = 0; choices[i]; i++) {
    if (!strcasecmp(value, choices[i])) return i;
    snprintf(all + strlen(all), sizeof all - strlen(all), " %s", choices[i]);
  }
  gl_say("%s is not one of:%s. Using %s.", name, all, choices[fallback]);
  return fallback;
}

// Returns a variable's value, which may end in K or M, rounded up to a power of two.
u64 gl_size(const char *name, u64 fallback, u64 least, u64 most) {
  const char *value = gl_env(name);
  if (!value) return fallback;
  char *unit;
  u64 n = strtoull(value, &unit, 10), size = least;
  int shift = (*unit | 32) == 'k' ? 10 : (*unit | 32) == 'm' ? 20 : 0;
  if (unit == value || (*unit && !shift) || n > most >> shift || n << shift < least) {
    gl_say("%s must be a number from %llu to %llu, in which K or M may stand. Using %llu.", name, least, most,
           fallback);
    return fallback;
  }
  while (size < n << shift) size *= 2;
  return size;
}

// A program may link one copy of this library while another is injected. Entry points hand over to
// the copy that was loaded first, so that the process has one log. Returns null if this is it.
void *gl_first_copy(const char *name, void *own) {
  void *first = dlopen("libgpulog.so", RTLD_LAZY | RTLD_NOLOAD);
  void *entry = first ? dlsym(first, name) : NULL;
  return entry == own ? NULL : entry;
}

const char *gl_bind(void *library, const struct gl_symbol *symbols, size_t n) {
  const char *missing = NULL;
  for (size_t i = n; i-- > 0;) {
    void *address = dlsym(library, symbols[i].name);
    memcpy(symbols[i].slot, (void *)&address, sizeof address);
    if (!address) missing = symbols[i].name;
  }
  return missing;
}

static struct gpulog_slot *find(const struct gl_map *map, u64 key) {
  size_t i = key * 0x9e3779b97f4a7c15ULL >> 32;
  while (map->slots[i & (map->size - 1)].key && map->slots[i & (map->size - 1)].key != key) i++;
  return &map->slots[i & (map->size - 1)];
}

u64 gl_map_get(const struct gl_map *map, u64 key) { return map->size ? find(map, key)->count : 0; }

// The rest of the run of slots is placed again, so that no search stops short at the gap.
void gl_map_remove(struct gl_map *map, u64 key) {
  struct gpulog_slot *slot = map->size ? find(map, key) : NULL;
  if (!slot || !slot->key) return;
  map->used--;
  *slot = (struct gpulog_slot){0, 0};
  for (size_t i = (size_t)(slot - map->slots) + 1; map->slots[i & (map->size - 1)].key; i++) {
    const struct gpulog_slot moved = map->slots[i & (map->size - 1)];
    map->slots[i & (map->size - 1)] = (struct gpulog_slot){0, 0};
    *find(map, moved.key) = moved;
  }
}

bool gl_map_put(struct gl_map *map, u64 key, u64 value) {
  if (2 * map->used >= map->size) {
    struct gl_map larger = {NULL, map->size ? 2 * map->size : 64, map->used};
    larger.slots = calloc(larger.size, sizeof *larger.slots);
    if (!larger.slots) return false;
    for (size_t i = 0; i < map->size; i++) {
      if (map->slots[i].key) *find(&larger, map->slots[i].key) = map->slots[i];
    }
    free(map->slots);
    *map = larger;
  }
  struct gpulog_slot *slot = find(map, key);
  map->used += !slot->key;
  *slot = (struct gpulog_slot){key, value};
  return true;
}

// Appends a string and its NUL, cut to the room that is left.
void gl_text_add(struct gl_text *text, const char *format, ...) {
  char *bytes = (char *)&text->body[1];
  size_t room = sizeof text->body - 16 - text->bytes;
  if (room == 0) return;
  va_list args;
  va_start(args, format);
  size_t n = (size_t)vsnprintf(bytes + text->bytes, room, format, args);
  va_end(args);
  text->bytes += n < room ? n + 1 : room;
  memset(bytes + text->bytes, 0, 8);
}

const char *gpulog_error(int status) {
  static const char *const sentences[] = {
      "no error",
      "an argument is null or malformed",
      "calls out of order: start, then stop on the same thread, then read",
      "no sensor for this quantity: it needs a GPU driver, a readable energy counter, or a queue with profiling",
      "a CUDA call failed: the stream or its context may have been destroyed",
      "the reading is too short for the energy counter: measure for a second or more",
      "this quantity was not measured: it was not asked for, or the stream was being captured",
      "out of memory",
      "the log file could not be made: standard error says why",
      "an exporter, or GPULOG_FILE, takes this log's records",
  };
  return (size_t)status < COUNT(sentences) ? sentences[status] : "unknown status";
}
