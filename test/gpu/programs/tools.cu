// Built with -DPROFILER, it profiles ten kernels with CUPTI and prints their number. Otherwise its kernel faults, and
// with -DASKS_FOR_DUMP it has switched core dumps on.
#include <cuda.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

__global__ void store(int *to) { *to = 1; }

#ifdef PROFILER
#include <cupti.h>

static int kernels;

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
  *size = 1 << 20;
  *buffer = static_cast<uint8_t *>(malloc(*size));
  *most_records = 0;
}

static void take_buffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t valid) {
  CUpti_Activity *record = nullptr;
  while (cuptiActivityGetNextRecord(buffer, valid, &record) == CUPTI_SUCCESS) kernels++;
  free(buffer);
}

int main() {
  int *word;
  cudaMalloc(&word, sizeof *word);
  cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  for (int i = 0; i < 10; i++) store<<<1, 1>>>(word);
  cudaDeviceSynchronize();
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  printf("%d\n", kernels);
}
#else
int main() {
#ifdef ASKS_FOR_DUMP
  bool on = true;
  size_t size = sizeof on;
  cuInit(0);
  cuCoredumpSetAttributeGlobal(CU_COREDUMP_ENABLE_ON_EXCEPTION, &on, &size);
#endif
  const rlimit no_host_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_host_core);
  store<<<1, 1>>>(nullptr);
  cudaDeviceSynchronize();
  sleep(10);  // the wait returns before the dump is written, and the driver aborts the process once it is
}
#endif
