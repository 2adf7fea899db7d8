// The folder's budget. Go producers follow the same rules, and testdata/budget.json holds both to them.
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>

#include "log/private.h"

#define DEFAULT_BUDGET (512LL << 20)
#define TURN_PATIENCE (2 * SECOND)

enum {
  // A request is granted whole if it takes at most one part in WHOLE_SHARE of the room that is left. So on a tmpfs of
  // 64 MiB one process has rings of the default size, and eight still fit.
  WHOLE_SHARE = 6,
  // An exporter removes ended logs itself, and gets this long to do so.
  WAITS_FOR_EXPORTER = 20,
  WAIT_MICROSECONDS = 10000,
  TURN_POLL_MICROSECONDS = 1000,
};

// Reports whether GPULOG_BUDGET gives the bytes.
static bool chosen_budget(int64_t *bytes) {
  const char *value = gl_env("GPULOG_BUDGET");
  if (!value) return false;

  const bool digits_only = strspn(value, "0123456789") == strlen(value);
  const u64 mebibytes = strtoull(value, NULL, 10);
  if (!digits_only || mebibytes > INT64_MAX >> 20) {
    GL_SAY_ONCE("GPULOG_BUDGET must be a whole number of MiB. Using the default.");
    return false;
  }
  *bytes = (int64_t)(mebibytes << 20);
  return true;
}

// The default leaves half of the file system to others, such as NCCL.
static struct budget budget_of(int folder) {
  struct budget budget = {.own = DEFAULT_BUDGET, .free = INT64_MAX};
  const bool chosen = chosen_budget(&budget.own);
  struct statvfs file_system;
  if (fstatvfs(folder, &file_system) || !file_system.f_blocks) return budget;

  budget.free = (int64_t)(file_system.f_bavail * file_system.f_frsize);
  const int64_t half = (int64_t)(file_system.f_blocks * file_system.f_frsize / 2);
  if (!chosen && budget.free < half + DEFAULT_BUDGET) budget.shared = half;
  return budget;
}

// A turn keeps producers from finding the same room at once. It is a lock on a file in their folder, or on the
// parent of their folders. A stopped process or another user could hold that for ever, so after a while a producer goes
// ahead without it, and does not wait again until it has found it free.
struct turn {
  int locked;
  int64_t deadline;
};

static struct {
  bool turn_is_stuck;  // the file's lock guards it
} state GL_STATE;

static struct turn new_turn(int folder, struct budget budget) {
  int locked = budget.shared ? gl_subfolder_open(folder, "..") : -1;
  if (locked < 0) locked = gl_folder_create_file(folder, ".turn", O_RDWR);
  const int64_t patience = state.turn_is_stuck ? 0 : TURN_PATIENCE;
  return (struct turn){.locked = locked, .deadline = gl_monotonic_clock() + patience};
}

static void take_turn(struct turn turn) {
  for (;;) {
    state.turn_is_stuck = flock(turn.locked, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
    if (!state.turn_is_stuck || gl_monotonic_clock() >= turn.deadline) return;
    usleep(TURN_POLL_MICROSECONDS);
  }
}

static void end_turn(struct turn turn) { flock(turn.locked, LOCK_UN); }

int64_t gl_request_bytes(const struct request *request, int halvings) {
  return request->fixed + (request->flexible >> halvings);
}

static int halvings_for(const struct request *request, int64_t room) {
  if (!request->halvings || gl_request_bytes(request, 0) <= room / WHOLE_SHARE) return 0;
  int halvings = 1;
  while (halvings < request->halvings && gl_request_bytes(request, halvings) > room / request->share) halvings++;
  return halvings;
}

static void say_over_budget(const struct request *request, int64_t limit) {
  if (request->optional) return;
  GL_SAY_ONCE("%s is over its budget of %lld MiB, so a log is not recorded: raise GPULOG_BUDGET, or use a larger tmpfs",
              gl_folder_path(), (long long)limit >> 20);
}

// Returns the halvings at which the request fits, or -1. Either way the turn is then taken.
static int find_room(int folder, const struct request *request, struct budget budget, struct turn turn) {
  const int64_t least = gl_request_bytes(request, request->halvings) + request->spare;
  take_turn(turn);
  for (int waits = 0;;) {
    const struct survey survey = gl_survey(folder, budget);
    const int64_t room = survey.limit - survey.bytes;
    const bool patient = waits < WAITS_FOR_EXPORTER;
    const bool may_remove = patient && *survey.oldest && least <= survey.limit;
    const bool may_wait = patient && !request->optional && gl_folder_has_exporter(folder);

    // Logs that are about to go do not make a new one smaller.
    const int64_t expected = may_remove || may_wait ? room + survey.ended : room;
    const int halvings = halvings_for(request, expected < budget.free ? expected : budget.free);
    if (gl_request_bytes(request, halvings) + request->spare <= room) return halvings;

    if (!may_remove && !may_wait) {
      say_over_budget(request, survey.limit);
      return -1;
    }
    if (may_remove && gl_survey_remove_oldest(folder, &survey)) continue;
    waits++;
    end_turn(turn);
    usleep(WAIT_MICROSECONDS);
    take_turn(turn);
  }
}

int gl_folder_admit(int folder, const struct request *request, bool (*allocate)(int64_t bytes)) {
  const struct budget budget = budget_of(folder);
  const struct turn turn = new_turn(folder, budget);
  int halvings = find_room(folder, request, budget, turn);

  if (halvings >= 0 && !allocate(gl_request_bytes(request, halvings))) {
    if (!request->optional) {
      GL_SAY_ONCE(
          "no room for a log of %lld KiB in %s (%m), so it is not recorded: free some space, or set GPULOG_DIR to a "
          "larger tmpfs",
          (long long)gl_request_bytes(request, halvings) >> 10, gl_folder_path());
    }
    halvings = -1;
  }
  if (halvings < 0 && !request->optional) gl_folder_count_lost(folder);

  end_turn(turn);  // a child that is being spawned has a copy of the descriptor
  gl_close_descriptor(&turn.locked);
  return halvings;
}

// A survey that was under way would find the log by neither name.
void gl_folder_publish(int folder, const char *temporary, const char *path) {
  const struct turn turn = new_turn(folder, budget_of(folder));
  take_turn(turn);
  renameat(folder, temporary, AT_FDCWD, path);
  end_turn(turn);
  gl_close_descriptor(&turn.locked);
}
