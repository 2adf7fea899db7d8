// What a process may meet in a long life, and that must leave no mark on it.
#include "../program.h"

// Returns the kilobytes of memory that a child would not inherit. On the fakes, that is the log and the gates.
static int64_t memory_kept_from_children(void) {
  FILE *mappings = fopen("/proc/self/smaps", "r");
  EXPECT(mappings);
  char line[512];
  int64_t size = 0;
  int64_t sum = 0;
  while (fgets(line, sizeof line, mappings)) {
    if (strncmp(line, "Size:", strlen("Size:")) == 0) size = strtol(line + strlen("Size:"), NULL, 10);
    if (strncmp(line, "VmFlags:", strlen("VmFlags:")) == 0 && strstr(line, " dc")) sum += size;
  }
  fclose(mappings);
  return sum;
}

static void spin_and_reset(void) {
  const struct gpu gpu = open_gpu(0);
  launch_spin(&gpu, 3 * MILLISECOND);
  CHECK(cuDevicePrimaryCtxReset_v2(0));
}

SCENARIO(thirty_contexts) {
  spin_and_reset();
  report("gates after one", memory_kept_from_children());
  for (int i = 1; i < 30; i++) spin_and_reset();
  report("gates after all", memory_kept_from_children());
}

// If the library still asked whether a stream is captured, it would take the last launches for captured ones.
SCENARIO(failed_capture) {
  const struct gpu gpu = open_gpu(0);
  CUgraph graph;
  begin_capture(&gpu);
  launch_empty(&gpu, 1);
  EXPECT(cuStreamSynchronize(gpu.stream));
  EXPECT(cuStreamEndCapture(gpu.stream, &graph));

  // An end with no beginning must not hide this capture.
  const struct gpu other = with_new_stream(&gpu);
  begin_capture(&other);
  EXPECT(cuStreamEndCapture(gpu.stream, &graph));
  launch_empty(&other, 1);
  CHECK(cuGraphDestroy(end_capture(&other)));

  script("cuStreamIsCapturing=1");
  run_empty(&gpu, 10);
}

// The drivers of CUDA 12.5 to 12.9 do not tell the context of a green context's stream.
SCENARIO(stream_of_unknown_context) {
  const struct gpu gpu = open_gpu(0);
  script("cuStreamGetCtx=801");
  run_empty(&gpu, 10);
}
