// What the driver does, with nothing injected.
#include <fcntl.h>
#include <sys/mman.h>

#include "../program.h"

SCENARIO(rule_work_is_asynchronous) {
  const struct gpu gpu = open_gpu(0);
  const struct gpu beside = with_new_stream(&gpu);
  const struct mapped gate = allocate_mapped(sizeof(uint64_t));
  CUevent event;
  CHECK(cuEventCreate(&event, 0));
  run_empty(&beside, 1);

  close_gate(&gpu, gate);
  CHECK(cuEventRecord(event, gpu.stream));
  run_empty(&beside, 1);
  report("behind the gate", cuEventQuery(event));
  open_gate(gate);
  synchronize(&gpu);
  report("once it is open", cuEventQuery(event));
}

static CUresult register_file(const char *path) {
  const int file = open(path, O_RDWR | O_CREAT, 0600);
  CHECK(ftruncate(file, MIB));
  void *memory = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  EXPECT(memory != MAP_FAILED);
  close(file);
  return cuMemHostRegister_v2(memory, MIB, CU_MEMHOSTREGISTER_DEVICEMAP);
}

// The argument is a file to create.
SCENARIO(rule_only_tmpfs_files_register) {
  open_gpu(0);
  report("result", register_file(arguments[0]));
}

SCENARIO(rule_reset_keeps_the_handle) {
  const struct gpu before = open_gpu(0);
  unsigned long long first_id, second_id;
  CHECK(cuCtxGetId(before.context, &first_id));
  CHECK(cuDevicePrimaryCtxReset_v2(0));
  report("an id after the reset", cuCtxGetId(before.context, &second_id) == CUDA_SUCCESS);

  const struct gpu after = open_gpu(0);
  CHECK(cuCtxGetId(after.context, &second_id));
  report("same handle", after.context == before.context);
  report("same id", second_id == first_id);
}

