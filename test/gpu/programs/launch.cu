// Loads a PTX file through the driver, runs the named kernels, and prints a hash of each one's output.
#include <cuda.h>
#include <gpulog.h>

#include <vector>

#include "common.cuh"

int main(int argc, char **argv) {
  int n = 256;
  std::vector<float> host(32 * n + 1);
  for (size_t i = 0; i < host.size(); i++) host[i] = 0.37f * i;
  float *in = zeros<float>(host.size()), *out = zeros<float>(n);
  CHECK(cudaMemcpy(in, host.data(), host.size() * 4, cudaMemcpyHostToDevice));
  gpulog_t log = getenv("WITH_LOG") ? gpulog_open() : nullptr;
  CUmodule module;
  CHECK(cuModuleLoad(&module, argv[1]));
  for (int k = 2; k < argc; k++) {
    CUfunction f;
    void *args[] = {&out, &in, &n, &log};
    CHECK(cuModuleGetFunction(&f, module, argv[k]));
    CHECK(cuLaunchKernel(f, 4, 1, 1, 64, 1, 1, 0, nullptr, args, nullptr));
    CHECK(cudaMemcpy(host.data(), out, 4 * n, cudaMemcpyDeviceToHost));
    printf("%s %zx\n", argv[k], std::hash<std::string>()(std::string((const char *)host.data(), 4 * n)));
  }
}
