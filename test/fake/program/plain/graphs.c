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
