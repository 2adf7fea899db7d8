// Tracks of streams. They live in the file itself, so a reader has them when the process is stuck or dead.
#include <errno.h>

#include "log/private.h"

// Each segment of tracks is four times as large as the one before, and starts with a page for markers.
enum { FIRST_SEGMENT_BYTES = 128 << 10 };
#define TRACKS_IN(bytes) (((bytes)-GL_PAGE) / sizeof(struct gl_track_and_entries))
_Static_assert(GL_MAX_TRACKS == TRACKS_IN(FIRST_SEGMENT_BYTES) + TRACKS_IN(4 * FIRST_SEGMENT_BYTES) +
                                    TRACKS_IN(16 * FIRST_SEGMENT_BYTES),
               "they fill three segments");

// It changes under the file's lock.
static struct {
  const struct gl_segment *first;
  const struct gl_segment *last;
  unsigned used;
} state GL_STATE;

static bool is_full(const struct gl_segment *segment) {
  return segment->control->tracks == TRACKS_IN(8 * segment->dictionary_words);
}

static bool grow(void) {
  const int program_errno = errno;
  const u64 bytes = state.last ? 4 * state.last->control->dict_bytes : FIRST_SEGMENT_BYTES;
  const int index = gl_log_add_dictionary(bytes, 0);
  errno = program_errno;
  if (index < 0) return false;
  state.last = gl_log_segment((unsigned)index);
  if (!state.first) STORE(state.first, state.last);
  return true;
}

struct gl_track_and_entries *gl_track_add(unsigned *index) {
  GL_HOLD(held, *gl_log_lock(), FILE);
  if (!held || !gl_log_header() || state.used == GL_MAX_TRACKS) return NULL;
  const bool has_room = state.last && !is_full(state.last);
  if (!has_room && !grow()) return NULL;

  struct gl_track_and_entries *tracks = (void *)((char *)state.last->dictionary + GL_PAGE);
  struct gl_track_and_entries *added = &tracks[state.last->control->tracks];
  added->track.epoch = gl_wall_clock();
  ADD(state.last->control->tracks, 1);  // pairs with a reader's load
  *index = state.used++;
  return added;
}

uint32_t *gl_track_markers(void) { return (uint32_t *)LOAD(state.first)->dictionary; }

uint32_t *gl_track_markers_mapped_again(void) {
  const int program_errno = errno;
  GL_HOLD(held, *gl_log_lock(), FILE);
  void *page = held ? gl_log_map(state.first->file_offset + GL_PAGE, GL_PAGE) : NULL;
  errno = program_errno;
  return page;
}
