// Opening a GPU, and putting work on it.
#include "program.h"

// Every kernel is loaded now, because loading one later could wait for a kernel that is running.
static struct gpu prepare(CUcontext context) {
  struct gpu gpu = {.context = context};
  CHECK(cuCtxSetCurrent(context));
  CUmodule module;
  CHECK(cuModuleLoadData(&module, kernels_ptx));
  for (int i = 0; i < KERNELS; i++) CHECK(cuModuleGetFunction(&gpu.kernels[i], module, kernel_names[i]));
  return with_new_stream(&gpu);
}

struct gpu open_gpu(int device) {
  CHECK(cuInit(0));
  CUcontext context;
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  return prepare(context);
}

struct gpu open_new_context(void) {
  CHECK(cuInit(0));
  CHECK(cuCtxSetCurrent(NULL));
  CUcontext context;
  CHECK(cuCtxCreate_v2(&context, 0, 0));
  return prepare(context);
}

struct gpu with_new_stream(const struct gpu *gpu) {
  struct gpu other = *gpu;
  CHECK(cuCtxSetCurrent(gpu->context));
  CHECK(cuStreamCreate(&other.stream, CU_STREAM_NON_BLOCKING));
  return other;
}

void launch(const struct gpu *gpu, enum kernel kernel, uint64_t first, uint64_t second, uint64_t third) {
  void *values[] = {&first, &second, &third};
  CHECK(cuLaunchKernel(gpu->kernels[kernel], 1, 1, 1, 1, 1, 1, 0, gpu->stream, values, NULL));
}

void launch_spin(const struct gpu *gpu, int64_t nanoseconds) { launch(gpu, SPIN, (uint64_t)nanoseconds, 0, 0); }

void launch_empty(const struct gpu *gpu, int count) {
  for (int i = 0; i < count; i++) launch(gpu, EMPTY, 0, 0, 0);
}

void synchronize(const struct gpu *gpu) { CHECK(cuStreamSynchronize(gpu->stream)); }

void run_empty(const struct gpu *gpu, int count) {
  launch_empty(gpu, count);
  synchronize(gpu);
}

void *run_ten_on_new_stream(void *gpu) {
  const struct gpu own = with_new_stream(gpu);
  run_empty(&own, 10);
  return NULL;
}

struct mapped allocate_mapped(size_t bytes) {
  struct mapped mapped;
  CHECK(cuMemHostAlloc((void **)&mapped.words, bytes, CU_MEMHOSTALLOC_DEVICEMAP));
  CHECK(cuMemHostGetDevicePointer_v2(&mapped.address, mapped.words, 0));
  return mapped;
}

void close_gate(const struct gpu *gpu, struct mapped gate) {
  __atomic_store_n(gate.words, 0, __ATOMIC_RELEASE);
  launch(gpu, GATE, gate.address, 0, 0);
}

void open_gate(struct mapped gate) { __atomic_store_n(gate.words, 1, __ATOMIC_RELEASE); }

void begin_capture(const struct gpu *gpu) {
  CHECK(cuStreamBeginCapture_v2(gpu->stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
}

CUgraph end_capture(const struct gpu *gpu) {
  CUgraph graph;
  CHECK(cuStreamEndCapture(gpu->stream, &graph));
  return graph;
}

CUgraph capture_graph(const struct gpu *gpu) {
  begin_capture(gpu);
  launch_spin(gpu, MILLISECOND / 10);
  launch_empty(gpu, 1);
  return end_capture(gpu);
}

CUgraphExec make_executable(CUgraph graph) {
  CUgraphExec executable;
  CHECK(cuGraphInstantiateWithFlags(&executable, graph, 0));
  CHECK(cuGraphDestroy(graph));
  return executable;
}

CUgraphExec make_graph(const struct gpu *gpu) { return make_executable(capture_graph(gpu)); }

CUfunction load_kernel(CUlibrary *library, enum kernel kernel) {
  CHECK(cuLibraryLoadData(library, kernels_ptx, NULL, NULL, 0, NULL, NULL, 0));
  CUkernel handle;
  CHECK(cuLibraryGetKernel(&handle, *library, kernel_names[kernel]));
  return (CUfunction)handle;
}

void run_graph(const struct gpu *gpu, CUgraphExec graph, int count) {
  for (int i = 0; i < count; i++) CHECK(cuGraphLaunch(graph, gpu->stream));
  synchronize(gpu);
}
