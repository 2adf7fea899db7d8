// Kernels and copies.
#include <dlfcn.h>
#include <link.h>

#include "../program.h"

SCENARIO(ten_kernels) {
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 10);
}

SCENARIO(kernels) {
  const struct gpu gpu = open_gpu(0);
  const struct gpu beside = with_new_stream(&gpu);
  CHECK(cuLaunchKernel(gpu.kernels[SHAPED], 2, 3, 4, 64, 2, 1, 40000, gpu.stream, NULL, NULL));
  run_empty(&gpu, 3);

  launch_spin(&gpu, 10 * MILLISECOND);
  launch_spin(&beside, 20 * MILLISECOND);
  synchronize(&gpu);
  synchronize(&beside);
}

SCENARIO(copies) {
  const struct gpu gpu = open_gpu(0);
  CUdeviceptr device;
  CHECK(cuMemAlloc_v2(&device, MIB));
  char *pinned;
  CHECK(cuMemHostAlloc((void **)&pinned, MIB, 0));
  pinned[0] = 42;

  CHECK(cuMemsetD8Async(device, 7, MIB, gpu.stream));
  CHECK(cuMemcpyHtoDAsync_v2(device, pinned, 1000, gpu.stream));
  CHECK(cuMemcpyDtoDAsync_v2(device + 4096, device, 3000, gpu.stream));
  CHECK(cuMemcpyDtoHAsync_v2(pinned + 4096, device + 4096, 2000, gpu.stream));
  synchronize(&gpu);
  report("copied", pinned[4096]);
  report("set", pinned[4096 + 1000]);
}

// Device n spins for n + 1 milliseconds and holds n + 1 MiB. The last copies to the first.
SCENARIO(three_gpus) {
  struct gpu gpus[3];
  CUdeviceptr memory[3];
  for (int device = 0; device < 3; device++) {
    gpus[device] = open_gpu(device);
    CHECK(cuMemAlloc_v2(&memory[device], (size_t)(device + 1) * MIB));
    launch_spin(&gpus[device], (device + 1) * MILLISECOND);
    synchronize(&gpus[device]);
  }
  CHECK(cuMemcpyPeerAsync(memory[0], gpus[0].context, memory[2], gpus[2].context, 5000, gpus[2].stream));
  synchronize(&gpus[2]);
}

SCENARIO(fault) {
  const struct gpu gpu = open_gpu(0);
  launch_empty(&gpu, 3);
  launch(&gpu, FAULT, 0, 0, 0);
  report("result", cuStreamSynchronize(gpu.stream));
}

SCENARIO(exit_behind_long_kernel) {
  const struct gpu gpu = open_gpu(0);
  const struct mapped gate = allocate_mapped(sizeof(uint64_t));
  run_empty(&gpu, 1);
  close_gate(&gpu, gate);
  launch_empty(&gpu, 2);
}

// The script makes each record fill a buffer, so these are more buffers than the library allows itself.
SCENARIO(flood_behind_long_kernel) {
  const struct gpu gpu = open_gpu(0);
  const struct mapped gate = allocate_mapped(sizeof(uint64_t));
  close_gate(&gpu, gate);
  launch_empty(&gpu, 3000);
  sleep_ms(500);
  open_gate(gate);
  synchronize(&gpu);
}

// These all come with one flush.
SCENARIO(backlog_behind_long_kernel) {
  const struct gpu gpu = open_gpu(0);
  const struct mapped gate = allocate_mapped(sizeof(uint64_t));
  close_gate(&gpu, gate);
  launch_empty(&gpu, 60000);
  open_gate(gate);
  synchronize(&gpu);
}

SCENARIO(seven_dropped) {
  const struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 1);  // the library registers memory at a context's first launch, which has a record too
  script("cupti.drop=7");
  run_empty(&gpu, 9);
}

SCENARIO(three_phases) {
  const struct gpu gpu = open_gpu(0);
  const char *const phases[] = {"first", "second", "third"};
  for (int i = 0; i < 3; i++) {
    run_empty(&gpu, 100);
    wait_for_test(phases[i]);
  }
}

static int print_if_cupti(struct dl_phdr_info *object, size_t size, void *unused) {
  if (strstr(object->dlpi_name, "/libcupti")) puts(object->dlpi_name);
  return 0;
}

// Loads the libraries that the arguments name, starts CUDA, and prints the path of each CUPTI.
SCENARIO(which_cupti) {
  for (char **path = arguments; *path; path++) EXPECT(dlopen(*path, RTLD_LAZY));
  scenario_ten_kernels();
  dl_iterate_phdr(print_if_cupti, NULL);
}
