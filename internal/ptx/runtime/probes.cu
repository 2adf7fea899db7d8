// What instrumented kernels call. `go test ./internal/ptx -update` compiles it into probes.ptx.
#include <gpulog.h>

using namespace gpulog::detail;

// Picks the same blocks as sample(), with one branch on the path of those that are not sampled.
GPULOG_INLINE gpulog_t sample_at_entry(gpulog_t log, u64 kernel) {
  const unsigned block = block_index();
  const bool picked = chosen(log);
  if (__builtin_expect(!picked && block != 0, 1)) return nullptr;
  if (!enabled(log, GPULOG_LEVEL_INFO) || !(picked || first_launch(log, kernel))) return nullptr;
  probe<Enter>(log, 0, 0);
  return log;
}

extern "C" {

__constant__ gpulog_t gpulog_probes;  // libgpulog fills it in when the module loads

__device__ gpulog_t gpulog_sample(u64 kernel) { return sample_at_entry(gpulog_probes, kernel); }

__device__ void gpulog_probe(gpulog_t log, const u64 *entry, u64 words, u64 a, u64 b) {
  probe(log, entry, words, a, b);
}

__device__ void gpulog_access(gpulog_t log, const u64 *entry, u64 words, const void *pointer, u64 bytes) {
  const Access a = locate(pointer, bytes);
  probe(log, entry, words, a.address, a.extent);
}
}
