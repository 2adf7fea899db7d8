// What makes light timers exact.
#include <gpulog/host.h>

#include "../program.h"

// The graph is made under light timers, and launched under both.
SCENARIO(log_opened_between_launches) {
  const struct gpu gpu = open_gpu(0);
  CUgraphExec graph = make_graph(&gpu);
  run_graph(&gpu, graph, 3);
  launch_empty(&gpu, 100);

  EXPECT(gpulog_open());
  for (int i = 0; i < 10; i++) launch(&gpu, SHAPED, 0, 0, 0);
  run_graph(&gpu, graph, 3);
  CHECK(cuGraphExecDestroy(graph));
}
