"""A graph that holds one kernel twice, from two lines, and is replayed from a third. The second takes far longer."""

import time

import torch

small = torch.ones(1 << 20, device="cuda")
large = torch.ones(1 << 27, device="cuda")
small.sin_()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    small.sin_()
    large.sin_()  # line 13

began = time.time()
while time.time() - began < 3:
    graph.replay()  # line 17
    torch.cuda.synchronize()
