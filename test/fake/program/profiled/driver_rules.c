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
