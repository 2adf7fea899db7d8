// The pure function of opencl/.
#include "opencl/private.h"
#include "units.h"

UNIT(opencl_clock) {
  const int64_t then = SECOND;
  const int64_t now = then + 5 * MILLISECOND;  // in which a clock drifts by up to 1,000 ns
  const struct device_clock unknown = {0};
  const struct device_clock from_below = {.offset = 50000, .checked_at = then, .follows_least = true};
  const struct device_clock from_above = {.offset = 50000, .checked_at = then};
  const struct {
    const char *name;
    struct device_clock clock;
    struct offset_bounds bounds;
    int64_t want;
  } cases[] = {
      {"a first command", unknown, {CLOSE_LEAST, 40000, 90000}, 40000},
      {"a first profile", unknown, {NO_LEAST, 0, 90000}, 90000},
      {"a tighter lower bound", from_below, {CLOSE_LEAST, 60000, 90000}, 60000},
      {"a looser one", from_below, {CLOSE_LEAST, 10000, 90000}, 49000},
      {"a profile among commands", from_below, {NO_LEAST, 0, 90000}, 50000},
      {"a looser upper bound", from_above, {NO_LEAST, 0, 90000}, 51000},
      {"a tighter one", from_above, {NO_LEAST, 0, 45000}, 45000},
      {"a command among profiles", from_above, {CLOSE_LEAST, 10000, 90000}, 10000},
      {"a first command that was held up", unknown, {LOOSE_LEAST, 10000, 90000}, 90000},
      {"another", from_above, {LOOSE_LEAST, 10000, 90000}, 51000},
      {"one among close bounds", from_below, {LOOSE_LEAST, 60000, 90000}, 60000},
      {"the wall clock stepped back", from_below, {CLOSE_LEAST, -9000, -5000}, -5000},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    EXPECT_EQUAL(cases[i].name, gl_opencl_clock_update(cases[i].clock, cases[i].bounds, now).offset, cases[i].want);
  }
}
