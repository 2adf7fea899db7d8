// Timing every launch, in graphs too, by the readings of the GPU's clock that NCCL's kernels take in each channel.
//
// NCCL finds a launch's readings by a count that the host and the GPU each keep. The two come apart after a send to
// the same rank, after a launch of which NCCL reports no tasks, and before NCCL 2.31 once an eager call has followed a
// capture. From then on it hands over other launches' readings, so a communicator that shows any sign of that is not
// believed again.
#include "nccl/private.h"

// The host can be about a thousand launches ahead of the GPU.
enum { MAX_LAUNCHES = 2048 };

struct launch {
  struct contents contents;
  u64 start;  // on the GPU's clock
  u64 end;
  int64_t to_wall_clock;
  uint32_t announced;  // channels. For sends and receives, NCCL may announce more than report.
  uint32_t started;
  uint32_t stopped;
  bool has_all_tasks;
};

void gl_channels_open(struct communicator *communicator, bool report) {
  struct launches *launches = &communicator->launches;
  if (report) launches->ring = calloc(MAX_LAUNCHES, sizeof *launches->ring);
  launches->oldest = ++launches->next;
  launches->end = 0;
  launches->trusted = launches->ring;
  if (!launches->trusted) gl_nccl_note_untimed();
}

void gl_channels_distrust(struct communicator *communicator) {
  communicator->launches.trusted = false;
  gl_nccl_note_untimed();
}

// Returns null for a launch that has been written or given up.
static struct launch *find(const struct communicator *communicator, u64 number) {
  const struct launches *launches = &communicator->launches;
  return number >= launches->oldest && number < launches->next ? &launches->ring[number % MAX_LAUNCHES] : NULL;
}

static bool has_ended(const struct launch *launch) { return launch->started && launch->stopped == launch->started; }

// A communicator's kernels run one after another.
static bool is_plausible(const struct launches *launches, const struct launch *launch) {
  return launch->start && launch->start >= launches->end && launch->end >= launch->start;
}

static void retire_oldest(struct communicator *communicator) {
  struct launches *launches = &communicator->launches;
  const struct launch *launch = find(communicator, launches->oldest);
  launches->oldest++;
  if (!has_ended(launch)) {
    gl_nccl_lose_times(&launch->contents);
  } else if (is_plausible(launches, launch)) {
    launches->end = launch->end;
    gl_nccl_report_time(communicator, &launch->contents, (int64_t)launch->start + launch->to_wall_clock,
                        (int64_t)launch->end + launch->to_wall_clock);
  } else {
    gl_channels_distrust(communicator);
    launches->oldest = launches->next;
  }
}

static void retire_complete(struct communicator *communicator) {
  for (;;) {
    const struct launch *launch = find(communicator, communicator->launches.oldest);
    if (!launch || !launch->has_all_tasks || !has_ended(launch) || launch->stopped < launch->announced) return;
    retire_oldest(communicator);
  }
}

u64 gl_channels_begin_launch(struct communicator *communicator) {
  struct launches *launches = &communicator->launches;
  if (launches->next - launches->oldest == MAX_LAUNCHES) retire_oldest(communicator);
  if (!launches->trusted || gl_timers_paused()) return 0;
  launches->ring[launches->next % MAX_LAUNCHES] = (struct launch){0};
  return launches->next++;
}

void gl_channels_add_task(struct communicator *communicator, u64 number, struct calls call, unsigned channels) {
  struct launch *launch = find(communicator, number);
  if (!launch) return;
  gl_nccl_add_to_contents(&launch->contents, call);
  launch->announced += channels;
}

void gl_channels_end_tasks(struct communicator *communicator, u64 number) {
  struct launch *launch = find(communicator, number);
  if (!launch) return;
  if (communicator->calls_without_tasks || !launch->announced) gl_channels_distrust(communicator);
  if (!communicator->launches.trusted) launch->contents = (struct contents){0};
  launch->has_all_tasks = true;
  retire_complete(communicator);
}

void gl_channels_note_start(struct communicator *communicator, u64 number, u64 time) {
  struct launch *launch = find(communicator, number);
  if (!launch) return;
  if (!launch->started || time < launch->start) launch->start = time;
  launch->started++;
}

// NCCL polls for readings, so the one that came soonest ties the GPU's clock to the wall clock within microseconds.
void gl_channels_note_stop(struct communicator *communicator, u64 number, u64 time) {
  struct launch *launch = find(communicator, number);
  if (!launch || launch->stopped == launch->started) return;
  const int64_t to_wall_clock = (int64_t)((u64)gl_wall_clock() - time);
  if (!launch->stopped || to_wall_clock < launch->to_wall_clock) launch->to_wall_clock = to_wall_clock;
  if (time > launch->end) launch->end = time;
  launch->stopped++;
  if (number > communicator->launches.last_stopped) communicator->launches.last_stopped = number;
  retire_complete(communicator);
}

// A channel of this launch has stopped, so those before it are over. It may itself be running yet.
static void retire_through(struct communicator *communicator, u64 number) {
  while (communicator->launches.oldest < number) retire_oldest(communicator);
  const struct launch *launch = find(communicator, number);
  if (launch && launch->has_all_tasks && has_ended(launch)) retire_oldest(communicator);
  retire_complete(communicator);
}

void gl_channels_check(struct communicator *communicator) {
  struct launches *launches = &communicator->launches;
  retire_through(communicator, launches->last_stopped_before);
  launches->last_stopped_before = launches->last_stopped;
}

void gl_channels_close(struct communicator *communicator) {
  struct launches *launches = &communicator->launches;
  retire_through(communicator, launches->last_stopped);
  launches->oldest = launches->next;
  launches->trusted = false;
  free(launches->ring);
  launches->ring = NULL;
}
