"""One of two NCCL ranks on one GPU, which makes a known number of collectives and checks their results.

The arguments are a scenario, and a file through which the ranks find each other. RANK says which this is.
"""

import os
import signal
import statistics
import sys
import time

import torch
from torch import distributed

ELEMENTS = 1 << 16
ROUNDS = 10
LATENESS = 0.2

rank = int(os.environ["RANK"])
peer = 1 - rank


def filled(value, parts=1, dtype=torch.float32):
    return torch.full((parts * ELEMENTS,), value, dtype=dtype, device="cuda")


def all_reduce():
    x = filled(rank + 1)
    distributed.all_reduce(x)
    assert x.eq(3).all()


def operations():
    for _ in range(ROUNDS):
        all_reduce()

        whole = filled(0, 2, torch.bfloat16)
        distributed.all_gather_into_tensor(whole, filled(rank, 1, torch.bfloat16))
        assert whole.float().sum() == ELEMENTS

        part = filled(0, 1, torch.float64)
        distributed.reduce_scatter_tensor(part, filled(1, 2, torch.float64))
        assert part.eq(2).all()

        x = filled(rank, 1, torch.uint8)
        distributed.broadcast(x, 1)
        assert x.eq(1).all()

        x = filled(rank, 1, torch.int64)
        (distributed.send if rank == 0 else distributed.recv)(x, peer)
        assert x.eq(0).all()


def all_to_all():
    for _ in range(ROUNDS):
        x = filled(0, 2)
        distributed.all_to_all_single(x, filled(rank, 2))
        assert x.sum() == ELEMENTS


def arrive_late_on_rank_1():
    torch.cuda.synchronize()
    if rank == 1:
        time.sleep(LATENESS)


def replays(between):
    all_reduce()  # connects the ranks, which cannot happen in a capture
    x = filled(0)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        distributed.all_reduce(x)
    for _ in range(ROUNDS):
        between()
        x.fill_(rank + 1)
        graph.replay()
        assert x.eq(3).all()


def graph():
    replays(arrive_late_on_rank_1)


def mixed():
    replays(all_reduce)


def late():
    all_reduce()
    for _ in range(ROUNDS):
        arrive_late_on_rank_1()
        all_reduce()


def many():
    x = filled(0)
    for _ in range(10 * ROUNDS):
        distributed.all_reduce(x)


def killed():
    all_reduce()
    if rank == 0:
        distributed.all_reduce(filled(0), async_op=True)
    time.sleep(1 + rank)
    os.kill(os.getpid(), signal.SIGKILL)


def cost():
    """Prints the host's nanoseconds for a call: the median of the means of batches."""
    all_reduce()
    x = torch.zeros(256, device="cuda")
    means = []
    for _ in range(12):
        start = time.perf_counter_ns()
        for _ in range(64):
            distributed.all_reduce(x)
        means.append((time.perf_counter_ns() - start) / 64)
        torch.cuda.synchronize()
    print(round(statistics.median(means)))


# NCCL refuses two ranks on one GPU, unless it takes them for two hosts.
os.environ.update(NCCL_HOSTID=f"host{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1", NCCL_RAS_ENABLE="0")
distributed.init_process_group("nccl", "file://" + sys.argv[2], rank=rank, world_size=2, device_id=torch.device(0))
globals()[sys.argv[1]]()
torch.cuda.synchronize()
signal.alarm(15)  # a plugin can keep NCCL from ending
distributed.destroy_process_group()
