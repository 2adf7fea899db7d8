// What the test and benchmark programs share. Most are a set of scenarios, chosen by the first argument.
#pragma once
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>

// Ends the program if a call returns anything but 0.
#define CHECK(call)                                                              \
  do {                                                                           \
    if (const int error_ = (int)(call)) {                                        \
      fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, #call, error_); \
      exit(1);                                                                   \
    }                                                                            \
  } while (0)

// Ends the program if a condition is false.
#define EXPECT(condition) CHECK(!(condition))

using u64 = unsigned long long;

constexpr int MIB = 1 << 20;

// In nanoseconds.
constexpr u64 MICROSECOND = 1000;
constexpr u64 MILLISECOND = 1000 * MICROSECOND;

using Scenarios = std::map<std::string, std::function<void()>>;

inline const char *scenario_argument;

// Returns the number that follows the scenario's name on the command line.
inline double argument() {
  EXPECT(scenario_argument);
  return atof(scenario_argument);
}

inline void run_scenario(int argc, char **argv, const Scenarios &scenarios) {
  EXPECT(argc > 1 && scenarios.count(argv[1]));
  scenario_argument = argv[2];
  scenarios.at(argv[1])();
}

// Lets a test read each line as soon as it is printed.
inline void flush_each_line() { setvbuf(stdout, nullptr, _IOLBF, 0); }

// Reads a steady clock.
inline double seconds() {
  const auto now = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(now.time_since_epoch()).count();
}

// Prints a word, and waits for the test to answer with a line.
inline void pause_at(const char *word) {
  puts(word);
  int c = 0;
  while (c != '\n' && c != EOF) c = getchar();
}

// Allocates n zeros on the device.
template <class T>
T *zeros(size_t n) {
  T *memory;
  CHECK(cudaMalloc(&memory, n * sizeof(T)));
  CHECK(cudaMemset(memory, 0, n * sizeof(T)));
  CHECK(cudaDeviceSynchronize());
  return memory;
}

// Copies one value from the device.
template <class T>
T fetch(const T *on_device) {
  T value;
  CHECK(cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

inline cudaStream_t new_stream() {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

// Returns a graph of what `launches` puts on the stream. The capture is in the strictest mode.
inline cudaGraphExec_t capture(cudaStream_t stream, const std::function<void()> &launches) {
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  launches();
  CHECK(cudaStreamEndCapture(stream, &graph));

  cudaGraphExec_t executable;
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  return executable;
}

__device__ inline u64 global_timer() {
  u64 ns;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  return ns;
}

__device__ inline void spin_for(u64 ns) {
  const u64 start = global_timer();
  while (global_timer() - start < ns) continue;
}

extern "C" __global__ void spin(u64 ns) { spin_for(ns); }

extern "C" __global__ void tiny() {}

// Puts n launches of tiny() on a stream.
inline void enqueue_tiny(int n, cudaStream_t stream) {
  for (int i = 0; i < n; i++) tiny<<<1, 1, 0, stream>>>();
}

// The same, and waits for them.
inline void run_tiny(int n, cudaStream_t stream = nullptr) {
  enqueue_tiny(n, stream);
  CHECK(cudaStreamSynchronize(stream));
}
