"""A launcher and eight ranks, each of which trains a transformer, takes readings and logs from a kernel."""

import os
import subprocess
import sys

import gpulog

RANKS = 8
STEPS = 20

KERNEL = r"""
#include <gpulog.h>
extern "C" __global__ void report(gpulog_t log, int step) { GPULOG_INFO(log, "step=%d", step); }
"""


def train() -> None:
    import cupy
    import torch

    report = cupy.RawKernel(KERNEL, "report", options=("-std=c++17", "-I" + gpulog.include_dir()))
    model = torch.nn.Transformer(128, 4, 2, 2, 256, batch_first=True).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    x = torch.randn(8, 32, 128, device="cuda")
    for step in range(STEPS):
        with gpulog.Meter("step"), torch.autocast("cuda", torch.bfloat16, enabled=step % 2 == 0):
            optimizer.zero_grad()
            (model(x, x) - x).square().mean().backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            report((1,), (1,), (cupy.uint64(gpulog.handle()), cupy.int32(step)))
    torch.cuda.synchronize()
    print("trained", flush=True)
    sys.stdin.read()


def launch() -> None:
    """Prints the bytes that the folder holds while all ranks are alive."""
    with gpulog.Meter("job"):
        ranks = [
            subprocess.Popen(
                [sys.executable, __file__, "train"],
                env=os.environ | {"RANK": str(rank)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            for rank in range(RANKS)
        ]
        for process in ranks:
            assert process.stdout and process.stdout.readline()
        print(sum(entry.stat().st_size for entry in os.scandir(os.environ["GPULOG_DIR"])))
        for process in ranks:
            process.communicate()


globals()[sys.argv[1]]()
