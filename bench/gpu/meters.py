"""A GPU meter from Python, beside a pair of new torch.cuda.Event and a span of OpenTelemetry's SDK."""

import statistics
import time
from collections.abc import Callable

import torch
from opentelemetry.sdk.trace import TracerProvider

import gpulog

CALLS = 500

meter = gpulog.Meter("region", gpulog.Quantity.DEVICE_TIME)
tracer = TracerProvider().get_tracer("bench")


def ours() -> None:
    with meter:
        pass


def theirs() -> None:
    with tracer.start_as_current_span("region"):
        start = torch.cuda.Event(enable_timing=True)
        stop = torch.cuda.Event(enable_timing=True)
        start.record()
        stop.record()


def microseconds(function: Callable[[], None]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        function()
    return (time.perf_counter() - start) * 1e6 / CALLS


rounds = [(microseconds(ours), microseconds(theirs)) for _ in range(21)]
our_us = statistics.median(first for first, _ in rounds)
their_us = statistics.median(second for _, second in rounds)
print(f"Python GPU meter: {our_us:.1f} us; events and a span {their_us:.1f} us; {our_us / their_us:.2f}x")
