// Scenarios that use the fake NCCL.
#include <signal.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include "../nccl.h"

#define DURATION (2 * MILLISECOND)

enum { RANKS = 4, OWN_RANK = 1, ELEMENTS = 1000 };

// The library's question about /dev/shm is answered by FAKE_SHM_MIB, so that no test depends on the machine's.
int statvfs(const char *path, struct statvfs *space) {
  if (strcmp(path, "/dev/shm")) return statvfs64(path, (struct statvfs64 *)space);
  const char *mib = getenv("FAKE_SHM_MIB");
  *space = (struct statvfs){.f_frsize = MIB, .f_bavail = mib ? strtoul(mib, NULL, 10) : 1 << 20};
  return 0;
}

static struct nccl_place one_node(uint64_t hash) {
  return (struct nccl_place){.hash = hash, .nodes = 1, .ranks = RANKS, .rank = OWN_RANK};
}

static struct nccl_comm *create(struct nccl_place place) {
  const struct gpu gpu = open_gpu(0);
  return nccl_create(&gpu, place);
}

static struct nccl_task task_of(const char *function, const char *datatype) {
  return (struct nccl_task){.function = function, .count = ELEMENTS, .datatype = datatype};
}

#define PLAN(time, ...) ((struct nccl_plan){.duration = (time), .tasks = {__VA_ARGS__}})

static struct nccl_plan all_reduce(int64_t duration) { return PLAN(duration, task_of("AllReduce", "ncclFloat32")); }

static struct nccl_plan all_to_all(void) {
  struct nccl_plan plan = {.duration = DURATION};
  for (int i = 0; i < 2 * RANKS; i++) {
    plan.tasks[i] = task_of(i % 2 ? "Recv" : "Send", "ncclFloat16");
    plan.tasks[i].peer = i / 2;
  }
  return plan;
}

static void launch_times(struct nccl_comm *comm, int count, struct nccl_plan plan) {
  for (int i = 0; i < count; i++) nccl_launch(comm, plan);
}

// Captures an all-reduce, makes some eager ones, and replays the first ten times.
static void use_graph(struct nccl_comm *comm, int eager_between) {
  struct nccl_plan plan = all_reduce(DURATION);
  begin_capture(nccl_gpu(comm));
  nccl_capture(comm, &plan);
  CUgraph graph = end_capture(nccl_gpu(comm));
  size_t nodes = 0;
  CHECK(cuGraphGetNodes(graph, NULL, &nodes));
  report("nodes", (int64_t)nodes);
  report("channels", plan.mask >> 6 & 1);

  launch_times(comm, eager_between, all_reduce(DURATION));
  CUgraphExec executable = make_executable(graph);
  for (int i = 0; i < 10; i++) {
    nccl_replay(comm, &plan);
    run_graph(nccl_gpu(comm), executable, 1);
  }
}

SCENARIO(every_operation) {
  struct nccl_comm *comm = create(one_node(0xabc));
  launch_times(comm, 3, all_reduce(DURATION));
  nccl_launch(comm, PLAN(DURATION, task_of("AllGather", "ncclBfloat16")));
  nccl_launch(comm, PLAN(DURATION, task_of("ReduceScatter", "ncclFloat64")));
  nccl_launch(comm, PLAN(DURATION, task_of("Broadcast", "Unknown"), task_of("Broadcast", "ncclInt64")));
  nccl_launch(comm, PLAN(DURATION, task_of("Reduce", "ncclFloat8e4m3")));
  nccl_launch(comm, PLAN(DURATION, task_of("Send", "ncclInt32"), task_of("Recv", "ncclInt8")));
  nccl_destroy(comm);
}

// The arguments are the number of nodes, and whether this rank uses the network.
SCENARIO(graph) {
  struct nccl_place place = one_node(1);
  place.nodes = atoi(arguments[0]);
  place.uses_network = atoi(arguments[1]);
  struct nccl_comm *comm = create(place);
  launch_times(comm, 2, all_reduce(DURATION));
  use_graph(comm, 0);
  nccl_destroy(comm);
}

// After the event that the argument names, NCCL hands over the wrong readings. Ten reduces follow.
SCENARIO(lost_count) {
  struct nccl_comm *comm = create(one_node(1));
  launch_times(comm, 2, all_reduce(DURATION));
  if (!strcmp(arguments[0], "graph")) use_graph(comm, 1);
  if (!strcmp(arguments[0], "all-to-all")) launch_times(comm, 2, all_to_all());
  if (!strcmp(arguments[0], "broadcast")) {
    struct nccl_plan plan = PLAN(DURATION, task_of("Broadcast", "ncclInt8"));
    plan.tasks[0].unreported = true;
    nccl_launch(comm, plan);
  }
  nccl_synchronize(comm);
  launch_times(comm, 10, PLAN(3 * DURATION, task_of("Reduce", "ncclInt8")));
  nccl_synchronize(comm);
  sleep_ms(300);  // times that the worker is reading just as the communicator ends are left out
  nccl_destroy(comm);
}

