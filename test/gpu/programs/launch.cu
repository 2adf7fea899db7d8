// Usage: launch FILE.ptx KERNEL...
// Loads PTX through the driver, runs kernels that are declared as those of known.cu are, and prints a hash of each
// one's output. They get a log only if WITH_LOG is set.
#include <cuda.h>
#include <gpulog.h>

#include <vector>

#include "common.cuh"

constexpr int BLOCKS = 4;
constexpr int BLOCK_THREADS = 64;
constexpr int THREADS = BLOCKS * BLOCK_THREADS;
constexpr int LONGEST_STRIDE = 32;

static float *make_input() {
  std::vector<float> values(LONGEST_STRIDE * THREADS + 1);
  for (size_t i = 0; i < values.size(); i++) values[i] = 0.37f * i;
  float *input = zeros<float>(values.size());
  CHECK(cudaMemcpy(input, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
  return input;
}

static size_t hash_output(const float *output) {
  std::string bytes(THREADS * sizeof(float), '\0');
  CHECK(cudaMemcpy(bytes.data(), output, bytes.size(), cudaMemcpyDeviceToHost));
  return std::hash<std::string>()(bytes);
}

int main(int argc, char **argv) {
  float *in = make_input();
  float *out = zeros<float>(THREADS);
  int n = THREADS;
  gpulog_t log = getenv("WITH_LOG") ? gpulog_open() : nullptr;
  void *parameters[] = {&out, &in, &n, &log};

  CUmodule module;
  CHECK(cuModuleLoad(&module, argv[1]));
  for (int i = 2; i < argc; i++) {
    CUfunction kernel;
    CHECK(cuModuleGetFunction(&kernel, module, argv[i]));
    CHECK(cuLaunchKernel(kernel, BLOCKS, 1, 1, BLOCK_THREADS, 1, 1, 0, nullptr, parameters, nullptr));
    printf("%s %zx\n", argv[i], hash_output(out));
  }
}
