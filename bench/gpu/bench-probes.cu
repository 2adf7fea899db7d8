// Times stencil.cu as it is, with its author's probes, and instrumented. Its arguments are the PTX
// before and after. With only the first, it prints the wall time of a plain launch, for other tools to wrap.
#include <cuda.h>
#include <gpulog.h>

#include "timing.cuh"

int main(int argc, char **argv) {
  const int n = 64 << 20;
  float *in = zeros<float>(n + 2), *out = zeros<float>(n);
  gpulog_t log = argc > 2 ? gpulog_open() : nullptr;
  void *args[] = {&out, &in, &log};
  auto launcher = [&](const char *path, const char *name) {
    CUmodule module;
    CUfunction f;
    CHECK(cuModuleLoad(&module, path));
    CHECK(cuModuleGetFunction(&f, module, name));
    return [&args, f] { CHECK(cuLaunchKernel(f, n / 1024, 1, 1, 256, 1, 1, 0, nullptr, args, nullptr)); };
  };
  const auto plain = launcher(argv[1], "plain");
  if (argc == 2) {
    printf("%.0f us a launch\n", interleaved(1, {[&] {
                                               const double start = seconds();
                                               plain();
                                               CHECK(cudaDeviceSynchronize());
                                               return (seconds() - start) * 1e6;
                                             }})[0]);
    return 0;
  }
  auto mean = [](auto launch) {
    return [=] {
      return on_device([=] {
               for (int i = 0; i < 32; i++) launch();
             }) /
             32;
    };
  };
  const auto us = interleaved(11, {mean(plain), mean(launcher(argv[1], "probed")), mean(launcher(argv[2], "plain")),
                                   mean(launcher(argv[1], "split"))});
  printf("stencil: %.0f us; author's probes %+.1f%%, or in a copy of the body %+.1f%%; instrumented %+.1f%%\n", us[0],
         100 * (us[1] / us[0] - 1), 100 * (us[3] / us[0] - 1), 100 * (us[2] / us[0] - 1));
}
