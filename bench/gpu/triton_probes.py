"""A Triton matrix product before and after `gpu-exporter instrument`, whose path is the argument."""

import statistics
import sys
from collections.abc import Callable

import matmul
import torch

LAUNCHES = 64

a, b, c = matmul.operands(4096)
probed = matmul.instrumented(sys.argv[1], a, b, c)


def microseconds(launch: Callable[[], object]) -> float:
    start = torch.cuda.Event(enable_timing=True)
    stop = torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(LAUNCHES):
        launch()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) * 1e3 / LAUNCHES


rounds = [(microseconds(lambda: matmul.launch(a, b, c)), microseconds(probed)) for _ in range(7)]
before = statistics.median(first for first, _ in rounds)
after = statistics.median(second for _, second in rounds)
print(f"Triton product: {before:.0f} us; instrumented {100 * (after / before - 1):+.1f}%")
