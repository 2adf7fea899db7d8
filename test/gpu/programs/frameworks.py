"""Programs that know nothing of libgpulog. Each prints one line of JSON that must not depend on it."""

import collections
import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Callable
from typing import Any


def digest(array: Any) -> str:
    return hashlib.sha256(array.tobytes()).hexdigest()


def training(wrap: Callable[[Any], Any] = lambda model: model) -> Callable[[], Any]:
    import torch

    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    torch.use_deterministic_algorithms(True)
    torch.manual_seed(1)
    layers = [torch.nn.Linear(64, 256), torch.nn.GELU(), torch.nn.LayerNorm(256), torch.nn.Linear(256, 64)]
    model = wrap(torch.nn.Sequential(*layers).cuda())
    optimizer = torch.optim.Adam(model.parameters(), capturable=True)
    x = torch.randn(32, 64, device="cuda")

    def step() -> Any:
        optimizer.zero_grad()
        loss = (model(x) - x).square().mean()
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def eager(wrap: Callable[[Any], Any] = lambda model: model) -> str:
    step = training(wrap)
    return digest([step() for _ in range(20)][-1].cpu().numpy())


def compiled() -> str:
    import torch

    return eager(torch.compile)


def graphed() -> str:
    import torch

    step, side, graph = training(), torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        step()
    with torch.cuda.graph(graph):
        loss = step()
    for _ in range(200):
        graph.replay()
    return digest(loss.cpu().numpy())


def loader() -> float:
    import torch

    total = torch.zeros(1, device="cuda")
    batches = torch.utils.data.DataLoader(range(64), batch_size=8, num_workers=4, multiprocessing_context="fork")
    for _ in range(2):
        for batch in batches:
            total += batch.cuda().sum()
    return float(total)


def events(profile: Any) -> list[dict[str, Any]]:
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        profile.export_chrome_trace(file.name)
        with open(file.name) as trace:
            return [e for e in json.load(trace)["traceEvents"] if e["ph"] == "X"]


def profiled() -> dict[str, int]:
    """Counts all of eager()'s kernels with torch.profiler."""
    import torch

    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        eager()
    return collections.Counter(e["name"] for e in events(profile) if e["cat"] == "kernel")


def guest() -> list[dict[str, int]]:
    """Starts and stops torch.profiler, with 15 spins of a known length before, during and after."""
    import torch

    step, x, graph, seen = training(), torch.zeros(8, device="cuda"), torch.cuda.CUDAGraph(), []
    step()
    with torch.cuda.graph(graph):
        x.add_(1).mul_(2)

    def work() -> None:
        for _ in range(30):
            step()
            graph.replay()
        for _ in range(15):
            torch.cuda._sleep(2_000_000)  # cycles; they are still running when the profiler starts

    for _ in range(3):
        work()
        with torch.profiler.profile() as profile:
            torch.cuda.synchronize()
            work()
        found = events(profile)
        spins = sorted(e["dur"] for e in found if "spin_kernel" in e["name"])
        print("spin", spins[len(spins) // 2], file=sys.stderr)
        seen.append(collections.Counter(e["cat"] for e in found if e["cat"] != "overhead"))
    work()
    torch.cuda.synchronize()
    return seen


def with_jax() -> str:
    import jax

    f = jax.jit(lambda x: jax.numpy.tanh(x @ x.T) * 2)
    return digest(jax.device_get(f(jax.random.normal(jax.random.key(1), (64, 64)))))


def jax_guest() -> list[int]:
    """Counts the device events that JAX's profiler gets, twice, with 10 launches around each."""
    import glob

    import jax

    f, x, counts = jax.jit(jax.numpy.sin), jax.numpy.ones(64), []
    for _ in range(2):
        jax.block_until_ready([f(x) for _ in range(10)])
        with tempfile.TemporaryDirectory() as folder:
            with jax.profiler.trace(folder):
                jax.block_until_ready([f(x) for _ in range(10)])
            data = jax.profiler.ProfileData.from_file(glob.glob(folder + "/**/*.xplane.pb", recursive=True)[0])
            streams = [line for p in data.planes if "GPU" in p.name for line in p.lines if "Stream" in line.name]
            counts.append(sum(1 for line in streams for e in line.events if 0 < e.duration_ns < 1e7))
    jax.block_until_ready([f(x) for _ in range(10)])
    return counts


def with_cupy() -> str:
    import cupy

    x = cupy.arange(1000, dtype=cupy.float32)
    return digest(cupy.sort(cupy.sin(x) * 3).get())


def with_triton() -> str:
    import matmul

    return digest(matmul.product(*matmul.operands(512)).cpu().numpy())


if __name__ == "__main__":
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    print(json.dumps(globals()[sys.argv[1]](), sort_keys=True))
