// Taking frames out of the log inside the process, by the rules that the exporter's reader follows.
#include "log/private.h"

// How far past a hole SCAN_NEAR looks.
enum { NEAR_WORDS = 2 * GL_FRAME_WORDS };

static struct {
  struct gl_lock lock;
  unsigned dictionary_segment;  // how far the host's dictionary has been read
  u64 dictionary_read;
  struct gl_map sites;  // by id: the body of its entry
  int64_t last_whole_scan;
} state GL_STATE;

// A ring, or with a mask of all ones an entry of a dictionary, which is sealed as if at position 0.
struct memory {
  u64 *words;
  u64 mask;
};

static struct memory ring_of(const struct gl_segment *segment) {
  return (struct memory){.words = segment->ring, .mask = segment->ring_words - 1};
}

static struct memory entry_at(const struct gl_segment *segment, u64 offset) {
  return (struct memory){.words = segment->dictionary + offset, .mask = ~0ULL};
}

static u64 *word_at(struct memory memory, u64 position) { return &memory.words[position & memory.mask]; }
static u64 length_of(u64 header) { return header >> 24 & 0xffff; }
static unsigned kind_of(u64 header) { return header >> 40 & 0xff; }
static u64 span_of(u64 header) { return gpulog_span(length_of(header)); }

// Returns the header of a frame of at most `room` words that may start at a position, or 0.
static u64 header_at(struct memory memory, u64 position, u64 room) {
  const u64 header = LOAD(*word_at(memory, position + 1));
  const u64 length = length_of(header);
  const bool in_place = header == gpulog_header(position, length, kind_of(header));
  const bool possible_length = length > FRAME_HEAD && length <= GL_FRAME_WORDS && length <= room;
  return in_place && possible_length ? header : 0;
}

// A kernel may be storing meanwhile, so only the copy is checked and used.
static bool copy_if_whole(struct memory memory, u64 position, u64 header, struct frame *frame) {
  const u64 length = length_of(header);
  u64 checksum = 0;
  for (u64 i = 1; i < length; i++) {
    frame->words[i] = __atomic_load_n(word_at(memory, position + i), __ATOMIC_RELAXED);
    checksum += gpulog_term(position + i, frame->words[i]);
  }
  frame->kind = kind_of(header);
  frame->body_words = length - FRAME_HEAD;
  return frame->words[1] == header && LOAD(*word_at(memory, position)) == checksum;
}

// What replaces the checksum of a frame that was taken from beyond a hole.
static u64 taken_mark(u64 position, u64 header) { return ~gpulog_term(position + 1, header); }

bool gl_log_frame_starts_at(const struct gl_segment *segment, u64 position) {
  return kind_of(header_at(ring_of(segment), position, segment->ring_words)) == GL_LOG;
}

// Copies the entry at an offset and notes it if it is a site. Returns its span, or 0 if it is not whole.
static u64 read_entry(const struct gl_segment *segment, u64 offset, struct frame *frame) {
  const struct memory entry = entry_at(segment, offset);
  const u64 header = header_at(entry, 0, segment->dictionary_words - offset);
  if (!header || !copy_if_whole(entry, 0, header, frame)) return 0;
  if (frame->kind == GL_SITE) gl_map_put(&state.sites, frame_body(frame)[0], (uintptr_t)(entry.words + FRAME_HEAD));
  return span_of(header);
}

// The host's dictionary goes on in later segments, which differ from a device's in having a head.
// Returns the next that is in use, or 0.
static unsigned next_dictionary_segment(void) {
  for (unsigned i = state.dictionary_segment + 1; i < gl_log_segments(); i++) {
    if (LOAD(gl_log_segment(i)->control->dict_head)) return i;
  }
  return 0;
}

static bool has_unread_entry(void) {
  return state.dictionary_read < LOAD(gl_log_segment(state.dictionary_segment)->control->dict_head);
}

static bool next_host_entry(struct frame *frame) {
  const unsigned next = has_unread_entry() ? 0 : next_dictionary_segment();
  if (next && !has_unread_entry()) {  // it may have got its last entries meanwhile
    state.dictionary_segment = next;
    state.dictionary_read = 0;
  }
  if (!has_unread_entry()) return false;
  const u64 span = read_entry(gl_log_segment(state.dictionary_segment), state.dictionary_read, frame);
  state.dictionary_read += span;
  return span != 0;
}

// A device's dictionary can have holes too, so a site is searched for when its first line comes.
static bool find_site(const struct gl_segment *segment, u64 id, struct frame *frame) {
  for (u64 offset = 0; offset < segment->dictionary_words; offset += FRAME_ALIGNMENT) {
    const bool has_id = LOAD(segment->dictionary[offset + FRAME_HEAD]) == id;
    if (has_id && read_entry(segment, offset, frame)) return gl_map_get(&state.sites, id);
  }
  return false;
}

