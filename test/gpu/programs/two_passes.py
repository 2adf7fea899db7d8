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
for _ in range(100):
    torch.autograd.grad(*short, retain_graph=True)  # line 18
    torch.autograd.grad(*long, retain_graph=True)  # line 19
torch.cuda.synchronize()
time.sleep(0.5)  # PyTorch can abort if Python ends while autograd's thread is still tidying up
