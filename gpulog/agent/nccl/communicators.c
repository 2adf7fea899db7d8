// The table of communicators, whether their channels report, and the worker's rounds of them.
#include <sys/statvfs.h>

#include "nccl/private.h"

// To report channels, NCCL before 2.31 takes 33 MiB of /dev/shm for each rank of a communicator, at its first launch.
// If there is no room it crashes.
#define SHARED_MEMORY_FOR_A_RANK (64ULL << 20)
// How long a channel's report may come after a later one's.
#define CHANNEL_PATIENCE (100 * MILLISECOND)

// The lock guards taking and giving back a place. Places are filled in order, and are read with no lock.
static struct {
  struct gl_lock lock;
  struct communicator *places[MAX_COMMUNICATORS];
  bool taken[MAX_COMMUNICATORS];
  unsigned live;
  bool has_channels;
  int64_t last_check;
} state GL_STATE;

bool gl_nccl_has_channels(void) { return LOAD(state.has_channels); }

// The lock is the communicator's, whatever its generation.
static struct communicator *hold_place(unsigned index) {
  struct communicator *communicator = LOAD(state.places[index]);
  if (!communicator || !gl_lock_enter(&communicator->lock, GL_RANK_PART)) return NULL;
  return communicator;
}

void gl_nccl_release(struct communicator **held) {
  if (*held) gl_lock_leave(&(*held)->lock, GL_RANK_PART);
}

struct communicator *gl_nccl_hold(const void *handle) {
  struct communicator *communicator = handle ? hold_place(index_in(handle)) : NULL;
  if (!communicator) return NULL;
  const bool is_earlier = kind_in(handle) == COMMUNICATOR && number_in(handle) != communicator->generation;
  if (communicator->live && !is_earlier) return communicator;
  gl_nccl_release(&communicator);
  return NULL;
}

// Calls a function with each live communicator, under its lock.
static void for_each(void (*visit)(struct communicator *, void *), void *argument) {
  for (unsigned index = 0; index < MAX_COMMUNICATORS && LOAD(state.places[index]); index++) {
    HOLD_COMMUNICATOR(communicator, handle_of(GROUP, index, 0));
    if (communicator) visit(communicator, argument);
  }
}

// NCCL has one mask for the process, and gets its launches mixed up if channels are switched on later. So the first
// communicator decides. Returns -1 if there is no room.
static int take_place(bool wants_channels) {
  GL_HOLD(held, state.lock, PART);
  unsigned index = 0;
  while (held && index < MAX_COMMUNICATORS && state.taken[index]) index++;
  if (!held || index == MAX_COMMUNICATORS) return -1;
  if (!state.places[index]) {
    struct communicator *made = calloc(1, sizeof *made);
    if (!made) return -1;
    made->index = index;
    STORE(state.places[index], made);
  }
  state.taken[index] = true;
  if (!state.live++) STORE(state.has_channels, wants_channels && !gl_timers_paused());
  return (int)index;
}

static void give_back_place(unsigned index) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return;
  state.taken[index] = false;
  state.live--;
}

static u64 shared_memory_for(uint32_t nodes, uint32_t ranks) {
  return (ranks + nodes - 1) / nodes * SHARED_MEMORY_FOR_A_RANK;
}

static void add_shared_memory(struct communicator *communicator, void *bytes) {
  if (!communicator->has_launched) *(u64 *)bytes += shared_memory_for(communicator->nodes, communicator->ranks);
}

static void distrust(struct communicator *communicator, void *unused) {
  (void)unused;
  gl_channels_distrust(communicator);
}

// Switches channels off unless there is room for a new communicator's, and for those of all that have yet to launch.
static void check_shared_memory(uint32_t nodes, uint32_t ranks) {
  u64 needed = shared_memory_for(nodes, ranks);
  for_each(add_shared_memory, &needed);
  struct statvfs space;
  if (!statvfs("/dev/shm", &space) && (u64)space.f_bavail * space.f_frsize >= needed) return;
  STORE(state.has_channels, false);
  for_each(distrust, NULL);
  GL_SAY_ONCE(
      "collectives in CUDA graphs are not timed, because NCCL could run out of room: leave %llu MiB free in /dev/shm",
      needed >> 20);
}

static void *start_life(struct communicator *communicator, u64 hash, int nodes, int ranks, int rank) {
  communicator->live = true;
  communicator->hash = hash;
  communicator->nodes = (uint32_t)nodes;
  communicator->ranks = (uint32_t)ranks;
  communicator->rank = (uint32_t)rank;
  communicator->has_launched = false;
  communicator->calls_without_tasks = 0;
  communicator->eager_launches = 0;
  memset(communicator->sequences, 0, sizeof communicator->sequences);
  gl_channels_open(communicator, gl_nccl_has_channels());
  return handle_of(COMMUNICATOR, communicator->index, ++communicator->generation);
}

void *gl_nccl_open(bool wants_channels, u64 hash, int nodes, int ranks, int rank) {
  if (nodes < 1 || rank < 0 || rank >= ranks || !gl_start(GL_EXISTING_FOLDER)) return NULL;
  const int index = take_place(wants_channels);
  if (gl_nccl_has_channels()) check_shared_memory((uint32_t)nodes, (uint32_t)ranks);
  if (index < 0) {
    gl_nccl_note_untimed();
    return NULL;
  }
  __attribute__((cleanup(gl_nccl_release))) struct communicator *communicator = hold_place((unsigned)index);
  return communicator ? start_life(communicator, hash, nodes, ranks, rank) : NULL;
}

static void write_the_rest(struct communicator *communicator, void *unused) {
  (void)unused;
  gl_channels_close(communicator);
  gl_nccl_flush(communicator);
}

static bool end_life(void *handle) {
  HOLD_COMMUNICATOR(communicator, handle);
  if (!communicator) return false;
  gl_samples_abandon(communicator);
  write_the_rest(communicator, NULL);
  communicator->live = false;
  return true;
}

void gl_nccl_close(void *handle) {
  gl_samples_collect();
  if (end_life(handle)) give_back_place(index_in(handle));
}

static void check_channels(struct communicator *communicator, void *unused) {
  (void)unused;
  gl_channels_check(communicator);
}

static void flush(struct communicator *communicator, void *busy) {
  if (gl_nccl_flush(communicator)) *(bool *)busy = true;
}

// Calls are flushed before the driver is asked anything, since it may be stuck.
int64_t gl_nccl_tick(void) {
  bool busy = false;
  for_each(flush, &busy);
  const int64_t until_next = gl_nccl_schedule_flush(busy);
  if (gl_due(&state.last_check, CHANNEL_PATIENCE)) for_each(check_channels, NULL);
  gl_samples_collect();
  return until_next;
}

void gl_nccl_finish(void) {
  gl_nccl_stop_holding_back();
  for_each(write_the_rest, NULL);
  gl_samples_collect();
  gl_nccl_note_untimed();
}
