// The choice of samples, when they are read some time after their launches.
#include "launch/private.h"
#include "units.h"

enum { STEPS = 100000, LAUNCHES_IN_A_STEP = 50, SHORT = 20 * MICROSECOND, LONG = MILLISECOND, ONE_SPOILED_IN = 10 };

static int64_t duration_of(int launch) { return launch == 0 ? LONG : SHORT; }

// Returns the time that its samples stand for.
static int64_t run_step(struct gl_stratum *stratum) {
  static unsigned seed;
  uint32_t weights[LAUNCHES_IN_A_STEP];
  for (int i = 0; i < LAUNCHES_IN_A_STEP; i++) {
    weights[i] = gl_schedule_draw(stratum);
    gl_stratum_count(stratum, 0);
  }

  int64_t estimate = 0;
  for (int i = 0; i < LAUNCHES_IN_A_STEP; i++) {
    if (!weights[i]) continue;
    if (rand_r(&seed) % ONE_SPOILED_IN == 0) {
      gl_schedule_give_back(stratum, weights[i]);
    } else {
      estimate += weights[i] * duration_of(i);
      gl_schedule_learn(stratum, duration_of(i), 0);
    }
  }
  return estimate;
}

// The worker reads samples while the program waits between two steps. A step's first launch is its long one.
UNIT(reading_samples_favours_no_launch) {
  struct gl_counter counter = {0};
  struct gl_stratum stratum = {.counter = &counter};
  int64_t estimate = 0;
  for (int step = 0; step < STEPS; step++) estimate += run_step(&stratum);

  const int64_t total = (int64_t)STEPS * (LONG + (LAUNCHES_IN_A_STEP - 1) * SHORT);
  EXPECT_EQUAL("the estimate is within 8%", llabs(estimate - total) < total * 8 / 100, true);
}
