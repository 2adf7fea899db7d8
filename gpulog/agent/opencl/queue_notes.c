// What we changed in each queue, by its handle.
#include "opencl/private.h"

// The notes of this many released queues are kept, for the events that outlive them.
enum { MAX_RELEASED = 4096 };

// A value of the map.
union entry {
  struct {
    struct queue_note note;
    uint32_t released_at;  // 1 more than its place in state.released, or 0
  };
  u64 word;
};
_Static_assert(sizeof(union entry) == sizeof(u64), "an entry fits in the map");

static struct {
  struct gl_lock lock;
  struct gl_map entries;
  uintptr_t released[MAX_RELEASED];
  uint32_t next_place;
  bool ever_hid_profiling;
} state GL_STATE;

static union entry entry_of(uintptr_t queue) { return (union entry){.word = gl_map_get(&state.entries, queue)}; }

bool gl_opencl_ever_hid_profiling(void) { return LOAD(state.ever_hid_profiling); }

struct queue_note gl_opencl_queue_note(void *queue) {
  GL_HOLD(held, state.lock, PART);
  return held ? entry_of((uintptr_t)queue).note : (struct queue_note){0};
}

void gl_opencl_note_queue(void *queue, struct queue_note note) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  union entry entry = {.word = 0};
  entry.note = note;
  gl_map_put(&state.entries, (uintptr_t)queue, entry.word);
  if (note.hides_profiling) STORE(state.ever_hid_profiling, true);
}

void gl_opencl_note_queue_released(void *queue) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  union entry entry = entry_of((uintptr_t)queue);
  if (!entry.note.known) return;
  const uint32_t place = state.next_place;
  state.next_place = (place + 1) % MAX_RELEASED;
  entry.released_at = place + 1;

  const uintptr_t oldest = state.released[place];
  const bool not_reused_since = entry_of(oldest).released_at == entry.released_at;
  if (not_reused_since) gl_map_remove(&state.entries, oldest);
  state.released[place] = (uintptr_t)queue;
  gl_map_put(&state.entries, (uintptr_t)queue, entry.word);
}
