"""A GPU meter from Python, beside a pair of new torch.cuda.Event and a span of OpenTelemetry's SDK."""

import statistics
import time
from collections.abc import Callable

import torch
from opentelemetry.sdk.trace import TracerProvider

import gpulog

meter = gpulog.Meter("region", gpulog.Quantity.DEVICE_TIME)
tracer = TracerProvider().get_tracer("bench")


def ours() -> None:
    with meter:
        pass


def theirs() -> None:
    with tracer.start_as_current_span("region"):
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        stop.record()


def microseconds(f: Callable[[], None]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(500):
        f()
    return (time.perf_counter() - start) * 1e6 / 500


rounds = [(microseconds(ours), microseconds(theirs)) for _ in range(21)]
a, b = (statistics.median(column) for column in zip(*rounds))
print(f"Python GPU meter: {a:.1f} us; events and a span {b:.1f} us; {a / b:.2f}x")
