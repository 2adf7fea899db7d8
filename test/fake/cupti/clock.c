// CUPTI's clock. The times of work on the GPU are converted to it when their buffer is handed over.
#include "cupti.h"

#define SHORTEST_BASELINE (5 * MILLISECOND)

static CUpti_TimestampCallbackFunc client_clock;
static struct conversion registered;  // as it was when the client gave its clock

uint64_t timestamp(void) {
  const CUpti_TimestampCallbackFunc clock = client_clock;
  if (!clock) return (uint64_t)fake_clock(fake_setting("cupti.wsl", 0) ? CLOCK_MONOTONIC_RAW : CLOCK_REALTIME);
  uint64_t ticks;
  OUTSIDE_LOCK(ticks = clock());
  return ticks;
}

// Reads both clocks at one moment. Of several tries, the quickest was interrupted least.
static struct conversion read_both_clocks(void) {
  struct conversion best = {.ticks_per_nanosecond = 1};
  int64_t quickest = INT64_MAX;
  for (int i = 0; i < 8; i++) {
    const int64_t before = fake_now();
    const uint64_t ticks = timestamp();
    const int64_t took = fake_now() - before;
    if (took >= quickest) continue;
    quickest = took;
    best.time = before + took / 2;
    best.timestamp = ticks;
  }
  return best;
}

struct conversion measure_conversion(void) {
  if (client_clock && fake_now() - registered.time < SHORTEST_BASELINE) fake_sleep(SHORTEST_BASELINE);
  struct conversion now = read_both_clocks();
  if (!client_clock) return now;

  // A clock that counts nanoseconds keeps durations exact.
  const double rate = (double)(now.timestamp - registered.timestamp) / (double)(now.time - registered.time);
  const bool counts_nanoseconds = rate > 0.99 && rate < 1.01;
  if (!counts_nanoseconds) now.ticks_per_nanosecond = rate;
  now.valid_since = registered.time;
  return now;
}

uint64_t convert(const struct conversion *conversion, int64_t time) {
  const double ticks = (double)(time - conversion->time) * conversion->ticks_per_nanosecond;
  return conversion->timestamp + (uint64_t)(int64_t)ticks;
}

void reset_clock(void) { client_clock = NULL; }

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  ENTER();
  if (!clock) return CUPTI_ERROR_INVALID_PARAMETER;
  if (clock == client_clock) return CUPTI_SUCCESS;
  client_clock = clock;
  registered = read_both_clocks();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *answer) {
  ENTER();
  if (!answer) return CUPTI_ERROR_INVALID_PARAMETER;
  *answer = timestamp();
  return CUPTI_SUCCESS;
}
