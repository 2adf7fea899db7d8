// CUDA graphs.
#include "../program.h"

typedef CUresult graph_launcher(CUgraphExec executable, CUstream stream);

// Launches two graphs and a kernel in turn on one stream, until the test has seen enough.
SCENARIO(graphs) {
  const struct gpu gpu = open_gpu(0);
  CUgraphExec first = make_graph(&gpu);
  CUgraphExec second;
  CUgraph graph = capture_graph(&gpu);
  CHECK(cuGraphInstantiateWithParams(&second, graph, &(CUDA_GRAPH_INSTANTIATE_PARAMS){0}));
  CHECK(cuGraphDestroy(graph));

  int rounds = 0;
  do {
    CHECK(cuGraphLaunch(first, gpu.stream));
    CHECK(cuGraphLaunch(second, gpu.stream));
    launch(&gpu, SHAPED, 0, 0, 0);
    synchronize(&gpu);
    rounds++;
  } while (!test_has_answered());

  CHECK(cuGraphExecDestroy(first));
  CHECK(cuGraphExecDestroy(second));
  report("rounds", rounds);
}

// The argument names the call for all launches but the first, which is sure to bring on a sample of nodes.
SCENARIO(graph_launched_by) {
  const struct gpu gpu = open_gpu(0);
  graph_launcher *launch_graph = function_in("libcuda.so.1", arguments[0]);
  CUgraphExec graph = make_graph(&gpu);
  CHECK(cuGraphLaunch(graph, gpu.stream));
  for (int i = 1; i < 300; i++) CHECK(launch_graph(graph, gpu.stream));
  synchronize(&gpu);
  CHECK(cuGraphExecDestroy(graph));
}

SCENARIO(graph_instantiated_by_unknown_call) {
  const struct gpu gpu = open_gpu(0);
  CUresult (*instantiate)(CUgraphExec *, CUgraph) = function_in("libcuda.so.1", "fake_instantiate_by_unknown_call");
  void (*pause_timers)(int) = function_in("libgpulog.so", "gpulog_pause");
  CUgraph graph = capture_graph(&gpu);

  pause_timers(1);
  CUgraphExec executable;
  CHECK(instantiate(&executable, graph));
  pause_timers(0);

  run_graph(&gpu, executable, 10);
  CHECK(cuGraphExecDestroy(executable));
  CHECK(cuGraphDestroy(graph));
}

enum { GRAPH_THREADS = 3 };

static int threads_done;

static void *make_and_launch_graphs(void *gpu) {
  const struct gpu own = with_new_stream(gpu);
  for (int i = 0; i < 20; i++) {
    CUgraphExec graph = make_graph(&own);
    run_graph(&own, graph, 20);
    CHECK(cuGraphExecDestroy(graph));
  }
  __atomic_fetch_add(&threads_done, 1, __ATOMIC_RELEASE);
  return NULL;
}

// Threads make, launch and destroy graphs while the timers pause and resume. A last graph is then
// launched 100 times, with the timers on.
SCENARIO(graphs_while_switching) {
  struct gpu gpu = open_gpu(0);
  void (*pause_timers)(int) = function_in("libgpulog.so", "gpulog_pause");
  pthread_t threads[GRAPH_THREADS];
  for (int i = 0; i < GRAPH_THREADS; i++) threads[i] = start_thread(make_and_launch_graphs, &gpu);
  for (int i = 0; __atomic_load_n(&threads_done, __ATOMIC_ACQUIRE) < GRAPH_THREADS; i++) {
    pause_timers(i % 2);
    sleep_ms(1);
  }
  for (int i = 0; i < GRAPH_THREADS; i++) CHECK(pthread_join(threads[i], NULL));

  pause_timers(0);
  CUgraphExec last = make_graph(&gpu);
  run_graph(&gpu, last, 100);
  CHECK(cuGraphExecDestroy(last));
}

static void *launch_one_graph(void *gpu) {
  const struct gpu own = with_new_stream(gpu);
  CUgraphExec graph = make_graph(&own);
  run_graph(&own, graph, 1);
  CHECK(cuGraphExecDestroy(graph));
  return NULL;
}

