"""Uses profilers, and prints what they saw."""

import json
import os
import sys
import tempfile
import time

import torch
import triton.profiler as proton
from torch.profiler import ProfilerActivity, profile


def add_ten_times(x: torch.Tensor) -> None:
    for _ in range(10):
        x += 1
    torch.cuda.synchronize()


def kernels_by_torch(x: torch.Tensor) -> int:
    with profile(activities=[ProfilerActivity.CUDA]) as session:
        add_ten_times(x)
    return sum(event.device_type.name == "CUDA" for event in session.events())


def kernels_under(node: dict) -> int:
    timed = node["metrics"].get("time (ns)", 0) > 0
    own = node["metrics"]["count"] if timed else 0
    return own + sum(kernels_under(child) for child in node["children"])


def kernels_by_proton(x: torch.Tensor) -> dict[str, int]:
    """Returns the kernels in each scope. The one scope is an NVTX range."""
    with tempfile.TemporaryDirectory() as folder:
        name = os.path.join(folder, "profile")
        proton.start(name)
        with torch.cuda.nvtx.range("step"):
            add_ten_times(x)
        proton.finalize()
        with open(name + ".hatchet") as file:
            root = json.load(file)[0]
    return {child["frame"]["name"][:20]: kernels_under(child) for child in root["children"]}


def proton_then_torch(x: torch.Tensor) -> list:
    """Makes 40 additions."""
    seen = [kernels_by_proton(x), kernels_by_proton(x)]
    add_ten_times(x)
    return [*seen, kernels_by_torch(x)]


def torn_down(x: torch.Tensor) -> list:
    """Makes 60 additions. PyTorch tears CUPTI down in a later CUDA call, which must not fall into the next session."""
    seen = []
    for _ in range(3):
        seen.append(kernels_by_torch(x))
        time.sleep(0.5)
        add_ten_times(x)
        time.sleep(0.5)
    return seen


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](torch.zeros(8, device="cuda"))))
