"""Holds device memory in steps. After each it prints what it holds, and waits for a line."""

import itertools
import os
import sys

MIB = 1 << 20
STEPS = itertools.count(1)


def holds(size: int, slack: int = 2 * MIB) -> None:
    print(size, slack, f"at step {next(STEPS)}", flush=True)
    sys.stdin.readline()


def used_by_process() -> int:
    import pynvml

    pynvml.nvmlInit()
    processes = pynvml.nvmlDeviceGetComputeRunningProcesses(pynvml.nvmlDeviceGetHandleByIndex(0))
    return next(p.usedGpuMemory for p in processes if p.pid == os.getpid())


def with_torch() -> None:
    import torch

    def new(mebibytes: int) -> torch.Tensor:
        return torch.ones(mebibytes * MIB, dtype=torch.uint8, device="cuda")

    def reserved() -> int:
        torch.cuda.synchronize()
        return torch.cuda.memory_reserved()

    kept = [new(256) + 1 for _ in range(4)]
    holds(reserved())
    del kept[1:]
    holds(reserved())
    torch.cuda.empty_cache()
    holds(reserved())
    for i in range(12000):
        new(1 + i % 8)
    holds(reserved())

    # With cudaMallocAsync, PyTorch does not know what a graph holds. NVML does, but it adds the graph itself.
    context = used_by_process() - reserved()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kept.append(new(512) + 1)
    graph.replay()
    torch.cuda.synchronize()
    holds(used_by_process() - context, slack=96 * MIB)


def with_jax() -> None:
    os.environ["XLA_PYTHON_CLIENT_MEM_FRACTION"] = "0.02"
    import jax

    jax.numpy.ones(8).block_until_ready()
    holds(jax.devices()[0].memory_stats()["pool_bytes"], slack=8 * MIB)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
