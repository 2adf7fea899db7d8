// The pure function of opencl/.
#include "opencl/private.h"
#include "units.h"

UNIT(opencl_clock) {
  const int64_t then = SECOND;
  const int64_t now = then + 5 * MILLISECOND;  // in which a clock drifts by up to 1,000 ns
  const struct device_clock unknown = {0};
  const struct device_clock from_below = {.offset = 50000, .checked_at = then, .follows_enqueues = true};
  const struct device_clock from_above = {.offset = 50000, .checked_at = then};
  const struct {
    const char *name;
    struct device_clock clock;
    struct offset_bounds bounds;
    int64_t want;
  } cases[] = {
      {"a first command", unknown, {true, 40000, 90000}, 40000},
      {"a first profile", unknown, {false, 0, 90000}, 90000},
      {"a tighter lower bound", from_below, {true, 60000, 90000}, 60000},
      {"a looser one", from_below, {true, 10000, 90000}, 49000},
      {"a profile among commands", from_below, {false, 0, 90000}, 50000},
      {"a looser upper bound", from_above, {false, 0, 90000}, 51000},
      {"a tighter one", from_above, {false, 0, 45000}, 45000},
      {"a command among profiles", from_above, {true, 10000, 90000}, 10000},
      {"the wall clock stepped back", from_below, {true, -9000, -5000}, -5000},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    EXPECT_EQUAL(cases[i].name, gl_opencl_clock_update(cases[i].clock, cases[i].bounds, now).offset, cases[i].want);
  }
}
