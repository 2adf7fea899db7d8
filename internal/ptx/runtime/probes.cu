// What instrumented kernels call. `go test ./internal/ptx -update` compiles it into probes.ptx.
#include <gpulog.h>

using namespace gpulog::detail;

// Like enter_block(), but it leaves the test for a null log to enter_candidate(), so most blocks take only one branch.
GPULOG_INLINE gpulog_t enter_instrumented_block(gpulog_t log, u64 kernel) {
  const unsigned block = block_index();
  const bool its_turn = has_turn(log);
  if (__builtin_expect(!its_turn && block != 0, 1)) return nullptr;
  return enter_candidate(log, kernel, its_turn);
}

extern "C" {

__constant__ gpulog_t gpulog_probes;  // libgpulog fills it in when the module loads

// Returns the log in the blocks that are probed, and null in the rest.
__device__ gpulog_t gpulog_sample(u64 kernel) { return enter_instrumented_block(gpulog_probes, kernel); }

__device__ void gpulog_probe(gpulog_t log, const u64 *entry, u64 words, u64 a, u64 b) {
  probe(log, entry, words, a, b);
}

__device__ void gpulog_access(gpulog_t log, const u64 *entry, u64 words, const void *pointer, u64 bytes) {
  const Access located = locate(pointer, bytes);
  probe(log, entry, words, located.address, located.extent);
}
}
