// Chooses which launches are timed. A stratum's period is the mean number of launches from one sample to the next.
//
// A sample stands for itself and for its stratum's launches since the one before. That gap is drawn at
// random before the sample is seen, so the sum of gaps times durations is an unbiased estimate of the
// total, even of launches that follow a pattern.
#include "launch/private.h"

// What a sample costs the host or the stream, whichever is more. Some have an extra cost. A graph's is its whole call,
// since the gate keeps it from starting while the driver still submits it. A stand-in's is its own time.
#define SAMPLE_COST (10 * MICROSECOND)
// The least that a launch takes, on the host and between two kernels.
#define LAUNCH_COST (4 * MICROSECOND)
#define ALLOWANCE_PERIOD (10 * MILLISECOND)

enum {
  TIME_FOR_EACH_COST = 200,  // the budget: samples take one part in so many of a stream's time

  // A young stratum is timed more often, so that a short job has a good estimate too: a sample stands
  // for about one part in so many of the launches so far.
  YOUNG_SHARE = 4,
  MOST_EXTRA_SAMPLES = 4096,  // of that kind at once; one more is allowed in each ALLOWANCE_PERIOD

  LAUNCHES_BEFORE_WAKING = 8,  // the worker, for a stratum that has no time yet
  MOST_WEIGHT = 1 << 20,
  MEAN_OVER_SAMPLES = 32,
};

static struct {
  int extra_samples;  // taken from the allowance
  int64_t last_refill;
} state GL_STATE;

uint32_t gl_sampling_period(int64_t mean, int64_t extra_cost, u64 young) {
  const int64_t time_for_a_sample = TIME_FOR_EACH_COST * (SAMPLE_COST + extra_cost);
  const int64_t time_of_a_launch = (mean > extra_cost ? mean : extra_cost) + LAUNCH_COST;
  const u64 within_budget = (u64)((time_for_a_sample + time_of_a_launch - 1) / time_of_a_launch);
  const u64 for_its_age = young ? 1 + young / YOUNG_SHARE : within_budget;
  return (uint32_t)(within_budget < for_its_age ? within_budget : for_its_age);
}

void gl_schedule_tick(void) {
  const int64_t periods = (gl_monotonic_clock() - state.last_refill) / ALLOWANCE_PERIOD;
  const int taken = LOAD(state.extra_samples);
  ADD(state.extra_samples, periods < taken ? -(int)periods : -taken);
  state.last_refill += periods * ALLOWANCE_PERIOD;
}

static uint32_t period_within_budget(const struct gl_stratum *stratum) {
  return gl_sampling_period(LOAD(stratum->mean), LOAD(stratum->extra_cost), 0);
}

// Until a sample has been read, each launch may be a long one. The worker is told to look now and then.
static uint32_t period_while_young(const struct gl_stratum *stratum) {
  const u64 launches = LOAD(stratum->counter->launches) + 1;
  if (LOAD(stratum->samples)) return gl_sampling_period(LOAD(stratum->mean), LOAD(stratum->extra_cost), launches);
  const bool power_of_two = !(launches & (launches - 1));
  if (launches >= LAUNCHES_BEFORE_WAKING && power_of_two) gl_worker_wake();
  return 1;
}

static uint32_t next_period(const struct gl_stratum *stratum) {
  const uint32_t usual = period_within_budget(stratum);
  const uint32_t young = period_while_young(stratum);
  if (young >= usual || LOAD(state.extra_samples) >= MOST_EXTRA_SAMPLES) return usual;
  ADD(state.extra_samples, 1);
  return young;
}

// Returns a gap from 1 up, whose mean is the period.
static int32_t random_gap(uint32_t period) {
  static __thread unsigned seed;
  if (!seed) seed = (unsigned)gl_monotonic_clock();
  return 1 + (int32_t)((unsigned)rand_r(&seed) % (2 * period - 1));
}

uint32_t gl_schedule_draw(struct gl_stratum *stratum) {
  if (ADD(stratum->uncovered, 1) < LOAD(stratum->gap)) return 0;
  const int32_t weight = EXCHANGE(stratum->uncovered, 0);
  if (weight <= 0) return 0;  // another thread's sample stands for this launch
  STORE(stratum->gap, random_gap(next_period(stratum)));
  return (uint32_t)weight;
}

void gl_schedule_withdraw(struct gl_stratum *stratum) { ADD(stratum->uncovered, -1); }

// A weight that found no sample for a million launches is dropped, and the reader reports it as untimed.
void gl_schedule_give_back(struct gl_stratum *stratum, uint32_t weight) {
  if (weight >= MOST_WEIGHT) return;
  ADD(stratum->gap, (int32_t)weight);  // so that the next sample comes no sooner for it
  ADD(stratum->uncovered, (int32_t)weight);
}

// The gap may have been drawn before the launches were known to be long. What is left of it is drawn again, and not
// all of it. That could make the very next launch due, which is often the first of a step and unlike the others.
static void shorten_gap(struct gl_stratum *stratum) {
  const uint32_t period = period_within_budget(stratum);
  const int32_t uncovered = LOAD(stratum->uncovered);
  const int64_t left = (int64_t)LOAD(stratum->gap) - uncovered;
  if (left >= 2 * (int64_t)period) STORE(stratum->gap, uncovered + random_gap(period));
}

void gl_schedule_note_stand_in(struct gl_stratum *stratum, int64_t duration) { STORE(stratum->extra_cost, duration); }

void gl_schedule_learn(struct gl_stratum *stratum, int64_t duration, int64_t call) {
  const uint32_t samples = ADD(stratum->samples, 1);
  const int64_t mean = LOAD(stratum->mean);
  const bool few = samples && samples < MEAN_OVER_SAMPLES;
  STORE(stratum->mean, mean + (duration - mean) / (few ? samples : MEAN_OVER_SAMPLES));

  const bool is_graph = stratum->counter->kind == GL_GRAPH;
  if (is_graph && (samples == 1 || call < LOAD(stratum->extra_cost))) STORE(stratum->extra_cost, call);

  shorten_gap(stratum);
  gl_progress_learn(stratum, duration);
}
