// Writing frames to the host's ring.
#include "log/private.h"

enum { WORDS_IN_CACHE_LINE = 8, POLL_MICROSECONDS = 200 };

// An idle exporter looks every 200 ms, even if it misses being woken.
#define CATCH_UP_PATIENCE (250 * MILLISECOND)

// A write changes nothing that a reader or the next write depends on until its last store, of the head.
static struct {
  struct gl_lock lock;
  u64 head_at_last_wake;
  bool reader_stalled;  // a writer has waited in vain, and none waits again while the tail is stalled_tail
  u64 stalled_tail;
  bool reader_behind;  // it did not catch up when it was given time, and gets none until it has
} state GL_STATE;

void gl_drop(int reason, u64 records) {
  if (gl_log_header()) ADD(gl_log_segment(0)->control->dropped[reason], records);
}

void gl_ring_abandon_own_write(void) { gl_lock_release_if_own(&state.lock); }

static void wake_reader(u64 head) {
  state.head_at_last_wake = head;
  gl_log_wake_reader();
}

static bool fits(const struct gl_segment *host, u64 tail, u64 words) {
  return host->control->head - tail <= host->ring_words - words;
}

// Waits for as long as the reader keeps moving, if GPULOG_WHEN_FULL asks for that.
static bool wait_for_room(const struct gl_segment *host, u64 tail, u64 words) {
  const int64_t patience = gl_log_wait_for_room();
  if (!patience || (state.reader_stalled && state.stalled_tail == tail)) return false;

  while (!fits(host, tail, words)) {
    wake_reader(host->control->head);
    const int64_t deadline = gl_monotonic_clock() + patience;
    while (LOAD(host->control->tail) == tail) {
      if (gl_monotonic_clock() > deadline) {
        state.reader_stalled = true;
        state.stalled_tail = tail;
        return false;
      }
      usleep(POLL_MICROSECONDS);
    }
    tail = LOAD(host->control->tail);
  }
  return true;
}

static bool over_half_full(const struct gl_segment *host) {
  const u64 tail = LOAD(host->control->tail);
  return LOAD(host->control->head) - tail > host->ring_words / 2;
}

void gl_ring_let_reader_catch_up(void) {
  const struct gl_segment *host = gl_log_segment(0);
  if (over_half_full(host) && !LOAD(state.reader_behind)) {
    gl_log_wake_reader();
    const int64_t deadline = gl_monotonic_clock() + CATCH_UP_PATIENCE;
    while (over_half_full(host) && gl_monotonic_clock() < deadline) usleep(POLL_MICROSECONDS);
  }
  STORE(state.reader_behind, over_half_full(host));
}

// The reader had the next cache lines last, and fetching them would hold up the next write's unlock.
static void prefetch_after(const struct gl_segment *host, u64 head) {
  for (u64 line = 3; line < 6; line++) {
    const u64 position = head + line * WORDS_IN_CACHE_LINE;
    __builtin_prefetch(&host->ring[position & (host->ring_words - 1)], 1);
  }
}

enum manner {
  ORDINARY,
  URGENT,     // a sixteenth of the ring is kept for such frames
  ANNOUNCED,  // in the header's frame_end
};

static bool try_to_write(unsigned kind, const u64 *body, size_t words, enum manner manner) {
  GL_HOLD(held, state.lock, RING);
  if (!held) return false;

  const struct gl_segment *host = gl_log_segment(0);
  const u64 head = host->control->head;
  const u64 tail = LOAD(host->control->tail);
  const u64 span = gpulog_span(FRAME_HEAD + words);
  const u64 needed = span + (manner == URGENT ? 0 : host->ring_words / 16);
  if (!fits(host, tail, needed) && !wait_for_room(host, tail, needed)) return false;

  gpulog_store(host->ring, host->ring_words, head, kind, body, words);
  if (manner == ANNOUNCED) STORE(gl_log_header()->frame_end, head + span);
  STORE(host->control->head, head + span);  // pairs with the reader's load of the head
  prefetch_after(host, head + span);

  const u64 quarter = host->ring_words / 4;
  const bool filling = head - tail > quarter;
  if (filling && head - state.head_at_last_wake > quarter) wake_reader(head);
  return true;
}

static bool write_frame(unsigned kind, const u64 *body, size_t words, u64 records, enum manner manner) {
  const bool written = gl_log_header() && try_to_write(kind, body, words, manner);
  if (!written) gl_drop(GPULOG_RING_FULL, records);
  return written;
}

static bool write_array(unsigned kind, u64 *body, size_t count, size_t record_bytes, enum manner manner) {
  body[0] = gl_array_head(count, record_bytes);
  return write_frame(kind, body, 1 + count * record_bytes / 8, count, manner);
}

bool gl_write_records(unsigned kind, u64 *body, size_t count, size_t record_bytes) {
  return !count || write_array(kind, body, count, record_bytes, ORDINARY);
}

void gl_write_announced_work(u64 *body, size_t count) {
  const bool written = write_array(GL_WORK, body, count, sizeof(struct gl_work), ANNOUNCED);
  if (!written) STORE(gl_log_header()->frame_end, LOAD(gl_log_segment(0)->control->head));
}

void gl_write_note(const struct gl_text *text) { write_frame(GL_NOTE, text->body, gl_text_words(text), 1, ORDINARY); }

void gl_write_line(const u64 *site, unsigned site_words, const u64 *record, u64 words) {
  if (words > GPULOG_RECORD_WORDS) {
    gl_drop(GPULOG_TOO_LARGE, 1);
    return;
  }
  if (!gl_add_site(site, site_words)) {
    gl_drop(GPULOG_DICTIONARY_FULL, 1);
    return;
  }
  const struct site *described = (const struct site *)site;
  const struct line_head head = {
      .site = described->id,
      .origin = {.clock = gl_wall_clock(), .mask = 1, .block_x = gl_thread_id(), .words = (uint16_t)words},
  };
  u64 body[LINE_HEAD_WORDS + GPULOG_RECORD_WORDS];
  memcpy(body, &head, sizeof head);
  memcpy(body + LINE_HEAD_WORDS, record, words * 8);
  write_frame(GL_LOG, body, LINE_HEAD_WORDS + words, 1, described->level == GPULOG_LEVEL_ERROR ? URGENT : ORDINARY);
}
