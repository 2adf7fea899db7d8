"""One of two NCCL ranks on one GPU. It checks each all-reduce, launched eagerly or from a graph.

The argument is a file through which the ranks find each other, and RANK says which this is.
"""

import os
import sys

import torch
from torch import distributed

ROUNDS = 40

rank = int(os.environ["RANK"])
# NCCL refuses two ranks on one GPU, unless it takes them for two hosts.
os.environ.update(NCCL_HOSTID=f"host{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1", NCCL_RAS_ENABLE="0")
distributed.init_process_group("nccl", "file://" + sys.argv[1], rank=rank, world_size=2, device_id=torch.device(0))

x = torch.zeros(1 << 16, device="cuda")
distributed.all_reduce(x)  # connects the ranks, which cannot happen in a capture
torch.cuda.synchronize()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    distributed.all_reduce(x)

for number in range(ROUNDS):
    print(f"round {number}.", flush=True)
    x.fill_(number + rank)
    distributed.all_reduce(x)
    x.add_(rank)
    graph.replay()
    once = 2 * number + 1
    assert x.eq(2 * once + 1).all(), f"round {number} gave {x}"

del graph  # NCCL does not end while a graph refers to it
distributed.destroy_process_group()
print("all were right")
