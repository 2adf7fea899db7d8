// The level of logging, and the entry points for host code that logs or reads its own log.
#include "core/private.h"

enum { UNSET = 255 };

// A child of a fork inherits it.
static unsigned threshold = UNSET;

unsigned gl_level(void) {
  static const char *const levels[] = {"debug", "info", "warn", "error", "off", NULL};
  unsigned level = LOAD(threshold);
  if (level != UNSET) return level;

  REPLACE(threshold, level, (unsigned)gl_env_choice("GPULOG_LEVEL", GPULOG_LEVEL_INFO, levels));
  gl_start(GL_MAKE_FOLDER);  // so that the level can be changed from outside, even if nothing is logged
  return LOAD(threshold);
}

void gpulog_set_level(int level) {
  if (level < GPULOG_LEVEL_DEBUG || level > GPULOG_LEVEL_OFF) return;
  (void)EXCHANGE(threshold, (unsigned)level);
  gl_tell_parts_of_level();
}

// A request is one more than the level, since 0 means none.
void gl_level_take_request(struct gl_header *header) {
  const uint32_t request = EXCHANGE(header->level, 0);
  if (request) gpulog_set_level((int)request - 1);
}

int gpulog_host_enabled(int level) { return (unsigned)level >= gl_level(); }

void gpulog_host_write(const u64 *site, unsigned site_words, const u64 *record, u64 words) {
  if (gl_start(GL_MAKE_FOLDER)) gl_write_line(site, site_words, record, words);
}

int gpulog_read(void (*callback)(const struct gpulog_record *, void *), void *context, u64 *dropped) {
  if (!callback) return GPULOG_INVALID;
  if (!gl_start(GL_MAKE_FOLDER)) return GPULOG_NO_LOG;
  return gl_read_lines(callback, context, dropped);
}
