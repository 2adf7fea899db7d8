// What all scenarios use. They call only the driver's API, so one binary runs on the fakes and on a GPU.
#ifndef FAKE_PROGRAM_H
#define FAKE_PROGRAM_H

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../api/cuda_copies.h"

#define MICROSECOND 1000LL
#define MILLISECOND 1000000LL
#define SECOND 1000000000LL
#define MIB ((size_t)1 << 20)

// Defines what `PROGRAM name` runs.
#define SCENARIO(name) void scenario_##name(void)

// Ends the program unless a call of the driver, CUPTI or libgpulog returns 0.
#define CHECK(call) check_result(call, #call, __FILE__, __LINE__)
#define EXPECT(condition) check_result(!(condition), #condition, __FILE__, __LINE__)

// Repeats the statement that follows until a condition holds, and ends the program if that takes 20 seconds.
#define UNTIL(condition)                                                      \
  for (const int64_t deadline = monotonic_time() + 20 * SECOND; !(condition); \
       check_result(monotonic_time() > deadline, "waiting for " #condition, __FILE__, __LINE__))

// main.c
extern char **arguments;  // those after the scenario's name
void check_result(int result, const char *what, const char *file, int line);
// Prints a line that the test reads.
void report(const char *name, int64_t value);
// Prints a word, and waits for the test to send a line.
void wait_for_test(const char *word);
bool test_has_answered(void);
int64_t monotonic_time(void);
void sleep_ms(int milliseconds);
// Returns a function of a library that is loaded already.
void *function_in(const char *library, const char *name);
// Returns a function of the driver that NVIDIA's headers do not declare, such as cuLaunchKernel_ptsz.
#define TWIN_OF(function, suffix) ((__typeof__(&function))function_in("libcuda.so.1", #function #suffix))
// Runs a function on some threads at once, and waits for them.
void run_on_threads(int count, void *(*run)(void *), void *argument);
pthread_t start_thread(void *(*run)(void *), void *argument);
// Adds to the fakes' script. On a GPU it does nothing.
void script(const char *words);
// Waits for a call of a function that the script has named.
void wait_for_call(const char *function);

// kernels.c
enum kernel { EMPTY, SHAPED, SPIN, GATE, FAULT, READ_CLOCK, COPY_WORDS, OTHER_SPIN, STEP, DEEP, KERNELS };
extern const char *const kernel_names[KERNELS];
extern const char kernels_ptx[];
extern const char dependent_ptx[];  // needs compute capability 9.0
extern const char probed_ptx[];     // has the variable that `gpu-exporter instrument` adds

// gpu.c
struct gpu {
  CUcontext context;
  CUstream stream;
  CUfunction kernels[KERNELS];
};

// These make the context current, and give it the kernels and a stream.
struct gpu open_gpu(int device);
struct gpu open_new_context(void);
// Returns the same GPU with another stream. Any thread may call it.
struct gpu with_new_stream(const struct gpu *gpu);

// Loads all kernels as a library, as the CUDA runtime does, and returns the CUkernel of one. It is loaded lazily.
CUfunction load_kernel(CUlibrary *library, enum kernel kernel);

// Launches one thread of a kernel, which takes as many of the arguments as it has.
void launch(const struct gpu *gpu, enum kernel kernel, uint64_t first, uint64_t second, uint64_t third);
void launch_spin(const struct gpu *gpu, int64_t nanoseconds);
void launch_empty(const struct gpu *gpu, int count);
void synchronize(const struct gpu *gpu);
// Launches empty kernels, and waits for them.
void run_empty(const struct gpu *gpu, int count);
void *run_ten_on_new_stream(void *gpu);

// Host memory that kernels can use.
struct mapped {
  uint64_t *words;
  CUdeviceptr address;
};
struct mapped allocate_mapped(size_t bytes);

// Launches a kernel that holds its stream up until the gate is opened. On a GPU it gives up after 8 seconds.
void close_gate(const struct gpu *gpu, struct mapped gate);
void open_gate(struct mapped gate);

// Returns a graph of a spin of 100 microseconds and an empty kernel.
CUgraph capture_graph(const struct gpu *gpu);
// Captures the stream in thread-local mode.
void begin_capture(const struct gpu *gpu);
CUgraph end_capture(const struct gpu *gpu);
// Destroys the graph, too.
CUgraphExec make_executable(CUgraph graph);
CUgraphExec make_graph(const struct gpu *gpu);
void run_graph(const struct gpu *gpu, CUgraphExec graph, int count);

#endif