// Allocates in some mode during a global capture, and reports how both went.
static void allocate_during_capture(const struct gpu *gpu, unsigned mode, const char *call, const char *capture) {
  CHECK(cuStreamBeginCapture_v2(gpu->stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch_empty(gpu, 1);
  CHECK(cuThreadExchangeStreamCaptureMode(&mode));
  report(call, cuMemAlloc_v2(&(CUdeviceptr){0}, MIB));
  CHECK(cuThreadExchangeStreamCaptureMode(&mode));

  CUgraph graph = NULL;
  const CUresult result = cuStreamEndCapture(gpu->stream, &graph);
  report(capture, result);
  if (result == CUDA_SUCCESS) CHECK(cuGraphDestroy(graph));
}

SCENARIO(rule_capture_forbids_calls) {
  const struct gpu gpu = open_gpu(0);
  allocate_during_capture(&gpu, CU_STREAM_CAPTURE_MODE_RELAXED, "relaxed call", "capture after it");
  allocate_during_capture(&gpu, CU_STREAM_CAPTURE_MODE_GLOBAL, "ordinary call", "capture after that");
}

SCENARIO(rule_stream_waits_for_a_value) {
  const struct gpu gpu = open_gpu(0);
  const struct mapped word = allocate_mapped(sizeof(uint64_t));
  __atomic_store_n(word.words, 4, __ATOMIC_RELEASE);
  CHECK(cuStreamWaitValue32_v2(gpu.stream, word.address, 5, CU_STREAM_WAIT_VALUE_GEQ));
  sleep_ms(20);
  report("below it", cuStreamQuery(gpu.stream));
  __atomic_store_n(word.words, 6, __ATOMIC_RELEASE);
  report("above it", cuStreamSynchronize(gpu.stream));
}

// Returns the state of a kernel on one stream, some time after its launch, while another stream is held up.
static CUresult state_beside(struct gpu gpu, CUstream held, CUstream other) {
  const struct mapped gate = allocate_mapped(sizeof(uint64_t));
  gpu.stream = held;
  close_gate(&gpu, gate);
  gpu.stream = other;
  launch_empty(&gpu, 1);
  CUresult state = cuStreamQuery(other);
  for (int i = 0; i < 300 && state; i++) {
    sleep_ms(1);
    state = cuStreamQuery(other);
  }
  open_gate(gate);
  CHECK(cuCtxSynchronize());
  return state;
}

SCENARIO(rule_legacy_stream_waits) {
  const struct gpu gpu = open_gpu(0);
  CUstream blocking;
  CHECK(cuStreamCreate(&blocking, 0));
  report("for a blocking stream", state_beside(gpu, blocking, CU_STREAM_LEGACY));
  report("for another stream", state_beside(gpu, gpu.stream, CU_STREAM_LEGACY));
  report("the per-thread stream for it", state_beside(gpu, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD));
}

static void start_long_spin(const struct gpu *gpu) { launch_spin(gpu, 200 * MILLISECOND); }

static void report_waited(const char *name, const struct gpu *gpu) {
  report(name, cuStreamQuery(gpu->stream) == CUDA_SUCCESS);
  synchronize(gpu);
}

SCENARIO(rule_some_calls_wait_for_work) {
  const struct gpu gpu = open_gpu(0);
  struct gpu beside = with_new_stream(&gpu);
  const struct mapped pinned = allocate_mapped(sizeof(uint64_t));
  script("driver.lazy=1");
  CUlibrary library;
  beside.kernels[EMPTY] = load_kernel(&library, EMPTY);

  start_long_spin(&gpu);
  launch_empty(&beside, 1);
  report_waited("a lazy load", &gpu);

  start_long_spin(&gpu);
  launch(&beside, DEEP, 0, 0, 0);
  report_waited("a larger stack", &gpu);

  CUdeviceptr memory;
  CHECK(cuMemAlloc_v2(&memory, sizeof(uint64_t)));
  start_long_spin(&gpu);
  CHECK(cuMemcpyDtoHAsync_v2(&(uint64_t){0}, memory, sizeof(uint64_t), gpu.stream));
  report_waited("a copy to pageable memory", &gpu);

  const struct mapped gate = allocate_mapped(sizeof(uint64_t));
  close_gate(&gpu, gate);
  launch_empty(&beside, 1);
  launch(&beside, DEEP, 0, 0, 0);
  CHECK(cuMemcpyDtoHAsync_v2(pinned.words, memory, sizeof(uint64_t), gpu.stream));
  report("those launches again, and a copy to pinned memory", cuStreamQuery(gpu.stream) == CUDA_SUCCESS);
  open_gate(gate);
  CHECK(cuCtxSynchronize());
}

SCENARIO(rule_kernels_and_functions_differ) {
  const struct gpu gpu = open_gpu(0);
  CUlibrary library;
  CUfunction kernel = load_kernel(&library, SHAPED);
  CUfunction function;
  const char *name;
  int bytes;
  report("a function's function", cuKernelGetFunction(&function, (CUkernel)gpu.kernels[SHAPED]));
  report("a function's name as a kernel", cuKernelGetName(&name, (CUkernel)gpu.kernels[SHAPED]));
  report("a kernel's name as a function", cuFuncGetName(&name, kernel));
  report("a kernel's attribute", cuFuncGetAttribute(&bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel));

  CHECK(cuKernelGetFunction(&function, (CUkernel)kernel));
  CHECK(cuFuncGetAttribute(&bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
  report("shared bytes", bytes);
}

// Returns the memory type, times ten, and one more if the memory is managed.
static int describe_pointer(CUdeviceptr address) {
  unsigned attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  unsigned type = 9;
  unsigned managed = 0;
  CHECK(cuPointerGetAttributes(2, attributes, (void *[]){&type, &managed}, address));
  return (int)(type * 10 + managed);
}

SCENARIO(rule_pointers_have_types) {
  open_gpu(0);
  CUdeviceptr device, managed;
  CHECK(cuMemAlloc_v2(&device, MIB));
  CHECK(cuMemAllocManaged(&managed, MIB, CU_MEM_ATTACH_GLOBAL));
  report("pageable", describe_pointer((uintptr_t)&device));
  report("pinned", describe_pointer(allocate_mapped(MIB).address + 1));
  report("device", describe_pointer(device + 1));
  report("managed", describe_pointer(managed + 1));
}
