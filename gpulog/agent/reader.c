// A log with no exporter: the program reads it itself, or GPULOG_FILE saves it as a recording.
#include "agent.h"

#include <fcntl.h>
#include <sys/file.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool reading;         // this process has the reader's lock
static struct gl_map sites;  // to the bodies of their entries
static u64 dict_read[GL_SEGMENTS], frame[GL_FRAME_WORDS];

static int saving = -1;
static u64 saved_words, out[4 * GL_FRAME_WORDS], out_words;

typedef void (*sink)(unsigned kind, const u64 *body, size_t words, void *context);

// Copies the frame at pos and returns its words, or 0 if it is not whole. A size of 0 never wraps.
static size_t fetch(const u64 *ring, u64 size, u64 pos, u64 room) {
  const u64 header = LOAD(ring[(pos + 1) & (size - 1)]), words = header >> 24 & 0xffff;
  if (header != gpulog_header(pos, words, header >> 40) || words < 3 || words > COUNT(frame) || words > room) return 0;
  u64 sum = 0;
  for (u64 i = 1; i < words; i++) {
    frame[i] = __atomic_load_n(&ring[(pos + i) & (size - 1)], __ATOMIC_RELAXED);
    sum += gpulog_term(pos + i, frame[i]);
  }
  return frame[1] == header && LOAD(ring[pos & (size - 1)]) == sum ? words : 0;
}

static unsigned kind(void) { return frame[1] >> 40 & 0xff; }

// Passes on each segment's new frames in order. It stops at an unfinished frame, unless this is
// the last pass. Returns whether there were any.
static bool drain(sink deliver, void *context, bool last) {
  const u64 host_head = LOAD(gl_log.segments[0].control->head);
  const unsigned count = LOAD(gl_log.count);
  bool any = false;
  for (unsigned i = 0; i < count; i++) {
    const struct gl_segment *s = &gl_log.segments[i];
    const u64 end = i ? s->dict_words : LOAD(s->control->dict_head);
    for (size_t n; dict_read[i] < end && (n = fetch(s->dict + dict_read[i], 0, 0, end - dict_read[i]));
         dict_read[i] += gpulog_span(n)) {
      if (kind() == GL_SITE) gl_map_put(&sites, frame[2], (uintptr_t)&s->dict[dict_read[i] + 2]);
      deliver(kind(), frame + 2, n - 2, context);
    }
  }
  for (unsigned i = count; i-- > 0;) {  // the host's last, as the exporter does
    const struct gl_segment *s = &gl_log.segments[i];
    u64 tail = s->control->tail;
    for (u64 pos = tail, end = i ? tail + s->ring_words : host_head; pos < end;) {
      const size_t n = fetch(s->ring, s->ring_words, pos, end - pos);
      if (!n || (kind() == GL_LOG && !gl_map_get(&sites, frame[2]))) {
        if (!last) break;
        pos += 4;
        continue;
      }
      deliver(kind(), frame + 2, n - 2, context);
      if (pos != tail) deliver(GL_LOSS, (u64[]){1 | 3ULL << 32, 1, (pos - tail) * 8, GL_DAMAGED}, 4, context);
      tail = pos += gpulog_span(n);
      STORE(s->control->tail, tail);
      any = true;
    }
  }
  return any;
}

static void write_out(void) {
  for (size_t done = 0; done < out_words * 8 && saving >= 0;) {
    const ssize_t n = write(saving, (char *)out + done, out_words * 8 - done);
    if (n <= 0) {
      gl_say("cannot write GPULOG_FILE (%m), so the rest of the log is not saved");
      close(saving);
      STORE(saving, -1);
    }
    done += (size_t)n;
  }
  out_words = 0;
}

static void save(unsigned frame_kind, const u64 *body, size_t words, void *unused) {
  (void)unused;
  const u64 span = gpulog_span(words + 2);
  static u64 sealed[GL_FRAME_WORDS];
  if (out_words + span > COUNT(out)) write_out();
  gpulog_store(sealed, COUNT(sealed), saved_words, frame_kind, body, words);
  for (u64 i = 0; i < span; i++) out[out_words++] = i < words + 2 ? sealed[(saved_words + i) % COUNT(sealed)] : 0;
  saved_words += span;
}

static bool save_pass(bool last) {
  const bool any = drain(save, NULL, last);
  for (unsigned i = 0; i < LOAD(gl_log.count); i++) {
    struct gpulog_control *c = gl_log.segments[i].control;
    for (u64 reason = 0; reason < GPULOG_REASONS; reason++) {
      const u64 n = LOAD(c->dropped[reason]) - c->reported[reason];
      c->reported[reason] += n;
      if (n) save(GL_LOSS, (u64[]){1 | 3ULL << 32, n, 0, reason}, 4, NULL);
    }
  }
  if (out_words || last) {
    const u64 capture_and_exit = LOAD(gl_log.header->capture) | (u64)last << 8;
    save(GL_STATUS, (u64[]){1 | 3ULL << 32, (u64)gl_clock(CLOCK_REALTIME), 0, capture_and_exit}, 4, NULL);
  }
  write_out();
  return any;
}

