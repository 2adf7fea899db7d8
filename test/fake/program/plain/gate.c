// What could go wrong while light timers hold a stream behind their gate. Each scenario runs a chain of steps whose
// result depends on their order, and most steps are so long that they are all timed.
#include "../program.h"

#define LONG (3 * MILLISECOND)

struct chain {
  struct gpu gpu;
  struct mapped word;
  uint64_t expected, steps;
  int64_t last_step_time, longest_pause;
};

static struct chain open_chain(void) {
  struct chain chain = {.gpu = open_gpu(0), .word = allocate_mapped(sizeof(uint64_t))};
  *chain.word.words = 0;
  chain.last_step_time = monotonic_time();
  return chain;
}

static void note_progress(struct chain *chain) {
  const int64_t now = monotonic_time();
  if (now - chain->last_step_time > chain->longest_pause) chain->longest_pause = now - chain->last_step_time;
  chain->last_step_time = now;
}

// Returns the number that the next step adds.
static uint64_t count_step(struct chain *chain) {
  note_progress(chain);
  chain->expected = chain->expected * 31 + ++chain->steps;
  return chain->steps;
}

#define STEP_ARGUMENTS(chain, nanoseconds)                                             \
  (void *[]) {                                                                         \
    &(int64_t){nanoseconds}, &(chain)->word.address, &(uint64_t) { count_step(chain) } \
  }

static void take_steps(struct chain *chain, int count, int64_t nanoseconds) {
  for (int i = 0; i < count; i++)
    launch(&chain->gpu, STEP, (uint64_t)nanoseconds, chain->word.address, count_step(chain));
}

static void finish(struct chain *chain) {
  CHECK(cuCtxSynchronize());
  note_progress(chain);
  EXPECT(*chain->word.words == chain->expected);
  report("steps", (int64_t)chain->steps);
  report("longest pause", chain->longest_pause);
}

SCENARIO(gate_and_lazy_loading) {
  script("driver.lazy=1");
  struct chain chain = open_chain();
  for (int i = 0; i < 5; i++) {
    take_steps(&chain, 3, LONG);
    CUlibrary library;
    chain.gpu.kernels[STEP] = load_kernel(&library, STEP);
  }
  finish(&chain);
}

SCENARIO(gate_and_larger_stack) {
  struct chain chain = open_chain();
  for (int i = 0; i < 3; i++) {
    take_steps(&chain, 3, LONG);
    launch(&chain.gpu, DEEP, 0, 0, 0);
  }
  finish(&chain);
}

// A real stream holds about a thousand launches.
SCENARIO(gate_and_full_queue) {
  struct chain chain = open_chain();
  script("driver.queue_limit=64");
  take_steps(&chain, 30, LONG);
  take_steps(&chain, 3000, 50 * MICROSECOND);
  finish(&chain);
}

// The launch cannot return until some of its nodes have run.
SCENARIO(gate_and_graph_longer_than_the_queue) {
  struct chain chain = open_chain();
  script("driver.queue_limit=8");
  begin_capture(&chain.gpu);
  for (int i = 0; i < 30; i++) launch_spin(&chain.gpu, 100 * MICROSECOND);
  CUgraphExec graph = make_executable(end_capture(&chain.gpu));
  for (int i = 0; i < 5; i++) {
    CHECK(cuGraphLaunch(graph, chain.gpu.stream));
    take_steps(&chain, 1, LONG);
  }
  finish(&chain);
  CHECK(cuGraphExecDestroy(graph));
}

SCENARIO(gate_and_dependent_launches) {
  struct chain chain = open_chain();
  int major;
  CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
  CUmodule module;
  CHECK(cuModuleLoadData(&module, major >= 9 ? dependent_ptx : kernels_ptx));
  CUfunction step;
  CHECK(cuModuleGetFunction(&step, module, "step"));

  CUlaunchAttribute dependent = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, .value = {1}};
  const CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, chain.gpu.stream, &dependent, major >= 9};
  for (int i = 0; i < 1000; i++) CHECK(cuLaunchKernelEx(&config, step, STEP_ARGUMENTS(&chain, LONG / 20), NULL));
  finish(&chain);
}