// The pause cannot take effect while another thread is stuck in a launch, and must not wait for it.
SCENARIO(pause_during_stuck_launch) {
  struct gpu gpu = open_gpu(0);
  void (*pause_timers)(int) = function_in("libgpulog.so", "gpulog_pause");
  script("cuGraphLaunch=block");
  const pthread_t thread = start_thread(launch_one_graph, &gpu);
  wait_for_call("cuGraphLaunch");
  pause_timers(1);

  script("cuptiActivityDisable=0 cuGraphLaunch=0");
  CHECK(pthread_join(thread, NULL));
  wait_for_call("cuptiActivityDisable");
  pause_timers(1);  // returns once the change that has begun is complete
  launch(&gpu, SHAPED, 0, 0, 0);
  synchronize(&gpu);
}

static CUgraph capture_spins(const struct gpu *gpu, enum kernel kernel, int count, int64_t nanoseconds) {
  begin_capture(gpu);
  for (int i = 0; i < count; i++) launch(gpu, kernel, (uint64_t)nanoseconds, 0, 0);
  return end_capture(gpu);
}

// Launches a long graph of spins after every 60 launches of a short graph of other spins, until the test has seen
// enough. With the argument "phases", it launches only the short graph, and then only the long one.
SCENARIO(mix_of_graphs) {
  const struct gpu gpu = open_gpu(0);
  CUgraphExec rare = make_executable(capture_spins(&gpu, SPIN, 4, 3 * MILLISECOND));
  CUgraphExec frequent = make_executable(capture_spins(&gpu, OTHER_SPIN, 4, 100 * MICROSECOND));
  const bool in_phases = strcmp(arguments[0], "phases") == 0;
  while (!test_has_answered()) {
    for (int i = 0; i < 60; i++) run_graph(&gpu, frequent, 1);
    if (!in_phases) run_graph(&gpu, rare, 1);
  }
  if (in_phases) wait_for_test("second phase");
  while (!test_has_answered()) {
    run_graph(&gpu, rare, 1);
    sleep_ms(50);  // CUPTI hands over no buffer that has unfinished work
  }
  CHECK(cuGraphExecDestroy(rare));
  CHECK(cuGraphExecDestroy(frequent));
}

// The first graph has a memset, a library's kernel and two empty ones, and a child graph of three spins. The second,
// which may get its handle, has two other spins. Each is launched 20 times.
SCENARIO(graphs_to_list) {
  struct gpu gpu = open_gpu(0);
  CUlibrary library;
  gpu.kernels[SHAPED] = load_kernel(&library, SHAPED);
  CUdeviceptr memory;
  CHECK(cuMemAlloc_v2(&memory, MIB));

  begin_capture(&gpu);
  CHECK(cuMemsetD8Async(memory, 0, 16, gpu.stream));
  launch(&gpu, SHAPED, 0, 0, 0);
  launch_empty(&gpu, 2);
  CUgraph parent = end_capture(&gpu);
  CUgraph child = capture_spins(&gpu, SPIN, 3, MILLISECOND);
  CHECK(cuGraphAddChildGraphNode(&(CUgraphNode){0}, parent, NULL, 0, child));
  CHECK(cuGraphDestroy(child));

  CUgraph graphs[] = {parent, capture_spins(&gpu, OTHER_SPIN, 2, MILLISECOND / 4)};
  for (int i = 0; i < 2; i++) {
    CUgraphExec executable = make_executable(graphs[i]);
    run_graph(&gpu, executable, 20);
    CHECK(cuGraphExecDestroy(executable));
  }
}

// A graph of two spins is launched once, and once more when they have been replaced by other spins.
SCENARIO(graph_updated) {
  const struct gpu gpu = open_gpu(0);
  CUgraphExec executable = make_executable(capture_spins(&gpu, SPIN, 2, MILLISECOND));
  run_graph(&gpu, executable, 1);
  CUgraph replacement = capture_spins(&gpu, OTHER_SPIN, 2, MILLISECOND);
  CHECK(cuGraphExecUpdate_v2(executable, replacement, &(CUgraphExecUpdateResultInfo){0}));
  CHECK(cuGraphDestroy(replacement));
  run_graph(&gpu, executable, 1);
  CHECK(cuGraphExecDestroy(executable));
}
