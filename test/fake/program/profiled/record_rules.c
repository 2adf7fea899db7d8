// What CUPTI does with records and buffers, with nothing injected.
#include "profiler.h"

SCENARIO(rule_buffers_wait_for_a_flush) {
  const struct gpu gpu = open_gpu(0);
  report("flush with no callbacks", cuptiActivityFlushAll(0));
  start_profiling(KERNELS_KIND);
  run_empty(&gpu, 5);
  sleep_ms(200);
  report("before", take_seen().kernels);
  CHECK(cuptiActivityFlushAll(0));
  report("after", take_seen().timed_kernels);
}

SCENARIO(rule_full_buffers_come_unasked) {
  const struct gpu gpu = open_gpu(0);
  buffer_bytes = 16 << 10;
  start_profiling(KERNELS_KIND);
  struct seen seen = {0};
  UNTIL(seen.kernels > 0) {
    run_empty(&gpu, 100);
    sleep_ms(10);
    seen = take_seen();
  }
  report("untimed", seen.kernels - seen.timed_kernels);
  stop_profiling(KERNELS_KIND);
}

SCENARIO(rule_each_thread_has_a_buffer) {
  struct gpu gpu = open_gpu(0);
  uint8_t per_thread = 1;
  CHECK(cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, &(size_t){1}, &per_thread));
  start_profiling(KERNELS_KIND);
  run_empty(&gpu, 10);
  CHECK(pthread_join(start_thread(run_ten_on_new_stream, &gpu), NULL));

  const struct seen seen = stop_profiling(KERNELS_KIND);
  report("kernels", seen.kernels);
  report("mixed buffers", seen.mixed_buffers);
}

// One kernel has ended, one runs, and one waits behind it.
SCENARIO(rule_flush_behind_long_kernel) {
  const struct gpu gpu = open_gpu(0);
  const struct mapped gate = allocate_mapped(sizeof(uint64_t));
  start_profiling(KERNELS_KIND);
  run_empty(&gpu, 1);
  close_gate(&gpu, gate);
  launch_empty(&gpu, 1);

  CHECK(cuptiActivityFlushAll(0));
  report("plain", take_seen().kernels);
  CHECK(cuptiActivityFlushAll(FORCED));
  const struct seen forced = take_seen();
  report("forced", forced.kernels);
  report("forced and timed", forced.timed_kernels);

  open_gate(gate);
  synchronize(&gpu);
  report("afterwards", stop_profiling(KERNELS_KIND).kernels);
}

SCENARIO(rule_fault_takes_all_times) {
  const struct gpu gpu = open_gpu(0);
  start_profiling(KERNELS_KIND);
  launch_empty(&gpu, 3);
  launch(&gpu, FAULT, 0, 0, 0);
  report("result", cuStreamSynchronize(gpu.stream));
  report("next call", cuMemAlloc_v2(&(CUdeviceptr){0}, MIB));

  cuptiActivityFlushAll(FORCED);
  const struct seen seen = take_seen();
  report("kernels", seen.kernels);
  report("timed", seen.timed_kernels);
}

SCENARIO(rule_kernel_kinds_exclude_each_other) {
  const struct gpu gpu = open_gpu(0);
  start_profiling(KERNELS_KIND);
  report("both", cuptiActivityEnable(CUPTI_ACTIVITY_KIND_KERNEL));
  stop_profiling(KERNELS_KIND);

  report("serial alone", cuptiActivityEnable(CUPTI_ACTIVITY_KIND_KERNEL));
  run_empty(&gpu, 10);
  report("kernels", stop_profiling(CUPTI_ACTIVITY_KIND_KERNEL).timed_kernels);
}

static int64_t read_dropped(void) {
  size_t dropped;
  CHECK(cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped));
  return (int64_t)dropped;
}

SCENARIO(rule_refused_buffers_drop_records) {
  const struct gpu gpu = open_gpu(0);
  buffer_bytes = 0;
  start_profiling(KERNELS_KIND);
  run_empty(&gpu, 10);
  report("kernels", stop_profiling(KERNELS_KIND).kernels);
  report("dropped", read_dropped());
  report("read again", read_dropped());
}

SCENARIO(rule_client_clock_stamps_records) {
  const struct gpu gpu = open_gpu(0);
  CHECK(cuptiActivityRegisterTimestampCallback(fast_clock));
  start_profiling(KERNELS_KIND);
  const uint64_t slack = 5 * MILLISECOND * TICKS_PER_NANOSECOND;
  const uint64_t before = fast_clock() - slack;
  launch_spin(&gpu, 20 * MILLISECOND);
  synchronize(&gpu);
  const uint64_t after = fast_clock() + slack;

  const struct seen seen = stop_profiling(KERNELS_KIND);
  report("on that clock", seen.start > before && seen.end < after);
  report("in its ticks", seen.end - seen.start > 19 * MILLISECOND * TICKS_PER_NANOSECOND);
}

static int launch_with_external_id(const struct gpu *gpu) {
  CHECK(cuptiActivityPushExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, EXTERNAL_ID));
  launch_empty(gpu, 1);
  CHECK(cuptiActivityPopExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, &(uint64_t){0}));
  run_empty(gpu, 1);
  CHECK(cuptiActivityFlushAll(FORCED));
  return take_seen().linked_kernels;
}

SCENARIO(rule_external_ids_need_call_records) {
  const struct gpu gpu = open_gpu(0);
  start_profiling(KERNELS_KIND);
  CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION));
  report("without", launch_with_external_id(&gpu));
  CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_DRIVER));
  report("with", launch_with_external_id(&gpu));
  report("pop of none", cuptiActivityPopExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, &(uint64_t){0}));
  stop_profiling(CUPTI_ACTIVITY_KIND_DRIVER);
}

SCENARIO(rule_graph_trace_hides_nodes) {
  const struct gpu gpu = open_gpu(0);
  start_profiling(KERNELS_KIND);
  CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE));
  CUgraphExec graph = make_graph(&gpu);
  run_graph(&gpu, graph, 3);
  const struct seen whole = stop_profiling(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  report("graphs while on", whole.graphs);
  report("nodes while on", whole.nodes);

  run_graph(&gpu, graph, 3);
  const struct seen split = stop_profiling(KERNELS_KIND);
  report("graphs while off", split.graphs);
  report("nodes while off", split.nodes);
  CHECK(cuGraphExecDestroy(graph));
}

// The first launch has its nodes traced, and the second is timed whole before any flush.
SCENARIO(rule_last_traced_launch_is_overwritten) {
  const struct gpu gpu = open_gpu(0);
  start_profiling(KERNELS_KIND);
  CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE));
  CUgraphExec graph = make_graph(&gpu);
  CHECK(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE));
  run_graph(&gpu, graph, 1);

  sleep_ms(20);
  uint64_t between;
  CHECK(cuptiGetTimestamp(&between));
  sleep_ms(20);

  CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE));
  run_graph(&gpu, graph, 1);
  const struct seen seen = stop_profiling(KERNELS_KIND);
  report("nodes", seen.nodes);
  report("with the times of the second launch", seen.start > between);
  CHECK(cuGraphExecDestroy(graph));
}
