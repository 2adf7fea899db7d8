// Usage: bench-probes STENCIL.ptx [INSTRUMENTED.ptx]
// Times stencil.cu as it is, with its author's probes, and instrumented. With only the first argument, it prints the
// wall time of a plain launch, for other tools to wrap.
#include <cuda.h>
#include <gpulog.h>

#include "timing.cuh"

constexpr int ELEMENTS = 64 << 20;

// As in stencil.cu.
constexpr int TILE = 1024;
constexpr int HALO = 2;
constexpr int BLOCK_THREADS = 256;
constexpr int BLOCKS = ELEMENTS / TILE;

// Loads a kernel, and returns a function that launches it.
static std::function<void()> launcher(const char *path, const char *name, void **parameters) {
  CUmodule module;
  CUfunction kernel;
  CHECK(cuModuleLoad(&module, path));
  CHECK(cuModuleGetFunction(&kernel, module, name));
  return [=] { CHECK(cuLaunchKernel(kernel, BLOCKS, 1, 1, BLOCK_THREADS, 1, 1, 0, nullptr, parameters, nullptr)); };
}

// Measures the mean microseconds of a launch.
static Measure mean_time(const std::function<void()> &launch) {
  constexpr int launches = 32;
  const auto launch_all = [=] {
    for (int i = 0; i < launches; i++) launch();
  };
  return [=] { return device_microseconds(launch_all) / launches; };
}

int main(int argc, char **argv) {
  const char *original_ptx = argv[1];
  const char *instrumented_ptx = argc > 2 ? argv[2] : nullptr;
  float *in = zeros<float>(ELEMENTS + HALO);
  float *out = zeros<float>(ELEMENTS);
  gpulog_t log = instrumented_ptx ? gpulog_open() : nullptr;
  void *parameters[] = {&out, &in, &log};

  const auto plain = launcher(original_ptx, "plain", parameters);
  if (!instrumented_ptx) {
    const double elapsed = median_of(1, [&] { return wall_seconds(plain); });
    printf("%.0f us a launch\n", elapsed * 1e6);
    return 0;
  }

  const auto probed = launcher(original_ptx, "probed", parameters);
  const auto instrumented = launcher(instrumented_ptx, "plain", parameters);
  const auto split = launcher(original_ptx, "split", parameters);
  enum { PLAIN, PROBED, INSTRUMENTED, SPLIT };
  const auto us = interleaved(11, {mean_time(plain), mean_time(probed), mean_time(instrumented), mean_time(split)});
  printf("stencil: %.0f us; author's probes %+.1f%%, or in a copy of the body %+.1f%%; instrumented %+.1f%%\n",
         us[PLAIN], percent_more(us[PROBED], us[PLAIN]), percent_more(us[SPLIT], us[PLAIN]),
         percent_more(us[INSTRUMENTED], us[PLAIN]));
}
