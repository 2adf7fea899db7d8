"""Programs that know nothing of libgpulog.

The argument names a function. Its result is printed as one line of JSON, which must not depend on the library.
"""

import collections
import glob
import hashlib
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any


def digest(array: Any) -> str:
    return hashlib.sha256(array.tobytes()).hexdigest()


def unchanged(model: Any) -> Any:
    return model


def training(wrap: Callable[[Any], Any] = unchanged) -> Callable[[], Any]:
    """Returns a function that takes one deterministic step with a small model, and gives the loss."""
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


def eager(wrap: Callable[[Any], Any] = unchanged) -> str:
    step = training(wrap)
    losses = [step() for _ in range(20)]
    return digest(losses[-1].cpu().numpy())


def compiled() -> str:
    import torch

    return eager(torch.compile)


def graphed() -> str:
    import torch

    step = training()
    side = torch.cuda.Stream()
    graph = torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):  # PyTorch needs a step on another stream before a capture
        step()
    with torch.cuda.graph(graph):
        loss = step()
    for _ in range(200):
        graph.replay()
    return digest(loss.cpu().numpy())


def loader() -> float:
    """Forks workers after CUDA is up."""
    import torch

    total = torch.zeros(1, device="cuda")
    batches = torch.utils.data.DataLoader(range(64), batch_size=8, num_workers=4, multiprocessing_context="fork")
    for _ in range(2):
        for batch in batches:
            total += batch.cuda().sum()
    return float(total)


def events(profile: Any) -> list[dict[str, Any]]:
    """Returns the events of a profile that have a duration."""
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


class Spins:
    """Launches kernels of a known length, and reads the wall clock before each and once it has finished."""

    def __init__(self) -> None:
        self.launched: list[int] = []
        self.finished: list[int] = []

    def launch(self) -> None:
        import torch

        self.launched.append(time.time_ns())
        torch.cuda._sleep(2_000_000)  # cycles

    def wait(self) -> None:
        import torch

        torch.cuda.synchronize()
        waited_for = len(self.launched) - len(self.finished)
        self.finished += [time.time_ns()] * waited_for


def guest() -> list[dict[str, int]]:
    """Starts and stops torch.profiler three times, with work before, during and after, and counts its events.

    If SPIN_REPORT names a file, it gets the spins' wall-clock readings, and the length that the profiler gave them.
    """
    import torch

    step = training()
    x = torch.zeros(8, device="cuda")
    graph = torch.cuda.CUDAGraph()
    step()
    with torch.cuda.graph(graph):
        x.add_(1).mul_(2)
    spins = Spins()

    def work() -> None:
        for _ in range(30):
            step()
            graph.replay()
        for _ in range(15):
            spins.launch()

    counts = []
    spin_microseconds = []
    for _ in range(3):
        work()  # its spins are still running when the profiler starts
        with torch.profiler.profile() as profile:
            spins.wait()
            work()
            spins.wait()
        found = events(profile)
        counts.append(collections.Counter(e["cat"] for e in found if e["cat"] != "overhead"))
        spin_microseconds.append(statistics.median_high(e["dur"] for e in found if "spin_kernel" in e["name"]))
    work()
    spins.wait()

    if "SPIN_REPORT" in os.environ:
        report = {"launched": spins.launched, "finished": spins.finished, "microseconds": spin_microseconds[0]}
        with open(os.environ["SPIN_REPORT"], "w") as file:
            json.dump(report, file)
    return counts


def with_jax() -> str:
    import jax

    f = jax.jit(lambda x: jax.numpy.tanh(x @ x.T) * 2)
    x = jax.random.normal(jax.random.key(1), (64, 64))
    return digest(jax.device_get(f(x)))


def jax_device_events(folder: str) -> int:
    """Counts the events with a plausible length on the GPU's streams, in the trace that JAX left in a folder."""
    import jax

    path = glob.glob(folder + "/**/*.xplane.pb", recursive=True)[0]
    data = jax.profiler.ProfileData.from_file(path)
    gpus = [plane for plane in data.planes if "GPU" in plane.name]
    streams = [line for gpu in gpus for line in gpu.lines if "Stream" in line.name]
    return sum(1 for stream in streams for event in stream.events if 0 < event.duration_ns < 1e7)


def jax_guest() -> list[int]:
    """Starts and stops JAX's profiler twice, with 10 launches before, during and after, and counts its events."""
    import jax

    sine = jax.jit(jax.numpy.sin)
    x = jax.numpy.ones(64)

    def work() -> None:
        jax.block_until_ready([sine(x) for _ in range(10)])

    counts = []
    for _ in range(2):
        work()
        with tempfile.TemporaryDirectory() as folder:
            with jax.profiler.trace(folder):
                work()
            counts.append(jax_device_events(folder))
    work()
    return counts


def with_cupy() -> str:
    import cupy

    x = cupy.arange(1000, dtype=cupy.float32)
    return digest(cupy.sort(cupy.sin(x) * 3).get())


def with_triton() -> str:
    import matmul

    a, b, c = matmul.operands(512)
    matmul.launch(a, b, c)
    return digest(c.cpu().numpy())


if __name__ == "__main__":
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"  # tuning would choose other kernels from run to run
    scenario = globals()[sys.argv[1]]
    print(json.dumps(scenario(), sort_keys=True))
