"""One of two ranks on one GPU, under torchrun. The arguments are the steps, and the one at which rank 1 stalls."""

import os
import signal
import sys

import torch
from data import Shards
from model import LanguageModel
from torch import distributed
from torch.nn import functional

VOCABULARY = 4096
STALL_SECONDS = 17

steps = int(sys.argv[1])
stall_at = int(sys.argv[2]) if sys.argv[2:] else None
rank = int(os.environ["RANK"])
# NCCL refuses two ranks on one GPU, unless it takes them for two hosts.
os.environ.update(NCCL_HOSTID=f"host{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1", NCCL_RAS_ENABLE="0")
distributed.init_process_group("nccl", device_id=torch.device(0))

with torch.device("cuda"):
    model = LanguageModel(VOCABULARY, width=512, layers=4).bfloat16()
model = torch.nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
shards = Shards(VOCABULARY, (64, 2048), stall_at if rank == 1 else None, STALL_SECONDS)

for _ in range(steps):
    signal.alarm(STALL_SECONDS + 3)  # ends a rank that is stuck for good
    tokens = shards.next_batch()
    scores = model(tokens)
    loss = functional.cross_entropy(scores.flatten(0, 1), tokens.roll(-1, 1).flatten())
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    last_loss = loss.item()

print(f"loss {last_loss:.3f}")
distributed.destroy_process_group()