// Runs before the log has its name. If another process is saving to the file, this one adds its id.
void gl_reader_begin(void) {
  const char *name = gl_env("GPULOG_FILE");
  char path[4096];
  if (!name) return;
  for (int own = gl_log.generation > 0; own < 2 && saving < 0; own++) {
    snprintf(path, sizeof path, own ? "%s.%d" : "%s", name, (int)getpid());
    saving = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (saving >= 0 && (flock(saving, LOCK_EX | LOCK_NB) || ftruncate(saving, 0))) {
      close(saving);
      saving = -1;
    }
  }
  if (saving < 0) return gl_say("cannot write GPULOG_FILE, %s (%m)", name);
  reading = gl_lock(gl_log.fd, GL_READER_BYTE);
  const struct gl_preamble preamble = {GL_MAGIC, GL_VERSION, 1, {0}};
  memcpy(out, &preamble, sizeof preamble);
  saved_words = out_words = sizeof preamble / 8;
}

struct listener {
  void (*callback)(const struct gpulog_record *, void *);
  void *context;
};

static void unpack(unsigned frame_kind, const u64 *body, size_t words, void *context) {
  (void)words;
  static const uint8_t element_bytes[16] = {1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 1, 8};
  enum { LIST = 3 };
  if (frame_kind != GL_LOG) return;
  const struct listener *l = context;
  const u64 *site = (const u64 *)(uintptr_t)gl_map_get(&sites, body[0]);
  static struct gpulog_arg args[8 * GPULOG_RECORD_WORDS];
  struct gpulog_record r = {
      .line = (unsigned)site[1],
      .level = site[1] >> 32 & 0xff,
      .args = site[1] >> 48,
      .arg = args,
      .clock = (long long)body[1],
      .block = {(unsigned)body[3], body[3] >> 32 & 0xffff, body[3] >> 48},
      .on_host = !(body[4] >> 48),
  };
  r.file = (const char *)&site[2 + r.args];
  r.format = r.file + strlen(r.file) + 1;
  const unsigned mask = body[2] >> 32, lanes = (unsigned)__builtin_popcount(mask), length = body[4] >> 32 & 0xffff;
  for (unsigned rest = mask, i = 0; rest; rest &= rest - 1, i++) {
    static u64 record[GPULOG_RECORD_WORDS];
    for (unsigned w = 0; w < length; w++) record[w] = body[GPULOG_LOG_HEAD - 2 + w * lanes + i];
    for (unsigned a = 0; a < r.args; a++) {
      const u64 field = site[2 + a], offset = field >> 32 & 0xffff;
      const bool list = (field >> 8 & 0xff) == LIST;
      args[a].data = (char *)record + offset + (list ? 8 : 0);
      args[a].bytes = element_bytes[field & 15] * (list ? record[offset / 8] : field >> 16 & 0xffff);
    }
    r.thread = (body[4] & 0xffff) + (unsigned)__builtin_ctz(rest);
    l->callback(&r, l->context);
  }
}

int gpulog_read(void (*callback)(const struct gpulog_record *, void *), void *context, u64 *dropped) {
  if (!callback) return GPULOG_INVALID;
  if (!gl_open(true)) return GPULOG_NO_LOG;
  HOLD(mutex);
  if (!reading) reading = !gl_folder_held(gl_log.folder) && gl_lock(gl_log.fd, GL_READER_BYTE);
  if (!reading || saved_words) return GPULOG_HELD;
  drain(unpack, &(struct listener){callback, context}, false);
  u64 total = 0;
  for (unsigned i = 0; i < LOAD(gl_log.count); i++) {
    for (int reason = 0; reason < GPULOG_REASONS; reason++) total += LOAD(gl_log.segments[i].control->dropped[reason]);
  }
  if (dropped) *dropped = total;
  return GPULOG_OK;
}

// Reports whether the program itself has logged something that is still unread.
static bool unread(void) {
  for (unsigned i = 0; i < LOAD(gl_log.count); i++) {
    const struct gl_segment *s = &gl_log.segments[i];
    const u64 tail = LOAD(s->control->tail);
    if (i ? fetch(s->ring, s->ring_words, tail, s->ring_words) : LOAD(s->control->head) != tail) return true;
  }
  return false;
}

static void warn_if_unheard(void) {
  if (reading || LOAD(gl_log.header->read) || !unread() || gl_folder_held(gl_log.folder)) return;
  SAY_ONCE(
      "no exporter reads this log. Run the program with `gpu-exporter run --`, or set GPULOG_FILE, or see its first "
      "records with `gpu-exporter dump %s/%s`",
      gl_folder_path(), gl_log.name);
}

int gl_reader_tick(void) {
  static int64_t began;
  static int pause_ms = 1;
  if (pthread_mutex_trylock(&mutex)) return GL_IDLE_MS;  // the program is in its callback
  if (!began) began = gl_clock(CLOCK_MONOTONIC);
  if (saving >= 0) {
    pause_ms = save_pass(false) ? 0 : pause_ms < 10 ? pause_ms + 1 : 10;
  } else if (gl_clock(CLOCK_MONOTONIC) - began > 5000 * MS) {
    began = 0;
    warn_if_unheard();
  }
  pthread_mutex_unlock(&mutex);
  return LOAD(saving) >= 0 ? pause_ms : GL_IDLE_MS;
}

void gl_reader_finish(void) {
  if (pthread_mutex_trylock(&mutex)) return;
  if (saving >= 0) save_pass(true);
  warn_if_unheard();
  if (reading && !unread()) unlinkat(gl_log.folder, gl_log.name, 0);
  pthread_mutex_unlock(&mutex);
}

void gl_reader_forked(void) {
  mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  if (saving >= 0) close(saving);
  saving = -1;
  reading = false;
  saved_words = out_words = 0;
  sites = (struct gl_map){0};
  memset(dict_read, 0, sizeof dict_read);
}
