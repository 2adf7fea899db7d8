// Copies whose calls wait for their stream: synchronous ones, and most of pageable memory. No gate can hold such a copy
// back, so events around it time the host too. These are pure functions, with a table test.
//
// For a short one, the host's part is most of the reading. So a stand-in is timed in its place: a copy of our own, of
// the same size and direction, just before it in its stream. A long one is timed itself, less the host's part.
#include "launch/private.h"

enum {
  // The driver moves pageable memory through two pinned buffers of this size. CUPTI's time runs from the start of the
  // first buffer's transfer to the end of the last, so it leaves out the host's work on one buffer.
  STAGING_BYTES = 1 << 20,
  // Past this size, a pageable copy to the device pauses while the host fills its second buffer. A stand-in would not.
  UNBROKEN_BYTES = STAGING_BYTES + STAGING_BYTES / 4,

  // The device copies this many rows about as fast as one run of bytes, and one more for each WIDE_ROW_BYTES.
  FEW_ROWS = 256,
  WIDE_ROW_BYTES = 256,
};

static bool waits_for_a_transfer(const struct gl_launch *launch) {
  const uint8_t direction = launch->work.direction;
  return launch->waits && (direction == GL_HOST_TO_DEVICE || direction == GL_DEVICE_TO_HOST);
}

enum method gl_method_for(const struct gl_launch *launch) {
  if (!waits_for_a_transfer(launch)) return BY_ITSELF;
  const bool to_device = launch->work.direction == GL_HOST_TO_DEVICE;
  const u64 longest_stand_in = launch->work.pageable && to_device ? UNBROKEN_BYTES : SCRATCH_BYTES;
  if (launch->work.bytes > longest_stand_in) return BY_ITSELF;

  const bool narrow_rows = launch->rows > FEW_ROWS + launch->work.bytes / WIDE_ROW_BYTES;
  if (!narrow_rows) return BY_STAND_IN;
  // Nothing shows where the transfer to a buffer ends and the host's work on it begins.
  return launch->work.pageable && !to_device ? NOT_AT_ALL : BY_ITSELF;
}

enum staging gl_staging_of(const struct gl_launch *launch) {
  if (!launch->work.pageable || !waits_for_a_transfer(launch)) return UNSTAGED;
  const bool to_device = launch->work.direction == GL_HOST_TO_DEVICE;
  return to_device && !launch->synchronous ? STAGED_AT_ONCE : STAGED_IN_TURN;
}

// The host sets the pace, so each buffer takes an equal part of the time that the call did not spend waiting.
int64_t gl_staging_time(enum staging staging, u64 bytes, int64_t call, int64_t reading) {
  if (staging == UNSTAGED) return 0;
  const int64_t behind_other_work = call > reading ? call - reading : 0;
  const double one_buffer = bytes > STAGING_BYTES ? (double)STAGING_BYTES / (double)bytes : 1;
  const int64_t staged = (int64_t)(one_buffer * (double)(call - behind_other_work));
  if (staging == STAGED_IN_TURN) return staged;
  return staged > behind_other_work ? staged - behind_other_work : 0;
}
