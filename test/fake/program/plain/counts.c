// Launches that must be counted exactly, or not at all.
#include <signal.h>

#include "../program.h"

enum { LAUNCH_CALLS = 8, CONTEXT_THREADS = 4, TOO_MANY_THREADS = 2048 };

static CUresult launch_by(int call, CUfunction function, CUstream stream) {
  const CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, stream, NULL, 0};
  switch (call) {
    case 0:
      return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
    case 1:
      return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    case 2:
      return TWIN_OF(cuLaunchKernel, _ptsz)(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    case 3:
      return TWIN_OF(cuLaunchKernel, _ptsz)(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
    case 4:
      return cuLaunchKernelEx(&config, function, NULL, NULL);
    case 5:
      return TWIN_OF(cuLaunchKernelEx, _ptsz)(&config, function, NULL, NULL);
    case 6:
      return cuLaunchCooperativeKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL);
    default:
      return TWIN_OF(cuLaunchCooperativeKernel, _ptsz)(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL);
  }
}

// Each call makes another power of two of launches, so that a wrong sum shows which was missed. The empty kernel is a
// module's, and the shaped one a library's.
SCENARIO(every_launch_call) {
  const struct gpu gpu = open_gpu(0);
  CUlibrary library;
  CUfunction shaped = load_kernel(&library, SHAPED);
  for (int call = 0; call < LAUNCH_CALLS; call++) {
    for (int i = 0; i < 1 << call; i++) {
      CHECK(launch_by(call, gpu.kernels[EMPTY], gpu.stream));
      CHECK(launch_by(call, shaped, gpu.stream));
    }
  }

  CUgraphExec graph = make_graph(&gpu);
  run_graph(&gpu, graph, 1);
  for (int i = 0; i < 2; i++) CHECK(TWIN_OF(cuGraphLaunch, _ptsz)(graph, NULL));
  CHECK(cuCtxSynchronize());
  CHECK(cuGraphExecDestroy(graph));
}

static void *run_in_own_context(void *unused) {
  const struct gpu gpu = open_new_context();
  launch_spin(&gpu, 3 * MILLISECOND);
  run_empty(&gpu, 1000);
  return NULL;
}

SCENARIO(four_contexts) { run_on_threads(CONTEXT_THREADS, run_in_own_context, NULL); }

// Returns 1, 2, 3, 4, 6, 8, 12 and so on, each of which is in another class of size.
static unsigned next_size(unsigned size) {
  const bool power_of_two = !(size & (size - 1));
  return size + (size == 1 ? 1 : size / (power_of_two ? 2 : 3));
}

// More sizes and more graphs than get a counter each.
SCENARIO(many_sizes_and_graphs) {
  const struct gpu gpu = open_gpu(0);
  for (unsigned blocks = 1; blocks <= 1024; blocks = next_size(blocks)) {
    for (unsigned threads = 1; threads <= 1024; threads = next_size(threads)) {
      for (unsigned shared = 1; shared <= 32768; shared = next_size(shared)) {
        CHECK(cuLaunchKernel(gpu.kernels[EMPTY], blocks, 1, 1, threads, 1, 1, shared, gpu.stream, NULL, NULL));
      }
    }
  }
  launch(&gpu, SHAPED, 0, 0, 0);

  begin_capture(&gpu);
  launch_spin(&gpu, 0);
  CUgraph graph = end_capture(&gpu);
  for (int i = 0; i < 5000; i++) {
    CUgraphExec executable;
    CHECK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cuGraphLaunch(executable, gpu.stream));
    CHECK(cuGraphExecDestroy(executable));
  }
  synchronize(&gpu);
  CHECK(cuGraphDestroy(graph));
}

static void launch_badly(const struct gpu *gpu, enum kernel kernel) {
  EXPECT(cuLaunchKernel(gpu->kernels[kernel], 1, 1, 1, TOO_MANY_THREADS, 1, 1, 0, gpu->stream, NULL, NULL));
  EXPECT(cuLaunchKernel(gpu->kernels[kernel], 0, 1, 1, 1, 1, 1, 0, gpu->stream, NULL, NULL));
}

// Only 10 empty kernels are launched. The stream must go on after each failure.
SCENARIO(failed_launches) {
  const struct gpu gpu = open_gpu(0);
  const struct mapped pinned = allocate_mapped(MIB);
  for (int i = 0; i < 10; i++) {
    launch_badly(&gpu, EMPTY);
    launch_badly(&gpu, SHAPED);
    EXPECT(cuLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, gpu.stream, NULL, NULL));
    EXPECT(cuGraphLaunch(NULL, gpu.stream));
    EXPECT(cuMemcpyHtoDAsync_v2(0, pinned.words, MIB, gpu.stream));
    EXPECT(cuMemsetD8Async(0, 0, MIB, gpu.stream));
    run_empty(&gpu, 1);
  }
}

