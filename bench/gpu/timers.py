"""What kernel timers cost. Four processes stay up and take turns at each piece of work, round after round."""

import contextlib
import ctypes
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

BUILT = os.path.join(os.environ["GPU_EXPORTER_ROOT"], "build", "gpu")
# The rounds of each piece of work, and how many units a round has.
WORK = {
    "stream": (15, 20000),
    "graph": (3, 3000000),
    "small step": (15, 10),
    "large step": (11, 4),
    "decoding": (5, 500),
}


def training(width: int, layers: int, batch: int, tokens: int) -> Callable[[int], None]:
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
    """A Llama of about a billion weights, one token at a time from a graph."""
    import torch
    from torch.nn import functional as f

    def weights(*shape: int) -> Any:
        return torch.randn(*shape, device="cuda", dtype=torch.bfloat16) / 50

    shapes = [(3072, 2048), (2048, 2048), (16384, 2048), (2048, 8192), (8, 8, 512, 64)]
    layers, head, token = [[weights(*s) for s in shapes] for _ in range(16)], weights(128256, 2048), weights(8, 2048)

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
            chosen.tolist()

    return tokens


def worker(profiled: bool) -> None:
    import torch

    loops = ctypes.CDLL(os.path.join(BUILT, "launches.so"))
    runs = [loops.on_stream, loops.in_graphs, training(256, 6, 8, 64), training(2048, 12, 24, 512), decoding()]
    for line in sys.stdin:
        name = line.strip()
        run, units = runs[list(WORK).index(name)], WORK[name][1] // (60 if profiled and name == "graph" else 1)
        cuda = [torch.profiler.ProfilerActivity.CUDA]
        with torch.profiler.profile(activities=cuda) if profiled else contextlib.nullcontext():
            torch.cuda.synchronize()
            start = time.perf_counter()
            run(units)
            torch.cuda.synchronize()
            elapsed = time.perf_counter() - start
        print(elapsed * 1e6 / units, flush=True)


def main() -> None:
    me, run = [sys.executable, __file__], [os.environ["GPU_EXPORTER_BINARY"], "run", "--no-device", "-q", "--"]
    commands = {
        "bare": [*me, "worker"],
        "discard": ["env", "CUDA_INJECTION64_PATH=" + os.path.join(BUILT, "discard.so"), *me, "worker"],
        "ours": [*run, *me, "worker"],
        "torch.profiler": [*me, "profiled"],
    }
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    workers: dict[str, Any] = {name: subprocess.Popen(command, **pipes) for name, command in commands.items()}
    for work, (rounds, _) in WORK.items():
        samples: dict[str, list[float]] = {name: [] for name in workers}
        for turn in range(rounds + 1):  # the order changes, since the GPU warms during a round
            for name, process in (list(workers.items()) * 2)[turn % len(workers) :][: len(workers)]:
                process.stdin.write(work + "\n")
                samples[name].append(float(process.stdout.readline()))
        # Ours is a mean where graphs run, since only some rounds hold a stretch with their nodes traced.
        middle = {name: statistics.median(s[1:]) for name, s in samples.items()}
        if work in ("graph", "decoding"):
            middle["ours"] = statistics.mean(samples["ours"][1:])
        bare = middle.pop("bare")
        added = "; ".join(f"{name} {us - bare:+.3f} us ({100 * (us / bare - 1):+.1f}%)" for name, us in middle.items())
        print(f"{work}: bare {bare:.3f} us; {added}", flush=True)
    for process in workers.values():
        process.communicate()


if __name__ == "__main__":
    worker(sys.argv[1] == "profiled") if sys.argv[1:] else main()
