// Measures what a pair of events adds to the time of a launch, on each device and all through the run.
//
// Now and then a sample is followed, in its own stream, by events around an empty kernel and around
// nothing. A kernel with wide parameters takes the device longer to fetch, so it has readings of its own.
// A copy that waits is timed until its call has returned, so a reading around a copy of one byte comes before it.
#include "launch/private.h"

// An empty kernel lengthens a reading, and only a part of that is the events' cost. This share of it is not, by
// CUPTI's times for a language model's kernels on an H100. Those with wide parameters take longer to start.
#define NARROW_KERNELS_SHARE 0.40
#define WIDE_KERNELS_SHARE 0.28
// Where the empty kernel cannot be loaded: its reading on an H100, as a multiple of that of nothing.
#define EMPTY_KERNEL_OVER_NOTHING 2.4

#define EMPTY_KERNEL "gpulog_empty"

// Readings count if they are at most so many times the shortest. Some are longer because the device had to fetch
// their commands. That happens to a launch in a long queue too, but seldom to one that an idle stream starts at once.
#define LONGEST_IF_QUEUED 2.0
#define LONGEST_IF_IDLE 1.08

enum {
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
  bool begun;
  uint32_t samples;  // that have asked whether one is due
  uint32_t count;
  int32_t latest[KEPT_READINGS];
};

static struct { struct readings readings[GL_ORDINALS][BRACKETS]; } state GL_STATE;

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
  struct readings *readings = &state.readings[device][bracket];
  const bool first = !LOAD(readings->begun) && !EXCHANGE(readings->begun, true);
  return first ? FIRST_READINGS : 0;
}

// A reading is longer if the host submits more work meanwhile. So it comes last in its call, as a sample
// does, and the brackets take turns. They come more often until the first ones have been replaced.
int gl_calibration_due_after(uint8_t device, enum bracket bracket) {
  const uint32_t samples = ADD(state.readings[device][bracket].samples, 1);
  const uint32_t period = samples < EARLY_PERIOD * KEPT_READINGS ? EARLY_PERIOD : SAMPLES_FOR_EACH_READING;
  return samples % period == bracket;
}

void gl_calibration_add(uint8_t device, enum bracket bracket, int64_t reading) {
  if (reading > MILLISECOND) return;  // another process had its turn
  struct readings *readings = &state.readings[device][bracket];
  STORE(readings->latest[(ADD(readings->count, 1) - 1) % KEPT_READINGS], (int32_t)reading + 1);  // 0 means none
}

// Returns the mean of the readings that were not held up by other work, or -1 if there are none.
static double typical(const struct readings *readings, bool queued) {
  int32_t latest[KEPT_READINGS];
  int32_t least = MILLISECOND;
  for (size_t i = 0; i < KEPT_READINGS; i++) {
    latest[i] = LOAD(readings->latest[i]);
    if (latest[i] && latest[i] < least) least = latest[i];
  }
  const double longest = least * (queued ? LONGEST_IF_QUEUED : LONGEST_IF_IDLE);
  double sum = 0;
  int count = 0;
  for (size_t i = 0; i < KEPT_READINGS; i++) {
    if (!latest[i] || latest[i] > longest) continue;
    sum += latest[i] - 1;
    count++;
  }
  return count ? sum / count : -1;
}

// The copy of one byte itself takes about as long as two events with nothing between them.
static int64_t overhead_of_waiting(const struct readings *readings, double nothing) {
  const double overhead = typical(readings, false) - nothing;
  return (int64_t)(overhead > nothing ? overhead : nothing);
}

int64_t gl_calibration_overhead(uint8_t device, enum bracket bracket, bool queued) {
  const struct readings *readings = state.readings[device];
  const double nothing = typical(&readings[AROUND_NOTHING], queued);
  if (nothing < 0 || bracket == AROUND_NOTHING) return (int64_t)nothing;
  if (bracket == AROUND_WAITING_COPY) return overhead_of_waiting(&readings[bracket], nothing);

  double narrow = typical(&readings[AROUND_NARROW_KERNEL], queued);
  if (narrow < 0) narrow = EMPTY_KERNEL_OVER_NOTHING * nothing;
  const double own = typical(&readings[bracket], queued);
  const double share = bracket == AROUND_WIDE_KERNEL ? WIDE_KERNELS_SHARE : NARROW_KERNELS_SHARE;
  const double empty_kernel = share * (narrow - nothing);
  const double overhead = (own < 0 ? narrow : own) - empty_kernel;
  return overhead > 0 ? (int64_t)overhead : 0;
}
