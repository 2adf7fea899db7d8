// The host's dictionary: what records refer to by id. It is never consumed, so a reader can start at any time.
//
// Each use has a share of its room and its ids, which no other can take. Entries fill the segments in order, whichever
// use paid for each. gpulog/writer_dictionary.go has the same shares, but for that of stacks.
#include <errno.h>

#include "log/private.h"

enum use { DESCRIPTIONS, KERNEL_NAMES, REGION_NAMES, SITES, STACKS, USES };

static const struct {
  const char *what;
  u64 first_bytes;      // of the first segment's dictionary
  uint32_t most;        // entries
  int64_t spare_bytes;  // of the folder's budget, which its growth leaves to the other uses
} uses[USES] = {
    [DESCRIPTIONS] = {.what = "descriptions of devices", .first_bytes = 32 << 10, .most = 1024},
    [KERNEL_NAMES] = {.what = "names of kernels", .first_bytes = 160 << 10, .most = GL_NAMES / 2},
    [REGION_NAMES] = {.what = "names of regions",
                      .first_bytes = 32 << 10,
                      .most = GL_NAMES / 2 - 1,
                      .spare_bytes = 4 << 20},
    [SITES] = {.what = "log sites", .first_bytes = 32 << 10, .most = 12288},
    [STACKS] = {.what = "frames of stacks", .most = 2 * GL_STACKS, .spare_bytes = 4 << 20},
};

// A use that has filled its share adds a segment to the file, each twice as large as its last.
enum { FIRST_GROWTH_BYTES = 256 << 10, MOST_GROWTHS = 4, RECENT_SITES = 256 };
#define RETRY_GROWTH_AFTER SECOND

struct share {
  u64 words_used;
  uint32_t entries;
  bool full;  // an entry has not fitted since it last grew
  bool warned;
  // These change under the file's lock.
  u64 words_added;
  int growths;
  int64_t retry_at;
};

static struct {
  struct gl_lock lock;
  struct share shares[USES];
  unsigned segments[1 + USES * MOST_GROWTHS];  // in the order in which they are filled; the first is the host's own
  unsigned last_segment;                       // its place among those; it changes under the file's lock
  unsigned filling;                            // likewise a place

  struct gl_map name_ids;  // by the hash of a name
  char **names;            // by id
  uint32_t name_count;
  struct gl_map lost_names;        // by hash, so that each is counted once
  struct gl_map sites;             // the ids of those that were added
  u64 recent_sites[RECENT_SITES];  // some of them again, to be read with no lock
} state GL_STATE;

// Call it under the lock.
static bool append(enum use use, unsigned kind, const u64 *body, size_t words) {
  struct share *share = &state.shares[use];
  const struct gl_segment *segment = gl_log_segment(state.segments[state.filling]);
  u64 head = segment->control->dict_head;
  const u64 left = head < segment->dictionary_words ? segment->dictionary_words - head : 0;
  const u64 span = gpulog_span(FRAME_HEAD + words);

  // An entry that starts a segment also pays for the unused end of the one before.
  const bool starts_segment = span > left;
  const u64 cost = starts_segment ? left + span : span;
  const u64 allowed = uses[use].first_bytes / 8 + LOAD(share->words_added);
  const bool has_segment = !starts_segment || state.filling < LOAD(state.last_segment);
  if (share->entries == uses[use].most || share->words_used + cost > allowed || !has_segment) {
    STORE(share->full, true);
    return false;
  }
  if (starts_segment) {
    segment = gl_log_segment(state.segments[++state.filling]);
    head = 0;
  }

  gpulog_store(segment->dictionary + head, 0, 0, kind, body, words);
  STORE(segment->control->dict_head, head + span);
  share->words_used += cost;
  STORE(share->entries, share->entries + 1);
  return true;
}

// Reports whether a use that was full has more room now. Call it without this file's lock.
static bool grow(enum use use) {
  struct share *share = &state.shares[use];
  if (LOAD(share->entries) == uses[use].most) return false;
  if (!LOAD(share->full)) return true;  // another thread was quicker
  GL_HOLD(held, *gl_log_lock(), FILE);
  if (!held) return false;
  if (!LOAD(share->full)) return true;
  if (share->growths == MOST_GROWTHS || gl_monotonic_clock() < share->retry_at) return false;

  const u64 bytes = (u64)FIRST_GROWTH_BYTES << share->growths;
  const int program_errno = errno;
  const int segment = gl_log_add_dictionary(bytes, uses[use].spare_bytes);
  errno = program_errno;
  if (segment < 0) {
    share->retry_at = gl_monotonic_clock() + RETRY_GROWTH_AFTER;
    return false;
  }
  state.segments[state.last_segment + 1] = (unsigned)segment;
  ADD(state.last_segment, 1);
  ADD(share->words_added, bytes / 8);
  share->growths++;
  STORE(share->full, false);
  return true;
}

