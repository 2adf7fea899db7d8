// Notes each launch in its stream's track, and chooses those that get a marker.
//
// Markers come after about 4 ms of work, or 64 launches. A notable launch has one before it too, so that it is the only
// suspect if the stream stops there: one that is long, or new, or a collective. With GPULOG_BLAME=1 all are notable.
#include "launch/private.h"

enum {
  LEAST_MICROS = MARKER_MICROS / 64,
  COPIED_IN_A_MICROSECOND = 4096,  // bytes, on a slow link
  FORGET_ONE_PART_IN = 8,          // of a long time, for each shorter one that follows
};

static bool blames(void) {
  static const char *const values[] = {"0", "1", NULL};
  static int setting;  // 0 until it has been read
  if (!LOAD(setting)) STORE(setting, 1 + gl_env_choice("GPULOG_BLAME", 0, values));
  return LOAD(setting) == 2;
}

static uint32_t within_bounds(u64 micros) {
  if (micros < LEAST_MICROS) return LEAST_MICROS;
  return micros < MARKER_MICROS ? (uint32_t)micros : MARKER_MICROS;
}

// Until a launch has been timed, it may be a long one. Some copies never are, but their size tells.
void gl_progress_describe(struct gl_stratum *stratum, const struct gl_launch *launch) {
  stratum->always_notable = blames() || (launch->name && strstr(launch->name, "nccl"));
  const bool known = launch->work.kind == GL_COPY && !stratum->always_notable;
  stratum->micros = known ? within_bounds(launch->work.bytes / COPIED_IN_A_MICROSECOND) : MARKER_MICROS;
}

bool gl_stratum_is_new(const struct gl_stratum *stratum) { return !LOAD(stratum->has_time); }

static void learn_usual_time(struct gl_stratum *stratum, int64_t duration, bool is_first) {
  const int64_t latest = duration < SECOND ? duration : SECOND;
  const int64_t before = is_first ? latest : LOAD(stratum->usual_time);
  STORE(stratum->usual_time, (uint32_t)(before + (latest - before) / FORGET_ONE_PART_IN));
}

void gl_progress_learn(struct gl_stratum *stratum, int64_t duration) {
  const bool is_first = gl_stratum_is_new(stratum);
  learn_usual_time(stratum, duration, is_first);
  if (is_first) STORE(stratum->has_time, true);
  if (stratum->always_notable) return;
  const uint32_t before = LOAD(stratum->micros);
  const uint32_t remembered = is_first ? 0 : before - before / FORGET_ONE_PART_IN;
  const u64 micros = (u64)(duration / MICROSECOND);
  const uint32_t after = within_bounds(micros > remembered ? micros : remembered);
  if (after != before) STORE(stratum->micros, after);
}

void gl_progress_before(struct gl_stream *stream, const struct gl_stratum *stratum) {
  if (gl_follower_of(stream) && gl_is_notable(stratum)) gl_mark_last_launch(stream);
}

GL_HOT void gl_progress_note(struct gl_stream *stream, const struct gl_stratum *stratum, uint32_t stack) {
  const struct gl_follower *follower = LOAD(stream->follower);
  if (!follower) return;
  const u64 number = ADD(follower->track->launched, 1);
  STORE(*gl_track_stack(follower->track, number), (uint16_t)stack);
  STORE(*gl_track_entry(follower->track, number), stratum->counter->id);
}

GL_HOT void gl_progress_after(struct gl_stream *stream, const struct gl_stratum *stratum, uint32_t stack) {
  gl_progress_note(stream, stratum, stack);

  // Threads that share the stream may lose one another's additions, which only puts a marker off.
  const uint32_t unmarked = LOAD(stream->unmarked_micros) + LOAD(stratum->micros);
  STORE(stream->unmarked_micros, unmarked);
  if (unmarked >= MARKER_MICROS) gl_mark_last_launch(stream);
}
