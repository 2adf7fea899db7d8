// The scenarios of timers.cu that use CUDA graphs.
#pragma once
#include <dlfcn.h>

#include <atomic>
#include <thread>
#include <vector>

#include "common.cuh"

// Launches a graph of 2 kernels and one of 3 in turn, for the argument's seconds, and prints how often it did.
inline void graphs() {
  const cudaStream_t stream = new_stream();
  const cudaGraphExec_t with_spin = capture(stream, [&] {
    spin<<<1, 1, 0, stream>>>(100 * MICROSECOND);
    enqueue_tiny(1, stream);
  });
  const cudaGraphExec_t only_tiny = capture(stream, [&] { enqueue_tiny(3, stream); });

  const double end = seconds() + argument();
  int rounds = 0;
  while (seconds() < end) {
    CHECK(cudaGraphLaunch(with_spin, stream));
    CHECK(cudaGraphLaunch(only_tiny, stream));
    if (rounds % 8 == 0) CHECK(cudaStreamSynchronize(stream));
    rounds++;
  }
  CHECK(cudaStreamSynchronize(stream));
  printf("%d\n", rounds);
}

// Replays a graph between plain launches, on one stream, for the argument's seconds. That must be long enough for CUPTI
// to use its buffers again.
inline void mixed() {
  const cudaStream_t stream = new_stream();
  const cudaGraphExec_t graph = capture(stream, [&] { enqueue_tiny(100, stream); });
  const double end = seconds() + argument();
  while (seconds() < end) {
    for (int i = 0; i < 3; i++) {
      enqueue_tiny(1, stream);
      CHECK(cudaGraphLaunch(graph, stream));
    }
    run_tiny(30, stream);
  }
}

enum GraphKind { TWO_KERNELS, EMPTY, MEMSET, HOST_CALL, GRAPH_KINDS };

inline void enqueue_nodes(int kind, cudaStream_t stream, int *word) {
  switch (kind) {
    case TWO_KERNELS:
      enqueue_tiny(2, stream);
      break;
    case MEMSET:
      cudaMemsetAsync(word, 0, sizeof *word, stream);
      break;
    case HOST_CALL: {
      const cudaHostFn_t do_nothing = [](void *) {};
      cudaLaunchHostFunc(stream, do_nothing, nullptr);
      enqueue_tiny(1, stream);
      break;
    }
  }
}

// Updates a graph of TWO_KERNELS from a new capture.
inline void update(cudaGraphExec_t graph, cudaStream_t stream) {
  cudaGraph_t again;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  enqueue_nodes(TWO_KERNELS, stream, nullptr);
  CHECK(cudaStreamEndCapture(stream, &again));

  cudaGraphExecUpdateResultInfo info;
  CHECK(cudaGraphExecUpdate(graph, again, &info));
}

// Makes, updates, launches and destroys graphs of each kind until `end`. It returns its launches outside graphs.
inline int churn_graphs(double end, int *word) {
  constexpr int launches_in_round = 50;
  auto mode = cudaStreamCaptureModeRelaxed;  // or one thread's capture would forbid the others' calls
  CHECK(cudaThreadExchangeStreamCaptureMode(&mode));
  const cudaStream_t stream = new_stream();

  int round = 0;
  for (; seconds() < end; round++) {
    const cudaGraphExec_t graph = capture(stream, [&] { enqueue_nodes(round % GRAPH_KINDS, stream, word); });
    if (round % (2 * GRAPH_KINDS) == TWO_KERNELS) update(graph, stream);
    for (int i = 0; i < launches_in_round; i++) CHECK(cudaGraphLaunch(graph, stream));
    run_tiny(launches_in_round, stream);
    CHECK(cudaGraphExecDestroy(graph));
  }
  return round * launches_in_round;
}

// For the argument's seconds, three threads churn graphs while the timers are paused and resumed as fast as they can
// be. It prints the number of launches outside graphs.
inline void switches() {
  run_tiny(1);  // the driver injects the library now
  std::atomic<int> launches{1};
  void *library = dlopen("libgpulog.so", RTLD_LAZY | RTLD_NOLOAD);
  EXPECT(library);
  const auto set_paused = (void (*)(int))dlsym(library, "gpulog_pause");

  int *word = zeros<int>(1);
  const double end = seconds() + argument();
  std::vector<std::thread> threads;
  for (int i = 0; i < 3; i++) threads.emplace_back([&] { launches += churn_graphs(end, word); });

  for (bool paused = false; seconds() < end; paused = !paused) {
    set_paused(paused);
    usleep(1000);
  }
  for (auto &thread : threads) thread.join();
  printf("%d\n", launches.load());
}

// Launches a graph of 500 kernels the argument's number of times. After each tenth it prints the MiB in use on the
// device.
inline void replays() {
  const cudaStream_t stream = new_stream();
  const cudaGraphExec_t graph = capture(stream, [&] { enqueue_tiny(500, stream); });
  const int launches_in_tenth = (int)(argument() / 10);
  for (int tenth = 0; tenth < 10; tenth++) {
    for (int i = 0; i < launches_in_tenth; i++) {
      CHECK(cudaGraphLaunch(graph, stream));
      if (i % 4 == 0) CHECK(cudaStreamSynchronize(stream));
    }
    size_t free_bytes;
    size_t total_bytes;
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    printf("%zu\n", (total_bytes - free_bytes) / MIB);
  }
  CHECK(cudaStreamSynchronize(stream));
}
