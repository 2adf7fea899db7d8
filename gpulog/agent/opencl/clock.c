// Following an OpenCL device's clock, of which the API gives no reading beside the host's.
//
// A command ended before its times were read, which bounds the offset from above. It was stamped as
// queued after the call that enqueued it began, which bounds it from below. That bound is close, unless
// the command was held up: NVIDIA's driver stamps one only once it can run. So the offset follows the
// tightest upper bound until there has been a close lower one, and the tightest lower one from then on.
// It leans away from that bound by as much as a clock can drift.
#include "opencl/private.h"

enum { NANOSECONDS_FOR_EACH_OF_DRIFT = 5000 };

struct device_clock gl_opencl_clock_update(struct device_clock clock, struct offset_bounds bounds, int64_t now) {
  const int64_t drift = (now - clock.checked_at) / NANOSECONDS_FOR_EACH_OF_DRIFT;
  if (clock.follows_least) {
    if (bounds.quality != NO_LEAST) clock.offset -= drift;
  } else if (bounds.quality == CLOSE_LEAST) {
    clock.offset = bounds.least;
    clock.follows_least = true;
  } else {
    clock.offset = clock.checked_at ? clock.offset + drift : bounds.most;
  }
  if (bounds.quality != NO_LEAST && clock.offset < bounds.least) clock.offset = bounds.least;
  if (clock.offset > bounds.most) clock.offset = bounds.most;
  clock.checked_at = now;
  return clock;
}