SCENARIO(gate_and_cooperative_launches) {
  struct chain chain = open_chain();
  const struct gpu *gpu = &chain.gpu;
  int multiprocessors;
  CHECK(cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
  for (int i = 0; i < 10; i++) {
    CHECK(
        cuLaunchCooperativeKernel(gpu->kernels[STEP], 1, 1, 1, 1, 1, 1, 0, gpu->stream, STEP_ARGUMENTS(&chain, LONG)));
    CHECK(cuLaunchCooperativeKernel(gpu->kernels[SPIN], (unsigned)multiprocessors, 1, 1, 1024, 1, 1, 0, gpu->stream,
                                    (void *[]){&(int64_t){LONG}}));
  }
  finish(&chain);
}

// Nothing but the legacy stream keeps these steps in order.
SCENARIO(gate_and_default_streams) {
  struct chain chain = open_chain();
  CUstream blocking;
  CHECK(cuStreamCreate(&blocking, 0));
  const CUstream streams[] = {blocking, NULL, CU_STREAM_PER_THREAD, CU_STREAM_LEGACY};
  for (int i = 0; i < 20; i++) {
    chain.gpu.stream = streams[i % 4];
    take_steps(&chain, 1, LONG);
  }
  for (int i = 0; i < 5; i++) {
    CHECK(TWIN_OF(cuLaunchKernel, _ptsz)(chain.gpu.kernels[STEP], 1, 1, 1, 1, 1, 1, 0, NULL,
                                         STEP_ARGUMENTS(&chain, LONG), NULL));
  }
  finish(&chain);
}

// These copies return only once their stream has run them.
SCENARIO(gate_and_copies_that_wait) {
  static char pageable[8 * MIB];
  struct chain chain = open_chain();
  const struct mapped pinned = allocate_mapped(sizeof pageable);
  CUdeviceptr device;
  CHECK(cuMemAlloc_v2(&device, sizeof pageable));
  for (int i = 0; i < 5; i++) {
    take_steps(&chain, 1, LONG);
    CHECK(cuMemcpyHtoDAsync_v2(device, pageable, sizeof pageable, chain.gpu.stream));
    CHECK(cuMemcpyDtoHAsync_v2(pageable, device, sizeof pageable, chain.gpu.stream));
    CHECK(cuMemcpyAsync((uintptr_t)pageable, device, MIB, chain.gpu.stream));
    CHECK(cuMemcpyDtoH_v2(pinned.words, device, sizeof pageable));
  }
  finish(&chain);
}

static void *take_steps_on_this_thread(void *argument) {
  struct chain *chain = argument;
  CHECK(cuCtxSetCurrent(chain->gpu.context));
  take_steps(chain, 5, LONG);
  return NULL;
}

// A capture in global mode forbids many calls on all threads, and that of a blocking stream forbids the legacy stream.
// The context's first launch comes during one, and the last lasts long enough for samples to be collected.
SCENARIO(gate_and_global_capture) {
  struct chain chain = open_chain();
  struct gpu capturing = chain.gpu;
  CHECK(cuStreamCreate(&capturing.stream, 0));
  for (int i = 0; i < 3; i++) {
    CHECK(cuStreamBeginCapture_v2(capturing.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    run_on_threads(1, take_steps_on_this_thread, &chain);
    launch(&capturing, STEP, LONG, chain.word.address, 0);
    take_steps(&chain, 2, LONG);
    sleep_ms(i * 250);

    CUgraph graph = end_capture(&capturing);
    size_t nodes;
    CHECK(cuGraphGetNodes(graph, NULL, &nodes));
    EXPECT(nodes == 1);
    CHECK(cuGraphDestroy(graph));
    launch_spin(&capturing, LONG);
  }
  finish(&chain);
}

// As in a collective, a kernel ends only once a later launch on another stream has run. So the library may not wait for
// the context's work, as it would by loading a kernel of its own now.
SCENARIO(gate_and_kernel_that_waits_for_a_later_one) {
  struct chain chain = open_chain();
  const struct gpu beside = with_new_stream(&chain.gpu);
  const struct mapped one = allocate_mapped(sizeof(uint64_t));
  const struct mapped gate = allocate_mapped(sizeof(uint64_t));
  open_gate(one);
  script("driver.lazy=1");
  for (int i = 0; i < 10; i++) {
    close_gate(&chain.gpu, gate);
    take_steps(&chain, 1, LONG);
    launch(&beside, COPY_WORDS, gate.address, one.address, 1);
    CHECK(cuCtxSynchronize());
  }
  finish(&chain);
}

// The context's first launch is behind a wait that only this thread can end.
SCENARIO(gate_and_stream_that_waits_for_the_host) {
  struct chain chain = open_chain();
  const struct mapped gate = allocate_mapped(sizeof(uint64_t));
  *gate.words = 0;
  script("driver.lazy=1");
  CHECK(cuStreamWaitValue32_v2(chain.gpu.stream, gate.address, 1, CU_STREAM_WAIT_VALUE_GEQ));
  take_steps(&chain, 10, LONG);
  open_gate(gate);
  finish(&chain);
}

// The host is held up in many launches in a row, for longer than the library lets a gate stay closed.
SCENARIO(gate_and_slow_launches) {
  struct chain chain = open_chain();
  for (int i = 0; i < 20; i++) {
    script(i < 8 ? "driver.idle_launch_us=20000" : "driver.idle_launch_us=0");
    take_steps(&chain, 1, LONG);
    synchronize(&chain.gpu);
  }
  finish(&chain);
}

// The test stops and continues this. Launches are slow, so that most stops come inside one.
SCENARIO(gate_and_signals) {
  struct chain chain = open_chain();
  script("driver.idle_launch_us=200");
  puts("running");
  do {
    take_steps(&chain, 1, LONG);
    synchronize(&chain.gpu);
  } while (!test_has_answered());
  finish(&chain);
}

static void *launch_for_ever(void *gpu) {
  const struct gpu own = with_new_stream(gpu);
  while (!cuLaunchKernel(own.kernels[SPIN], 1, 1, 1, 1, 1, 1, 0, own.stream, (void *[]){&(int64_t){LONG}}, NULL)) {
    cuStreamSynchronize(own.stream);
  }
  return NULL;
}

static void wait_for_gpu(int status, void *gpu) {
  if (!cuCtxSetCurrent(((struct gpu *)gpu)->context)) cuCtxSynchronize();
}

// The library's watchdog has stopped when this exit handler waits for the launches of a thread that still runs.
SCENARIO(exit_while_a_thread_launches) {
  static struct gpu gpu;
  on_exit(wait_for_gpu, &gpu);
  gpu = open_gpu(0);
  script("driver.idle_launch_us=2000");
  CHECK(pthread_detach(start_thread(launch_for_ever, &gpu)));
  sleep_ms(100);
}
