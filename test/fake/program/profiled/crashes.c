// Misuse that crashes or hangs the real libraries, and that the fakes must therefore not let pass.
#include "profiler.h"

static void *launch_graph(void *gpu) {
  const struct gpu own = with_new_stream(gpu);
  run_graph(&own, make_graph(&own), 1);
  return NULL;
}

SCENARIO(crash_switch_during_graph_launch) {
  struct gpu gpu = open_gpu(0);
  script("cuGraphLaunch=block");
  start_thread(launch_graph, &gpu);
  wait_for_call("cuGraphLaunch");
  start_profiling(KERNELS_KIND);
}

SCENARIO(crash_time_an_old_graph_whole) {
  const struct gpu gpu = open_gpu(0);
  CUgraphExec graph = make_graph(&gpu);
  start_profiling(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  run_graph(&gpu, graph, 1);
}

SCENARIO(crash_change_attribute_while_recording) {
  start_profiling(KERNELS_KIND);
  cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, &(size_t){1}, &(uint8_t){0});
}

SCENARIO(crash_refuse_buffer_in_old_cupti) {
  const struct gpu gpu = open_gpu(0);
  script("cupti.version=26");
  buffer_bytes = 0;
  start_profiling(KERNELS_KIND);
  run_empty(&gpu, 1);
}

SCENARIO(crash_use_destroyed_stream) {
  const struct gpu gpu = open_gpu(0);
  CHECK(cuStreamDestroy_v2(gpu.stream));
  synchronize(&gpu);
}
