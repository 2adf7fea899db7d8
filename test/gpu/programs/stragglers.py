"""One of two NCCL ranks on one GPU, under torchrun. Rank 1 is at fault, if any is.

The arguments are what rank 1 does wrong (nothing, late, slow or hang), and how steps run (ddp, eager or graph).
Jobs that lock the same file, which TURNS names, have the GPU one at a time.
"""

import fcntl
import os
import signal
import sys
import time

import torch
from torch import distributed

HANG_SECONDS = 13
STEPS = 50

fault, style = sys.argv[1:]
rank = int(os.environ["RANK"])
at_fault = rank == 1
# NCCL refuses two ranks on one GPU, unless it takes them for two hosts.
os.environ.update(NCCL_HOSTID=f"host{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1", NCCL_RAS_ENABLE="0")
if rank == 0 and "TURNS" in os.environ:
    fcntl.flock(os.open(os.environ["TURNS"], os.O_CREAT | os.O_RDWR), fcntl.LOCK_EX)
distributed.init_process_group("nccl", device_id=torch.device(0))
big = torch.randn(4096, 4096, device="cuda")


def extra_work():
    for _ in range(6 if at_fault and fault == "slow" else 0):
        big @ big


def training_step():
    layers = [layer for _ in range(4) for layer in (torch.nn.Linear(1024, 1024), torch.nn.GELU())]
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(*layers).cuda())
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(8192, 1024, device="cuda")

    def step():
        extra_work()
        optimizer.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        loss.item()

    return step


def plain_step():
    matrix = torch.randn(2048, 2048, device="cuda")
    shared = torch.ones(1 << 20, device="cuda")

    def step():
        extra_work()
        shared.mul_(0.5)
        distributed.all_reduce(shared)
        matrix @ matrix

    return step


def captured(step):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


step = training_step() if style == "ddp" else plain_step()
with torch.cuda.stream(torch.cuda.Stream() if style == "graph" else torch.cuda.current_stream()):
    step()
    step()
torch.cuda.synchronize()
if style == "graph":
    step = captured(step)

for number in range(STEPS):
    if at_fault and fault == "late":
        time.sleep(0.05)
    if fault == "hang" and number == 10:
        signal.alarm(HANG_SECONDS + 4)  # ends it, should torchrun not
        if at_fault:
            time.sleep(HANG_SECONDS)
            os.kill(os.getppid(), signal.SIGTERM)
            signal.pause()
    step()
    torch.cuda.synchronize()

del step  # NCCL does not end while a graph refers to it
distributed.destroy_process_group()
