"""What kernel timers cost. Four processes stay up and take turns at each piece of work, round after round."""

import collections
import contextlib
import ctypes
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

BUILT = os.path.join(os.environ["GPU_EXPORTER_ROOT"], "build", "gpu")


class Work(NamedTuple):
    rounds: int
    units: int  # the kernels, steps or tokens in a round
    uses_graphs: bool = False


WORK = {
    "stream": Work(rounds=15, units=20000),
    "graph": Work(rounds=3, units=3000000, uses_graphs=True),
    "small step": Work(rounds=15, units=10),
    "large step": Work(rounds=11, units=4),
    "decoding": Work(rounds=5, units=500, uses_graphs=True),
}


def training(width: int, layers: int, batch: int, tokens: int) -> Callable[[int], None]:
    """Returns a function that takes some training steps with a transformer."""
    import torch

    with torch.device("cuda"):
        layer = torch.nn.TransformerEncoderLayer(width, width // 64, 4 * width, batch_first=True, dtype=torch.bfloat16)
        model = torch.nn.TransformerEncoder(layer, layers)
        x = torch.randn(batch, tokens, width, dtype=torch.bfloat16)
    optimizer = torch.optim.AdamW(model.parameters())

    def steps(n: int) -> None:
        for _ in range(n):
            optimizer.zero_grad()
            model(x).square().mean().backward()
            optimizer.step()

    return steps


def decoding() -> Callable[[int], None]:
    """Returns a function that decodes some tokens with a Llama of about a billion weights, each from a graph."""
    import torch
    from torch.nn import functional as f

    def weights(*shape: int) -> Any:
        return torch.randn(*shape, device="cuda", dtype=torch.bfloat16) / 50

    # Of a layer's qkv, out, up, down and cache.
    shapes = [(3072, 2048), (2048, 2048), (16384, 2048), (2048, 8192), (8, 8, 512, 64)]
    layers = [[weights(*shape) for shape in shapes] for _ in range(16)]
    head = weights(128256, 2048)
    token = weights(8, 2048)

    def decode() -> Any:
        x = token
        for qkv, out, up, down, cache in layers:
            q = f.linear(f.rms_norm(x, (2048,)), qkv)[:, :2048].reshape(8, 8, 4, 64)
            x = x + f.linear(f.scaled_dot_product_attention(q, cache, cache).reshape(8, 2048), out)
            gate, value = f.linear(f.rms_norm(x, (2048,)), up).chunk(2, -1)
            x = x + f.linear(f.silu(gate) * value, down)
        return f.linear(x, head).argmax(-1)

    decode()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        chosen = decode()

    def tokens(n: int) -> None:
        for _ in range(n):
            graph.replay()
            chosen.tolist()  # waits for the token, as a server does

    return tokens


def worker(profiled: bool) -> None:
    """Runs a round of the work that each line of input names, and answers with the microseconds of a unit."""
    import torch

    loops = ctypes.CDLL(os.path.join(BUILT, "launches.so"))
    functions = {
        "stream": loops.on_stream,
        "graph": loops.in_graphs,
        "small step": training(width=256, layers=6, batch=8, tokens=64),
        "large step": training(width=2048, layers=12, batch=24, tokens=512),
        "decoding": decoding(),
    }
    for line in sys.stdin:
        name = line.strip()
        units = WORK[name].units
        if profiled and name == "graph":
            units //= 60  # the profiler keeps every node's record in memory

        activities = [torch.profiler.ProfilerActivity.CUDA]
        profiler = torch.profiler.profile(activities=activities) if profiled else contextlib.nullcontext()
        with profiler:
            torch.cuda.synchronize()
            start = time.perf_counter()
            functions[name](units)
            torch.cuda.synchronize()
            elapsed = time.perf_counter() - start
        print(elapsed * 1e6 / units, flush=True)


def start_workers() -> dict[str, Any]:
    this_script = [sys.executable, __file__]
    under_run = [os.environ["GPU_EXPORTER_BINARY"], "run", "--no-device", "-q", "--"]
    under_discard = ["env", "CUDA_INJECTION64_PATH=" + os.path.join(BUILT, "discard.so")]
    commands = {
        "bare": [*this_script, "worker"],
        "discard": [*under_discard, *this_script, "worker"],
        "ours": [*under_run, *this_script, "worker"],
        "torch.profiler": [*this_script, "profiled"],
    }
    return {
        name: subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
        for name, command in commands.items()
    }


def measure(workers: dict[str, Any], work: str) -> dict[str, list[float]]:
    """Returns each worker's microseconds a unit, for each round after one that warms up."""
    results: dict[str, list[float]] = {name: [] for name in workers}
    order = collections.deque(workers)
    for _ in range(1 + WORK[work].rounds):
        for name in order:
            workers[name].stdin.write(work + "\n")
            results[name].append(float(workers[name].stdout.readline()))
        order.rotate(-1)  # another goes first each time, since the GPU warms during a round
    return {name: rounds[1:] for name, rounds in results.items()}


def report(work: str, results: dict[str, list[float]]) -> None:
    typical = {name: statistics.median(rounds) for name, rounds in results.items()}
    if WORK[work].uses_graphs:
        # Only some rounds have a stretch in which we trace the nodes, and a median would leave those out.
        typical["ours"] = statistics.mean(results["ours"])
    bare = typical.pop("bare")
    added = [f"{name} {us - bare:+.3f} us ({100 * (us / bare - 1):+.1f}%)" for name, us in typical.items()]
    print(f"{work}: bare {bare:.3f} us; {'; '.join(added)}", flush=True)


def main() -> None:
    workers = start_workers()
    for work in WORK:
        report(work, measure(workers, work))
    for process in workers.values():
        process.communicate()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        worker(profiled=sys.argv[1] == "profiled")
    else:
        main()
