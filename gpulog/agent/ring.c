// Writing to the host's ring and dictionary.
#include "agent.h"

#include <sys/stat.h>

enum { UNSET = 255 };
unsigned gl_threshold = UNSET;

static struct gl_map name_ids, known_sites;
static char **names;  // by id
static uint32_t name_count;
static u64 woken_at, stuck_at;

void gl_ring_forked(void) {
  name_ids = known_sites = (struct gl_map){0};
  name_count = 0;
  woken_at = stuck_at = 0;
}

void gl_drop(int reason, u64 records) {
  if (LOAD(gl_log.header)) __atomic_fetch_add(&gl_log.segments[0].control->dropped[reason], records, __ATOMIC_RELAXED);
}

bool gl_entry(unsigned kind, const u64 *body, size_t words) {
  struct gl_segment *s = &gl_log.segments[0];
  u64 head = s->control->dict_head, span = gpulog_span(words + 2);
  // Names and sites leave room for devices and contexts.
  if (head > s->dict_words - span - (kind >= GL_NAME ? 4096 : 0)) return false;
  gpulog_store(s->dict + head, 0, 0, kind, body, words);
  STORE(s->control->dict_head, head + span);
  return true;
}

// The exporter watches the folder.
void gl_wake_exporter(void) { futimens(gl_log.fd, NULL); }

static void wake_reader(u64 head) {
  woken_at = head;
  gl_wake_exporter();
  gl_wake();
}

// Reports whether `need` words are free, after waiting for the reader if that was asked for.
static bool has_room(const struct gl_segment *s, u64 head, u64 need) {
  for (int64_t since = 0, last_tail = -1;; usleep(200)) {
    u64 tail = LOAD(s->control->tail);
    if (head - tail <= s->ring_words - need) return true;
    if (!gl_log.wait_ns || stuck_at == tail + 1) return false;
    if (last_tail != (int64_t)tail) {
      since = gl_clock(CLOCK_MONOTONIC);
      last_tail = (int64_t)tail;
      wake_reader(head);
    } else if (gl_clock(CLOCK_MONOTONIC) - since > (int64_t)gl_log.wait_ns) {
      stuck_at = tail + 1;  // nobody waits again until the reader moves
    }
  }
}

// Under gl_log.mutex.
static void frame(unsigned kind, const u64 *body, size_t words, u64 records, bool urgent) {
  const struct gl_segment *s = &gl_log.segments[0];
  u64 head = s->control->head, span = gpulog_span(words + 2);
  if (!has_room(s, head, span + (urgent ? 0 : s->ring_words / 16))) return gl_drop(GPULOG_RING_FULL, records);
  gpulog_store(s->ring, s->ring_words, head, kind, body, words);
  STORE(s->control->head, head + span);  // pairs with the reader's load of the head
  // The reader had these lines last, and fetching them would hold up the next record's unlock.
  for (u64 i = 0; i < 24; i += 8) __builtin_prefetch(&s->ring[(head + span + 24 + i) & (s->ring_words - 1)], 1);
  u64 quarter = s->ring_words / 4;
  if (head - woken_at > quarter && head - LOAD(s->control->tail) > quarter) wake_reader(head);
}

void gl_records(unsigned kind, u64 *body, size_t count, size_t size) {
  if (!count || !LOAD(gl_log.header)) return;
  body[0] = count | (u64)(size / 8) << 32;
  HOLD(gl_log.mutex);
  frame(kind, body, 1 + count * size / 8, count, false);
}

void gl_text_frame(unsigned kind, const struct gl_text *text) {
  if (!LOAD(gl_log.header)) return;
  HOLD(gl_log.mutex);
  if (kind == GL_NOTE) return frame(kind, text->body, gl_text_words(text), 1, false);
  gl_entry(kind, text->body, gl_text_words(text));
}

// Returns a name's id, or 0 when the dictionary is full.
uint32_t gl_name(const char *name) {
  static struct gl_text text;
  if (!LOAD(gl_log.header)) return 0;
  u64 key = 0xcbf29ce484222325ULL;
  for (const char *c = name; *c; c++) key = (key ^ (unsigned char)*c) * 0x100000001b3ULL;
  key += !key;
  HOLD(gl_log.mutex);
  uint32_t id = (uint32_t)gl_map_get(&name_ids, key);
  if (id || name_count + 1 == GL_NAMES) return id;
  if (!names) names = (char **)calloc(GL_NAMES, sizeof *names);
  text.bytes = 0;
  text.body[0] = id = name_count + 1;
  gl_text_add(&text, "%s", name);
  char *copy = names ? strdup(name) : NULL;
  if (!copy || !gl_entry(GL_NAME, text.body, gl_text_words(&text))) {
    free(copy);
    return 0;
  }
  names[++name_count] = copy;
  gl_map_put(&name_ids, key, id);
  return id;
}

const char *gl_name_text(uint32_t id) { return names[id]; }

int gpulog_host_enabled(int level) {
  static const char *const levels[] = {"debug", "info", "warn", "error", "off", NULL};
  unsigned threshold = LOAD(gl_threshold);
  if (threshold == UNSET) {
    STORE(gl_threshold, threshold = (unsigned)gl_choice("GPULOG_LEVEL", GPULOG_LEVEL_INFO, levels));
    gl_open(true);  // so that the level can be changed from outside
  }
  return (unsigned)level >= threshold;
}

void gpulog_host_write(const u64 *site, unsigned site_words, const u64 *record, u64 words) {
  if (!gl_open(true)) return;
  if (words > GPULOG_RECORD_WORDS) return gl_drop(GPULOG_TOO_LARGE, 1);
  u64 body[GPULOG_LOG_HEAD - 2 + GPULOG_RECORD_WORDS];
  const u64 head[GPULOG_LOG_HEAD - 2] = {site[0], (u64)gl_clock(CLOCK_REALTIME), 1ULL << 32, gl_thread(), words << 32};
  memcpy(body, head, sizeof head);
  memcpy(body + COUNT(head), record, words * 8);
  HOLD(gl_log.mutex);
  if (!gl_map_get(&known_sites, site[0])) {
    if (!gl_entry(GL_SITE, site, site_words)) return gl_drop(GPULOG_DICTIONARY_FULL, 1);
    gl_map_put(&known_sites, site[0], 1);
  }
  frame(GL_LOG, body, COUNT(head) + words, 1, (site[1] >> 32 & 0xff) == GPULOG_LEVEL_ERROR);
}
