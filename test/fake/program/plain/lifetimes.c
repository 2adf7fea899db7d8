// Things that end while launches that were sampled are still on their way. Each scenario launches 12 spins and 12
// other spins, of 3 milliseconds.
#include <sys/wait.h>

#include "../program.h"

enum { ROUNDS = 6 };

static enum kernel kernel_in(int round) { return round % 2 ? OTHER_SPIN : SPIN; }

static void launch_four(const struct gpu *gpu, enum kernel kernel) {
  for (int i = 0; i < 4; i++) launch(gpu, kernel, 3 * MILLISECOND, 0, 0);
}

// Loads a module, and gets only one function of it, which may have the handle of any function that is gone.
static CUmodule reload(struct gpu *gpu, enum kernel kernel) {
  CUmodule module;
  CHECK(cuModuleLoadData(&module, kernels_ptx));
  CHECK(cuModuleGetFunction(&gpu->kernels[kernel], module, kernel_names[kernel]));
  return module;
}

SCENARIO(contexts_destroyed) {
  CHECK(cuInit(0));
  for (int round = 0; round < ROUNDS; round++) {
    struct gpu gpu = {0};
    CHECK(cuCtxCreate_v2(&gpu.context, 0, 0));
    reload(&gpu, kernel_in(round));
    launch_four(&gpu, kernel_in(round));
    synchronize(&gpu);
    CHECK(cuCtxDestroy_v2(gpu.context));
  }
}

SCENARIO(contexts_reset) {
  for (int round = 0; round < ROUNDS; round++) {
    const struct gpu gpu = open_gpu(0);
    launch_four(&gpu, kernel_in(round));
    CHECK(cuDevicePrimaryCtxReset_v2(0));
  }
}

SCENARIO(modules_unloaded) {
  struct gpu gpu = open_gpu(0);
  for (int round = 0; round < ROUNDS; round++) {
    CUmodule module = reload(&gpu, kernel_in(round));
    launch_four(&gpu, kernel_in(round));
    synchronize(&gpu);
    CHECK(cuModuleUnload(module));
  }
}

SCENARIO(libraries_unloaded) {
  struct gpu gpu = open_gpu(0);
  for (int round = 0; round < ROUNDS; round++) {
    CUlibrary library;
    gpu.kernels[kernel_in(round)] = load_kernel(&library, kernel_in(round));
    launch_four(&gpu, kernel_in(round));
    synchronize(&gpu);
    CHECK(cuLibraryUnload(library));
  }
}

SCENARIO(streams_destroyed) {
  const struct gpu gpu = open_gpu(0);
  script("driver.unmap_streams=1");
  for (int round = 0; round < ROUNDS; round++) {
    const struct gpu own = with_new_stream(&gpu);
    launch_four(&own, kernel_in(round));
    CHECK(cuStreamDestroy_v2(own.stream));
  }
  CHECK(cuCtxSynchronize());
}

static void *launch_and_end(void *shared) {
  struct gpu gpu = *(struct gpu *)shared;
  CHECK(cuCtxSetCurrent(gpu.context));
  launch_four(&gpu, SPIN);
  launch_four(&gpu, OTHER_SPIN);
  return NULL;
}

SCENARIO(threads_ended) {
  struct gpu gpu = open_gpu(0);
  for (int i = 0; i < ROUNDS / 2; i++) run_on_threads(1, launch_and_end, &gpu);
  synchronize(&gpu);
}

// A child must report none of its parent's launches.
SCENARIO(children_forked) {
  const struct gpu gpu = open_gpu(0);
  for (int round = 0; round < ROUNDS; round++) {
    launch_four(&gpu, kernel_in(round));
    const pid_t child = fork();
    if (child == 0) exit(0);
    EXPECT(waitpid(child, NULL, 0) == child);
  }
  synchronize(&gpu);
}
