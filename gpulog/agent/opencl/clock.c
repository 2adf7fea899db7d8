// Following an OpenCL device's clock, of which the API gives no reading beside the host's.
//
// A command ended before its times were read, which bounds the offset from above. It was stamped as
// queued after the call that enqueued it began, which bounds it from below, though loosely: NVIDIA's
// driver stamps a command only once it can run. The offset follows the tightest lower bound if there
// are any, and else the tightest upper one, and leans away from it by as much as a clock can drift.
#include "opencl/private.h"

enum { NANOSECONDS_FOR_EACH_OF_DRIFT = 5000 };

struct device_clock gl_opencl_clock_update(struct device_clock clock, struct offset_bounds bounds, int64_t now) {
  const int64_t drift = (now - clock.checked_at) / NANOSECONDS_FOR_EACH_OF_DRIFT;
  if (bounds.has_least) {
    const bool old_bound_is_tighter = clock.follows_enqueues && clock.offset - drift > bounds.least;
    clock.offset = old_bound_is_tighter ? clock.offset - drift : bounds.least;
    clock.follows_enqueues = true;
  } else if (!clock.follows_enqueues) {
    clock.offset = clock.checked_at ? clock.offset + drift : bounds.most;
  }
  if (clock.offset > bounds.most) clock.offset = bounds.most;
  clock.checked_at = now;
  return clock;
}
