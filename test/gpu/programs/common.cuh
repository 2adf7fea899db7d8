// What the test and benchmark programs share. Each is a set of scenarios, chosen by its first argument.
#pragma once
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>

#define CHECK(call)                                                              \
  do {                                                                           \
    if (const int error_ = (int)(call)) {                                        \
      fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, #call, error_); \
      exit(1);                                                                   \
    }                                                                            \
  } while (0)
#define EXPECT(condition) CHECK(!(condition))

using u64 = unsigned long long;

inline char **arguments;
inline double argument(int i) { return atof(arguments[i]); }

inline int run(int argc, char **argv, const std::map<std::string, std::function<void()>> &scenarios) {
  EXPECT(argc > 1 && scenarios.count(argv[1]));
  setvbuf(stdout, nullptr, _IOLBF, 0);
  arguments = argv + 2;
  scenarios.at(argv[1])();
  return 0;
}

inline double seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Says a word, and waits for the test to answer with a line.
inline void pause_at(const char *word) {
  puts(word);
  for (int c = 0; c != '\n' && c != EOF;) c = getchar();
}

template <class T>
T *zeros(size_t n) {
  T *p;
  CHECK(cudaMalloc(&p, n * sizeof(T)));
  CHECK(cudaMemset(p, 0, n * sizeof(T)));
  CHECK(cudaDeviceSynchronize());
  return p;
}

template <class T>
T fetch(const T *p) {
  T value;
  CHECK(cudaMemcpy(&value, p, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

inline cudaStream_t new_stream() {
  cudaStream_t s;
  CHECK(cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking));
  return s;
}

inline cudaGraphExec_t capture(cudaStream_t s, const std::function<void()> &launches) {
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  CHECK(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
  launches();
  CHECK(cudaStreamEndCapture(s, &graph));
  CHECK(cudaGraphInstantiate(&exec, graph, 0));
  return exec;
}

__device__ inline void spin_for(u64 ns) {
  u64 start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < ns);
}

extern "C" __global__ void spin(u64 ns) { spin_for(ns); }
extern "C" __global__ void tiny() {}
