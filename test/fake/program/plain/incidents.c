// Work that stands still, work that fails, and ways to die. Kernels are first run and timed, so that they are not new.
#include <signal.h>

#include "../program.h"

#define TIME_TO_LEARN_MS 1000

static CUdeviceptr allocate_device(size_t bytes) {
  CUdeviceptr address;
  CHECK(cuMemAlloc_v2(&address, bytes));
  return address;
}

static void run_shaped(const struct gpu *gpu, int count) {
  for (int i = 0; i < count; i++) launch(gpu, SHAPED, 0, 0, 0);
  synchronize(gpu);
}

// Returns a gate that is open, and that has been passed.
static struct mapped warm_up(const struct gpu *gpu) {
  const struct mapped gate = allocate_mapped(sizeof(uint64_t));
  open_gate(gate);
  for (int i = 0; i < 3; i++) launch(gpu, GATE, gate.address, 0, 0);
  run_empty(gpu, 100);
  run_shaped(gpu, 100);
  sleep_ms(TIME_TO_LEARN_MS);
  return gate;
}

static void *open_when_told(void *gate) {
  wait_for_test("stuck");
  open_gate(*(struct mapped *)gate);
  return NULL;
}

// The argument says what waits for the gate.
SCENARIO(stuck) {
  struct gpu gpu = open_gpu(0);
  const char *waiter = arguments[0];
  if (!strcmp(waiter, "own_stream")) gpu.stream = CU_STREAM_PER_THREAD;
  if (!strcmp(waiter, "legacy_stream")) gpu.stream = NULL;
  CUmodule module;
  CHECK(cuModuleLoadData(&module, kernels_ptx));
  const CUdeviceptr source = allocate_device(MIB);
  struct mapped gate = warm_up(&gpu);
  close_gate(&gpu, gate);
  const pthread_t opener = start_thread(open_when_told, &gate);

  if (!strcmp(waiter, "launches")) launch_empty(&gpu, 200);
  if (!strcmp(waiter, "context")) CHECK(cuCtxSynchronize());
  if (!strcmp(waiter, "copy")) CHECK(cuMemcpyDtoHAsync_v2((char[MIB]){0}, source, MIB, gpu.stream));
  if (!strcmp(waiter, "unload")) CHECK(cuModuleUnload(module));
  if (strstr(waiter, "stream")) synchronize(&gpu);
  pthread_join(opener, NULL);
  synchronize(&gpu);
  wait_for_test("free");
}

// A kernel runs for good, and nothing waits for it. With an argument, another stream is at work meanwhile.
SCENARIO(persistent_kernel) {
  const struct gpu gpu = open_gpu(0);
  const struct gpu other = with_new_stream(&gpu);
  const struct mapped gate = warm_up(&gpu);
  close_gate(&gpu, gate);
  if (arguments[0]) launch_empty(&gpu, 200);
  for (int i = 0; i < 300; i++) {
    if (arguments[0]) run_empty(&other, 1);
    sleep_ms(10);
  }
  open_gate(gate);
  synchronize(&gpu);
}

// Its last launches have no marker, and it never waits for them.
SCENARIO(idle_server) {
  const struct gpu gpu = open_gpu(0);
  warm_up(&gpu);
  launch_empty(&gpu, 3);
  sleep_ms(2500);
}

// All its work is queued at once, and takes much longer than any one launch.
SCENARIO(long_queue) {
  const struct gpu gpu = open_gpu(0);
  for (int i = 0; i < 30; i++) launch_spin(&gpu, 100 * MILLISECOND);
  synchronize(&gpu);
}

// The library asks about streams that stand still. It must not ask about one that is gone or is being captured.
SCENARIO(streams_come_and_go) {
  script("driver.unmap_streams=1");
  const struct gpu gpu = open_gpu(0);
  warm_up(&gpu);
  for (int i = 0; i < 400; i++) {
    const struct gpu passing = with_new_stream(&gpu);
    launch_empty(&passing, 3);
    if (i % 100 == 0) {
      begin_capture(&passing);
      launch_empty(&passing, 1);
      sleep_ms(300);
      CHECK(cuGraphDestroy(end_capture(&passing)));
    }
    CHECK(cuStreamDestroy_v2(passing.stream));
    sleep_ms(1);
  }
  sleep_ms(1500);
}

static void launch_regardless(const struct gpu *gpu, enum kernel kernel, int count) {
  for (int i = 0; i < count; i++)
    (void)cuLaunchKernel(gpu->kernels[kernel], 1, 1, 1, 1, 1, 1, 0, gpu->stream, NULL, NULL);
}

// The argument says where the faulting kernel is, and whether the program ever finds out.
SCENARIO(crash) {
  const struct gpu gpu = open_gpu(0);
  const struct mapped gate = warm_up(&gpu);
  allocate_device(64 * MIB);
  CUgraphExec graph = NULL;
  if (!strcmp(arguments[0], "graph")) {
    begin_capture(&gpu);
    launch_regardless(&gpu, FAULT, 1);
    graph = make_executable(end_capture(&gpu));
  }

  close_gate(&gpu, gate);  // so that all of them are queued before the fault
  launch_regardless(&gpu, SHAPED, 5);
  if (graph) {
    CHECK(cuGraphLaunch(graph, gpu.stream));
  } else {
    launch_regardless(&gpu, FAULT, 1);
  }
  launch_regardless(&gpu, EMPTY, 100);
  open_gate(gate);

  if (!strcmp(arguments[0], "unnoticed")) {
    sleep_ms(1000);
    return;
  }
  EXPECT(cuStreamSynchronize(gpu.stream));
  if (!strcmp(arguments[0], "abort")) raise(SIGKILL);
  exit(1);
}

// With CUDA_LAUNCH_BLOCKING, the launch that fails is the guilty one.
SCENARIO(crash_in_turn) {
  const struct gpu gpu = open_gpu(0);
  run_shaped(&gpu, 5);
  launch_regardless(&gpu, FAULT, 1);
  EXPECT(cuStreamSynchronize(gpu.stream));
  exit(1);
}

// The first argument is the number of launches after the failure, and the second is the exit code.
SCENARIO(allocation_fails) {
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 3);
  allocate_device(64 * MIB);
  script("cuMemAlloc_v2=2");
  CUdeviceptr address;
  EXPECT(cuMemAlloc_v2(&address, MIB << 20) == CUDA_ERROR_OUT_OF_MEMORY);
  run_empty(&gpu, atoi(arguments[0]));
  exit(atoi(arguments[1]));
}

// The argument says how it ends, with a kernel in flight.
SCENARIO(ending) {
  const struct gpu gpu = open_gpu(0);
  close_gate(&gpu, warm_up(&gpu));
  if (!strcmp(arguments[0], "vfork") && !vfork()) _exit(0);  // which is not this process's exit
  if (!strcmp(arguments[0], "_exit")) _exit(0);
  if (!strcmp(arguments[0], "_Exit")) _Exit(3);
  raise(SIGKILL);
}
