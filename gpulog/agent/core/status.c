// A sentence for each status. The Go meter has the same, and testdata/statuses.txt holds both to them.
#include "core/core.h"

const char *gpulog_error(int status) {
  static const char *const sentences[] = {
      [GPULOG_OK] = "no error",
      [GPULOG_INVALID] = "an argument is null or malformed",
      [GPULOG_MISUSE] = "calls out of order: start, then stop on the same thread, then read",
      [GPULOG_NO_SENSOR] =
          "no sensor for this quantity: it needs a GPU driver, a readable energy counter, or a queue with profiling",
      [GPULOG_CUDA_FAILED] = "a CUDA call failed: the stream or its context may have been destroyed",
      [GPULOG_TOO_SHORT] = "the reading is too short for the energy counter: measure for a second or more",
      [GPULOG_NOT_MEASURED] = "this quantity was not measured: it was not asked for, or the stream was being captured",
      [GPULOG_NO_MEMORY] = "out of memory",
      [GPULOG_NO_LOG] = "the log file could not be made: standard error says why",
      [GPULOG_HELD] = "an exporter, or GPULOG_FILE, takes this log's records",
  };
  return (size_t)status < COUNT(sentences) ? sentences[status] : "unknown status";
}
