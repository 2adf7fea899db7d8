// The host's dictionary: what records refer to by id. It is never consumed, so a reader can start at any time.
#include "log/private.h"

// Names and sites leave this many words for devices and contexts.
enum { RESERVED_WORDS = 4096, RECENT_SITES = 256 };

static struct {
  struct gl_lock lock;
  struct gl_map name_ids;  // by the hash of a name
  char **names;            // by id
  uint32_t name_count;
  struct gl_map sites;             // the ids of those that were added
  u64 recent_sites[RECENT_SITES];  // some of them again, to be read with no lock
} state GL_STATE;

// Call it under the lock.
static bool append(unsigned kind, const u64 *body, size_t words, u64 words_to_leave) {
  const struct gl_segment *host = gl_log_segment(0);
  const u64 head = host->control->dict_head;
  const u64 span = gpulog_span(FRAME_HEAD + words);
  if (head > host->dictionary_words - span - words_to_leave) return false;

  gpulog_store(host->dictionary + head, 0, 0, kind, body, words);
  STORE(host->control->dict_head, head + span);
  return true;
}

void gl_write_entry(unsigned kind, const struct gl_text *text) {
  if (!gl_log_segments()) return;
  GL_HOLD(held, state.lock, DICTIONARY);
  if (held) append(kind, text->body, gl_text_words(text), 0);
}

// FNV-1a, but never 0.
static u64 hash_name(const char *name) {
  u64 hash = 0xcbf29ce484222325ULL;
  for (const char *c = name; *c; c++) hash = (hash ^ (unsigned char)*c) * 0x100000001b3ULL;
  return hash ? hash : 1;
}

// Call it under the lock.
static uint32_t add_name(const char *name, u64 hash) {
  const uint32_t id = state.name_count + 1;
  if (id == GL_NAMES) return 0;
  if (!state.names) state.names = (char **)calloc(GL_NAMES, sizeof *state.names);
  char *copy = state.names ? strdup(name) : NULL;
  if (!copy) return 0;

  static struct gl_text text;  // too large for a small stack
  gl_text_begin(&text, id);
  gl_text_add(&text, "%s", name);
  if (!append(GL_NAME, text.body, gl_text_words(&text), RESERVED_WORDS)) {
    free(copy);
    return 0;
  }
  state.names[id] = copy;
  state.name_count = id;
  gl_map_put(&state.name_ids, hash, id);
  return id;
}

uint32_t gl_name(const char *name) {
  if (!gl_log_header()) return 0;
  const u64 hash = hash_name(name);
  GL_HOLD(held, state.lock, DICTIONARY);
  if (!held) return 0;
  const uint32_t id = (uint32_t)gl_map_get(&state.name_ids, hash);
  return id ? id : add_name(name, hash);
}

const char *gl_name_text(uint32_t id) { return state.names[id]; }

bool gl_add_site(const u64 *site, unsigned words) {
  const u64 id = site[0];
  u64 *recent = &state.recent_sites[(id >> 8) % RECENT_SITES];
  if (LOAD(*recent) == id) return true;

  GL_HOLD(held, state.lock, DICTIONARY);
  if (!held) return false;
  if (!gl_map_get(&state.sites, id)) {
    if (!append(GL_SITE, site, words, RESERVED_WORDS)) return false;
    gl_map_put(&state.sites, id, true);
  }
  STORE(*recent, id);
  return true;
}
