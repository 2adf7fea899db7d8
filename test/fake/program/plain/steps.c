// A training loop after some autotuning.
#include "../program.h"

enum { CANDIDATES = 40, LAYERS = 16 };

static void step(const struct gpu *gpu, CUgraphExec optimizer) {
  launch_spin(gpu, 500 * MICROSECOND);
  launch_empty(gpu, LAYERS);
  CHECK(cuGraphLaunch(optimizer, gpu->stream));
  synchronize(gpu);
  sleep_ms(3);
}

SCENARIO(tune_and_train) {
  const struct gpu gpu = open_gpu(0);
  const CUgraphExec optimizer = make_graph(&gpu);
  for (int i = 0; i < CANDIDATES; i++) launch(&gpu, OTHER_SPIN, 5 * MILLISECOND, 0, 0);
  synchronize(&gpu);
  sleep_ms(600);
  step(&gpu, optimizer);

  const int64_t start = monotonic_time();
  int64_t steps = 0;
  for (; steps < 300 || monotonic_time() - start < 3 * SECOND; steps++) step(&gpu, optimizer);
  report("steps", steps);
  report("nanoseconds", monotonic_time() - start);
}
