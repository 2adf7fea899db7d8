// What instrumented kernels call. `go test ./internal/ptx -update` compiles it into probes.ptx.
#include <gpulog.h>

using namespace gpulog::detail;

extern "C" {

__constant__ gpulog_t gpulog_probes;  // libgpulog fills it in when the module loads

__device__ gpulog_t gpulog_sample(u64 kernel) { return sample(gpulog_probes, kernel); }

__device__ void gpulog_probe(gpulog_t log, const u64 *entry, u64 words, u64 a, u64 b) {
  probe(log, entry, words, a, b);
}

__device__ void gpulog_access(gpulog_t log, const u64 *entry, u64 words, const void *pointer, u64 bytes) {
  const Access a = locate(pointer, bytes);
  probe(log, entry, words, a.address, a.extent);
}
}
