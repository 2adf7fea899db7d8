"""Two backward passes with no other launch between them. The second takes three times as long."""

import time

import torch


def graph(layers):
    x = torch.ones(1 << 25, device="cuda", requires_grad=True)
    y = x
    for _ in range(layers):
        y = y.sin()
    return y, x, torch.ones_like(y)


short, long = graph(4), graph(12)
began = time.time()
while time.time() - began < 3:
    torch.autograd.grad(*short, retain_graph=True)  # line 19
    torch.autograd.grad(*long, retain_graph=True)  # line 20
torch.cuda.synchronize()