// The driver refuses 1,000 launches that are just like the 6,000 around them.
SCENARIO(refused_launches) {
  const struct gpu gpu = open_gpu(0);
  for (int i = 0; i < 5; i++) run_empty(&gpu, 1000);
  script("cuLaunchKernel=2");
  for (int i = 0; i < 1000; i++)
    EXPECT(cuLaunchKernel(gpu.kernels[EMPTY], 1, 1, 1, 1, 1, 1, 0, gpu.stream, NULL, NULL));
  script("cuLaunchKernel=0");
  run_empty(&gpu, 1000);
}

static void capture_and_discard(const struct gpu *gpu, CUdeviceptr memory) {
  begin_capture(gpu);
  launch_spin(gpu, 3 * MILLISECOND);
  launch_empty(gpu, 1);
  CHECK(cuMemsetD8Async(memory, 0, MIB, gpu->stream));
  CHECK(cuMemcpyDtoDAsync_v2(memory + MIB, memory, MIB, gpu->stream));
  CUgraph graph = end_capture(gpu);
  size_t nodes;
  CHECK(cuGraphGetNodes(graph, NULL, &nodes));
  EXPECT(nodes == 4);
  CHECK(cuGraphDestroy(graph));
}

// Only 6 spins and 6,000 empty kernels are launched. Their captured twins would be timed, and only counted.
SCENARIO(captured_launches) {
  struct gpu gpu = open_gpu(0);
  CUdeviceptr memory;
  CHECK(cuMemAlloc_v2(&memory, 2 * MIB));
  for (int i = 0; i < 6; i++) {
    if (i == 3) gpu.stream = CU_STREAM_PER_THREAD;
    run_empty(&gpu, 1000);
    capture_and_discard(&gpu, memory);
    launch_spin(&gpu, 3 * MILLISECOND);
  }
  CHECK(cuCtxSynchronize());
}

// Makes 1,000 launches of a kernel, 10 of a graph, and a memset.
static void launch_a_round(const struct gpu *gpu, CUgraphExec graph, CUdeviceptr memory) {
  CHECK(cuMemsetD8Async(memory, 0, MIB, gpu->stream));
  launch_empty(gpu, 1000);
  run_graph(gpu, graph, 10);
}

// Runs two rounds, and ends as the argument says. The records of the first have been flushed by then.
SCENARIO(end_by) {
  const struct gpu gpu = open_gpu(0);
  CUdeviceptr memory;
  CHECK(cuMemAlloc_v2(&memory, MIB));
  CUgraphExec graph = make_graph(&gpu);
  launch_a_round(&gpu, graph, memory);
  sleep_ms(600);
  launch_a_round(&gpu, graph, memory);

  if (strcmp(arguments[0], "SIGKILL") == 0) raise(SIGKILL);
  if (strcmp(arguments[0], "SIGTERM") == 0) raise(SIGTERM);
  if (strcmp(arguments[0], "_exit") == 0) _exit(0);
  if (strcmp(arguments[0], "waiting") == 0) wait_for_test("done");
  CHECK(cuGraphExecDestroy(graph));
}

static int rounds;
static bool stopping;

static void *launch_until_stopped(void *gpu) {
  const struct gpu own = with_new_stream(gpu);
  CUdeviceptr memory;
  CHECK(cuMemAlloc_v2(&memory, MIB));
  while (!__atomic_load_n(&stopping, __ATOMIC_ACQUIRE)) {
    CUgraphExec graph = make_graph(&own);
    for (int i = 0; i < 10; i++) {
      CHECK(cuMemsetD8Async(memory, 0, 1000, own.stream));
      launch(&own, OTHER_SPIN, 50 * MICROSECOND, 0, 0);
      run_graph(&own, graph, 5);
    }
    CHECK(cuGraphExecDestroy(graph));
    __atomic_fetch_add(&rounds, 10, __ATOMIC_RELAXED);
    sleep_ms(5);
  }
  return NULL;
}

static void *stop_when_answered(void *unused) {
  wait_for_test("running");
  __atomic_store_n(&stopping, true, __ATOMIC_RELEASE);
  return NULL;
}

// In each round a thread sets 1,000 bytes, launches a kernel, and launches a graph five times.
SCENARIO(rounds_on_threads) {
  struct gpu gpu = open_gpu(0);
  const pthread_t listener = start_thread(stop_when_answered, NULL);
  run_on_threads(3, launch_until_stopped, &gpu);
  CHECK(pthread_join(listener, NULL));
  report("rounds", rounds);
}