// In the last pass, counts the stretch from the tail to `end` as damaged, and frees it.
static void give_up_before(struct scan *scan, const struct gl_segment *segment, u64 end) {
  const u64 tail = segment->control->tail;
  if (scan->depth != SCAN_LAST || end <= tail) return;
  scan->damaged.records++;
  scan->damaged.bytes += (end - tail) * 8;
  STORE(segment->control->tail, end);
}

// Moves past a good frame. It is freed if all before it is free, and otherwise marked.
static void take(struct scan *scan, const struct gl_segment *segment, u64 header) {
  const u64 start = scan->position;
  scan->position += span_of(header);
  scan->good_end = scan->position;
  give_up_before(scan, segment, start);
  if (start == segment->control->tail) {
    STORE(segment->control->tail, scan->position);
  } else {
    STORE(*word_at(ring_of(segment), start), taken_mark(start, header));
  }
}

// Looks at the scan's position, and reports whether there is a frame to pass on.
static bool step(struct scan *scan, const struct gl_segment *segment, u64 room, struct frame *frame) {
  const struct memory ring = ring_of(segment);
  const u64 header = header_at(ring, scan->position, room);
  if (header && LOAD(*word_at(ring, scan->position)) == taken_mark(scan->position, header)) {
    take(scan, segment, header);
    return false;
  }
  if (!header || !copy_if_whole(ring, scan->position, header, frame)) {
    if (kind_of(header) == GL_LOG) scan->begun_end = scan->position + span_of(header);
    scan->position += FRAME_ALIGNMENT;
    return false;
  }

  const u64 site = frame_body(frame)[0];
  if (frame->kind != GL_LOG || gl_map_get(&state.sites, site)) {
    take(scan, segment, header);
    return true;
  }
  if (find_site(segment, site, frame)) return true;  // the line itself comes with the next step
  if (scan->depth == SCAN_LAST) {                    // whoever reads it counts it under unknown_site
    copy_if_whole(ring, scan->position, header, frame);
    take(scan, segment, header);
    return true;
  }
  scan->position += span_of(header);  // it stays for a later pass
  scan->good_end = scan->position;
  return false;
}

static void begin_ring(struct scan *scan) {
  if (!scan->rings_left) return;
  const struct gl_segment *segment = gl_log_segment(scan->rings_left - 1);
  const u64 tail = LOAD(segment->control->tail);
  const bool is_host = scan->rings_left == 1;
  scan->position = tail;
  scan->good_end = tail;
  scan->begun_end = tail;
  scan->end = is_host ? scan->host_head : tail + segment->ring_words;
}

static bool next_in_ring(struct scan *scan, struct frame *frame) {
  const struct gl_segment *segment = gl_log_segment(scan->rings_left - 1);
  const u64 reach = scan->depth == SCAN_NEAR ? NEAR_WORDS : segment->ring_words;
  if (scan->position < segment->control->tail) {  // another thread's scan has gone ahead
    scan->position = segment->control->tail;
    scan->good_end = scan->position;
  }
  while (scan->position < scan->end && scan->position - scan->good_end < reach) {
    if (step(scan, segment, scan->end - scan->position, frame)) return true;
  }
  give_up_before(scan, segment, scan->begun_end);
  const u64 tail = segment->control->tail;
  if (scan->good_end > tail || scan->begun_end > tail) scan->met_hole = true;
  return false;
}

bool gl_whole_scan_due(void) {
  GL_HOLD(held, state.lock, PART);
  return held && gl_due(&state.last_whole_scan, SECOND);
}

// A kernel's lines come before its record. Taking the host's head first and reading that ring last keeps that order.
struct scan gl_scan_begin(enum scan_depth depth) {
  struct scan scan = {.depth = depth, .damaged = {.reason = GL_DAMAGED}};
  scan.host_head = LOAD(gl_log_segment(0)->control->head);
  scan.rings_left = gl_log_segments();
  begin_ring(&scan);
  return scan;
}

bool gl_scan_next(struct scan *scan, struct frame *frame) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return false;
  if (next_host_entry(frame)) return true;
  while (scan->rings_left) {
    if (next_in_ring(scan, frame)) return true;
    scan->rings_left--;
    begin_ring(scan);
  }
  return false;
}

const struct site *gl_scan_site(u64 id) {
  GL_HOLD(held, state.lock, PART);
  return held ? (const struct site *)(uintptr_t)gl_map_get(&state.sites, id) : NULL;
}

bool gl_scan_has_unread(void) {
  const struct gpulog_control *host = gl_log_segment(0)->control;
  if (LOAD(host->head) != LOAD(host->tail)) return true;
  for (unsigned i = 1; i < gl_log_segments(); i++) {
    const struct gl_segment *segment = gl_log_segment(i);
    if (gl_log_frame_starts_at(segment, LOAD(segment->control->tail))) return true;
  }
  return false;
}
