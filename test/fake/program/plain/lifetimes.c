// Things that end while launches that were sampled are still on their way. Each scenario launches three batches of
// spins, and three of other spins.
#include <sys/wait.h>

#include "../program.h"

enum { ROUNDS = 6 };

static enum kernel kernel_in(int round) { return round % 2 ? OTHER_SPIN : SPIN; }

// A batch is 500 launches that are mostly only counted, and then 4 that are all timed.
static void launch_batch(const struct gpu *gpu, enum kernel kernel) {
  for (int i = 0; i < 500; i++) {
    CHECK(cuLaunchKernel(gpu->kernels[kernel], 2, 1, 1, 1, 1, 1, 0, gpu->stream, (void *[]){&(int64_t){0}}, NULL));
  }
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
    launch_batch(&gpu, kernel_in(round));
    synchronize(&gpu);
    CHECK(cuCtxDestroy_v2(gpu.context));
  }
}

SCENARIO(contexts_reset) {
  for (int round = 0; round < ROUNDS; round++) {
    const struct gpu gpu = open_gpu(0);
    launch_batch(&gpu, kernel_in(round));
    CHECK(cuDevicePrimaryCtxReset_v2(0));
  }
}

SCENARIO(modules_unloaded) {
  struct gpu gpu = open_gpu(0);
  for (int round = 0; round < ROUNDS; round++) {
    CUmodule module = reload(&gpu, kernel_in(round));
    launch_batch(&gpu, kernel_in(round));
    synchronize(&gpu);
    CHECK(cuModuleUnload(module));
  }
}

SCENARIO(libraries_unloaded) {
  struct gpu gpu = open_gpu(0);
  for (int round = 0; round < ROUNDS; round++) {
    CUlibrary library;
    gpu.kernels[kernel_in(round)] = load_kernel(&library, kernel_in(round));
    launch_batch(&gpu, kernel_in(round));
    synchronize(&gpu);
    CHECK(cuLibraryUnload(library));
  }
}

SCENARIO(streams_destroyed) {
  const struct gpu gpu = open_gpu(0);
  script("driver.unmap_streams=1");
  for (int round = 0; round < ROUNDS; round++) {
    const struct gpu own = with_new_stream(&gpu);
    launch_batch(&own, kernel_in(round));
    CHECK(cuStreamDestroy_v2(own.stream));
  }
  CHECK(cuCtxSynchronize());
}

static void *launch_and_end(void *shared) {
  struct gpu gpu = *(struct gpu *)shared;
  CHECK(cuCtxSetCurrent(gpu.context));
  launch_batch(&gpu, SPIN);
  launch_batch(&gpu, OTHER_SPIN);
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
    launch_batch(&gpu, kernel_in(round));
    const pid_t child = fork();
    if (child == 0) exit(0);
    EXPECT(waitpid(child, NULL, 0) == child);
  }
  synchronize(&gpu);
}
