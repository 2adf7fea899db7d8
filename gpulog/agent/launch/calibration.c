// Measures what a pair of events adds to the time of a launch, on each device and all through the run.
//
// Now and then a sample is followed, in its own stream, by events around nothing and around an empty kernel. The first
// gives the least that they cost. The second shows how much more they cost just now, by how far it is above its own
// shortest. A kernel with wide parameters takes the device longer to fetch, so it has readings of its own.
#include "launch/private.h"

// The least that events add to a kernel, as a multiple of their shortest reading around nothing. It is fitted to
// CUPTI's times in test/agent/testdata/readings. The empty kernel cannot tell this, since its own time differs between
// GPUs.
#define KERNEL_OVER_NOTHING 1.8

#define EMPTY_KERNEL "gpulog_empty"

enum {
  // Readings count if they are at most so many times the shortest. Some are longer because the device had to fetch
  // their commands, as it does for samples too. The longest were held up by other work.
  LONGEST_READING = 2,
  KEPT_READINGS = 16,
  FIRST_READINGS = 4,
  SAMPLES_FOR_EACH_READING = 32,
  EARLY_PERIOD = 4,
  WIDE_BYTES = 1024,  // as in the PTX below
};

static const char empty_ptx[] =
    ".version 6.3\n"
    ".target sm_70\n"
    ".address_size 64\n"
    ".visible .entry " EMPTY_KERNEL
    "() { ret; }\n"
    ".visible .entry " EMPTY_KERNEL "_wide(.param .align 8 .b8 unused[1024]) { ret; }\n";

struct readings {
  uint32_t count;
  int32_t latest[KEPT_READINGS];  // each is one too high, since 0 means none
};

// Of one bracket on one device.
struct calibration {
  bool begun;
  uint32_t samples;  // that have asked whether a reading is due
  struct readings idle;
  struct readings queued;
};

static struct { struct calibration of[GL_ORDINALS][BRACKETS]; } state GL_STATE;

bool gl_is_calibration_kernel(const char *name) { return gl_after_prefix(name, EMPTY_KERNEL); }

void gl_calibration_load(void *empty_kernels[BRACKETS]) {
  void *module;
  if (gl_cuda()->ModuleLoadData(&module, empty_ptx)) return;
  gl_cuda()->ModuleGetFunction(&empty_kernels[AROUND_NARROW_KERNEL], module, EMPTY_KERNEL);
  gl_cuda()->ModuleGetFunction(&empty_kernels[AROUND_WIDE_KERNEL], module, EMPTY_KERNEL "_wide");
}

bool gl_calibration_launch(void *empty_kernel, void *stream) {
  static char unused[WIDE_BYTES];
  void *arguments[] = {unused};
  return !gl_cuda()->LaunchKernel(empty_kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

int gl_calibration_due_before(uint8_t device, enum bracket bracket) {
  struct calibration *calibration = &state.of[device][bracket];
  const bool first = !LOAD(calibration->begun) && !EXCHANGE(calibration->begun, true);
  return first ? FIRST_READINGS : 0;
}

// A reading is longer if the host submits more work meanwhile. So it comes last in its call, as a sample
// does, and the brackets take turns. They come more often until the first ones have been replaced.
int gl_calibration_due_after(uint8_t device, enum bracket bracket) {
  const uint32_t samples = ADD(state.of[device][bracket].samples, 1);
  const uint32_t period = samples < EARLY_PERIOD * KEPT_READINGS ? EARLY_PERIOD : SAMPLES_FOR_EACH_READING;
  return samples % period == bracket;
}

void gl_calibration_add(uint8_t device, enum bracket bracket, bool queued, int64_t reading) {
  if (reading >= MILLISECOND) return;  // another process had its turn
  struct calibration *calibration = &state.of[device][bracket];
  struct readings *readings = queued ? &calibration->queued : &calibration->idle;
  STORE(readings->latest[(ADD(readings->count, 1) - 1) % KEPT_READINGS], (int32_t)reading + 1);
}

// Returns a millisecond if there are no readings.
static double shortest(const struct calibration *calibration) {
  int32_t least = MILLISECOND;
  for (size_t i = 0; i < KEPT_READINGS; i++) {
    const int32_t idle = LOAD(calibration->idle.latest[i]);
    const int32_t queued = LOAD(calibration->queued.latest[i]);
    if (idle && idle <= least) least = idle - 1;
    if (queued && queued <= least) least = queued - 1;
  }
  return least;
}

// Returns -1 if there are none.
static double mean_up_to(const struct readings *readings, double longest) {
  double sum = 0;
  int count = 0;
  for (size_t i = 0; i < KEPT_READINGS; i++) {
    const int32_t reading = LOAD(readings->latest[i]) - 1;
    if (reading < 0 || reading > longest) continue;
    sum += reading;
    count++;
  }
  return count ? sum / count : -1;
}

// Returns the mean reading in a queue or on an idle stream, or failing that the other, or -1.
static double typical(const struct calibration *calibration, bool queued) {
  const double longest = LONGEST_READING * shortest(calibration);
  const double alike = mean_up_to(queued ? &calibration->queued : &calibration->idle, longest);
  return alike >= 0 ? alike : mean_up_to(queued ? &calibration->idle : &calibration->queued, longest);
}

int64_t gl_calibration_overhead(uint8_t device, enum bracket bracket, bool queued) {
  const struct calibration *of = state.of[device];
  const double nothing = typical(&of[AROUND_NOTHING], queued);
  if (nothing < 0 || bracket == AROUND_NOTHING) return (int64_t)nothing;

  const double narrow = typical(&of[AROUND_NARROW_KERNEL], queued);
  if (narrow < 0) return (int64_t)(KERNEL_OVER_NOTHING * nothing);

  const double own = typical(&of[bracket], queued);
  const double least_cost = KERNEL_OVER_NOTHING * shortest(&of[AROUND_NOTHING]);
  const double empty_kernel = shortest(&of[AROUND_NARROW_KERNEL]) - least_cost;
  const double overhead = (own < 0 ? narrow : own) - (empty_kernel > 0 ? empty_kernel : 0);
  return overhead > 0 ? (int64_t)overhead : 0;
}