// Calls `add`, and again after making room if that gave 0. It warns the first time that a use has none.
static uint32_t add_or_grow(enum use use, uint32_t (*add)(enum use, const void *), const void *entry) {
  struct share *share = &state.shares[use];
  uint32_t result = add(use, entry);
  if (!result && grow(use)) result = add(use, entry);

  if (!result && LOAD(share->full) && !EXCHANGE(share->warned, true)) {
    gl_say("the log has no room for more than %u %s, so the rest count as dictionary_full", LOAD(share->entries),
           uses[use].what);
  }
  return result;
}

struct entry {
  unsigned kind;
  const u64 *body;
  size_t words;
};

static uint32_t add_entry(enum use use, const void *wanted) {
  const struct entry *entry = wanted;
  GL_HOLD(held, state.lock, DICTIONARY);
  return held && append(use, entry->kind, entry->body, entry->words);
}

void gl_write_entry(unsigned kind, const struct gl_text *text) {
  const struct entry entry = {.kind = kind, .body = text->body, .words = gl_text_words(text)};
  if (gl_log_segments()) add_or_grow(DESCRIPTIONS, add_entry, &entry);
}

bool gl_write_stack_entry(unsigned kind, const u64 *body, size_t words) {
  const struct entry entry = {.kind = kind, .body = body, .words = words};
  return gl_log_header() && add_or_grow(STACKS, add_entry, &entry);
}

struct name {
  const char *text;
  u64 hash;
};

static uint32_t find_or_add_name(enum use use, const void *wanted) {
  const struct name *name = wanted;
  GL_HOLD(held, state.lock, DICTIONARY);
  if (!held) return 0;
  const uint32_t known = (uint32_t)gl_map_get(&state.name_ids, name->hash);
  if (known) return known;

  if (!state.names) state.names = (char **)calloc(GL_NAMES, sizeof *state.names);
  char *copy = state.names ? strdup(name->text) : NULL;
  if (!copy) return 0;

  const uint32_t id = state.name_count + 1;
  static struct gl_text text;  // too large for a small stack
  gl_text_begin(&text, id);
  gl_text_add(&text, "%s", name->text);
  if (!append(use, GL_NAME, text.body, gl_text_words(&text))) {
    free(copy);
    return 0;
  }
  state.names[id] = copy;
  state.name_count = id;
  gl_map_put(&state.name_ids, name->hash, id);
  return id;
}

static void count_lost_name(u64 hash) {
  GL_HOLD(held, state.lock, DICTIONARY);
  if (held && gl_map_get(&state.lost_names, hash)) return;
  gl_drop(GPULOG_DICTIONARY_FULL, 1);
  if (held && state.lost_names.used < GL_NAMES) gl_map_put(&state.lost_names, hash, true);
}

static uint32_t name_id(enum use use, const char *text) {
  if (!gl_log_header()) return 0;
  const struct name name = {.text = text, .hash = gl_hash_text(text)};
  const uint32_t id = add_or_grow(use, find_or_add_name, &name);
  if (!id) count_lost_name(name.hash);
  return id;
}

uint32_t gl_kernel_name(const char *name) { return name_id(KERNEL_NAMES, name); }
uint32_t gl_region_name(const char *name) { return name_id(REGION_NAMES, name); }

const char *gl_name_text(uint32_t id) { return state.names[id]; }

static uint32_t find_or_add_site(enum use use, const void *site) {
  const struct entry *entry = site;
  const u64 id = entry->body[0];
  GL_HOLD(held, state.lock, DICTIONARY);
  if (!held) return false;
  if (gl_map_get(&state.sites, id)) return true;
  if (!append(use, entry->kind, entry->body, entry->words)) return false;
  gl_map_put(&state.sites, id, true);
  return true;
}

bool gl_add_site(const u64 *site, unsigned words) {
  const u64 id = site[0];
  u64 *recent = &state.recent_sites[(id >> 8) % RECENT_SITES];
  if (LOAD(*recent) == id) return true;

  const struct entry entry = {.kind = GL_SITE, .body = site, .words = words};
  if (!add_or_grow(SITES, find_or_add_site, &entry)) return false;
  STORE(*recent, id);
  return true;
}