// It ends with its communicator alive, once the test has seen the times.
SCENARIO(silent_channels) {
  struct nccl_comm *comm = create(one_node(1));
  for (unsigned silent = 0; silent < 1 << NCCL_CHANNELS; silent++) {
    struct nccl_plan plan = all_reduce(DURATION);
    plan.silent_channels = silent;
    nccl_launch(comm, plan);
  }
  nccl_launch(comm, all_reduce(DURATION));
  nccl_synchronize(comm);
  wait_for_test("launched");
}

// The channels of a communicator are reported after another has taken its place, and the plugin has been unloaded.
SCENARIO(late_reports) {
  struct nccl_comm *first = create(one_node(1));
  nccl_hold_proxy(first, true);
  launch_times(first, 5, all_reduce(MICROSECOND));
  nccl_abort(first);

  struct nccl_comm *second = create(one_node(2));
  nccl_hold_proxy(second, true);
  launch_times(second, 5, all_reduce(DURATION));
  nccl_report_late(first);
  nccl_hold_proxy(second, false);
  nccl_destroy(second);
}

SCENARIO(far_ahead) {
  struct nccl_comm *comm = create(one_node(1));
  nccl_hold_proxy(comm, true);
  launch_times(comm, atoi(arguments[0]), all_reduce(MICROSECOND));
  nccl_hold_proxy(comm, false);
  nccl_destroy(comm);
}

// It makes as many calls as the first argument says, of which none ends. It is killed at once, or by the test.
SCENARIO(hang) {
  struct nccl_comm *comm = create(one_node(1));
  nccl_hold_proxy(comm, true);
  launch_times(comm, atoi(arguments[0]), all_reduce(MICROSECOND));
  if (arguments[1]) wait_for_test("stuck");
  raise(SIGKILL);
}

static void *make_communicators(void *gpu) {
  static uint64_t last_hash;
  for (int round = 0; round < 2; round++) {
    struct nccl_comm *comm = nccl_create(gpu, one_node(__atomic_add_fetch(&last_hash, 1, __ATOMIC_RELAXED)));
    for (int i = 0; i < 5; i++) {
      launch_times(comm, 1000, all_reduce(MICROSECOND));
      nccl_synchronize(comm);
    }
    nccl_destroy(comm);
  }
  return NULL;
}

SCENARIO(threads) {
  struct gpu gpu = open_gpu(0);
  const int64_t start = monotonic_time();
  run_on_threads(3, make_communicators, &gpu);
  report("milliseconds", (monotonic_time() - start) / MILLISECOND);
}

// The stream is never idle, so each launch starts well after it was made.
SCENARIO(queue) {
  struct nccl_comm *comm = create(one_node(1));
  launch_times(comm, 400, all_reduce(DURATION));
  nccl_destroy(comm);
}

SCENARIO(pause) {
  struct nccl_comm *comm = create(one_node(1));
  void (*gpulog_pause)(int) = function_in("libgpulog.so", "gpulog_pause");
  launch_times(comm, 2, all_reduce(DURATION));
  nccl_synchronize(comm);
  gpulog_pause(1);
  launch_times(comm, 3, all_reduce(DURATION));
  gpulog_pause(0);
  struct nccl_comm *later = create(one_node(2));
  launch_times(comm, 4, all_reduce(DURATION));
  nccl_destroy(later);
  nccl_destroy(comm);
}

// The child uses its parent's handles, which NCCL's own exit handlers could.
SCENARIO(fork) {
  struct nccl_comm *comm = create(one_node(1));
  nccl_hold_proxy(comm, true);
  launch_times(comm, 3, all_reduce(DURATION));
  const pid_t child = fork();
  if (!child) {
    nccl_report_late(comm);
    _exit(0);
  }
  int status;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
  nccl_hold_proxy(comm, false);
  nccl_destroy(comm);
}

// Arguments of the form NAME=VALUE are set once CUDA has started.
SCENARIO(which_plugin) {
  const struct gpu gpu = open_gpu(0);
  report("variable", getenv("NCCL_PROFILER_PLUGIN") != NULL);
  for (char **setting = arguments; *setting; setting++) putenv(*setting);
  struct nccl_comm *comm = nccl_create(&gpu, one_node(1));
  printf("plugin %s.\n", nccl_plugin_name());
  nccl_launch(comm, all_reduce(DURATION));
  nccl_destroy(comm);
}
