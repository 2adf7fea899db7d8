"""A thousand healthy additions, and then the incident that the argument names. One is a ResNet-50 that crashes."""

import os
import signal
import sys
import time

import torch
import triton
import triton.language as tl
from triton.language.extra.cuda import globaltimer

FAR_AWAY = 1 << 40


@triton.jit
def guilty_store(pointer, offset):
    tl.store(pointer + offset + tl.arange(0, 32), 1.0)


@triton.jit
def misaligned_store(pointer):
    odd = (pointer.to(tl.int64) + 1).to(pointer.dtype)
    tl.store(odd + tl.arange(0, 32), 1.0)


@triton.jit
def spin_kernel(pointer, nanoseconds):
    """Goes by the wall clock, so that it ends in time on a GPU that it has to share."""
    now = globaltimer()
    end = now + nanoseconds
    while now < end:
        now = globaltimer()
    tl.store(pointer, 1.0)


def spin_for(seconds):
    spin_kernel[(1,)](x, seconds * 10**9)


def store(offset):
    guilty_store[(1,)](x, offset)


def illegal():
    store(FAR_AWAY)
    x.mul_(2)


def misaligned():
    """Each multiprocessor raises an exception of its own."""
    misaligned_store[(512,)](x)


def assert_among_many():
    """The guilty kernel has run before, so nothing sets it apart from those around it."""
    x.mul_(1)
    for _ in range(3):
        x[:32].index_copy_(0, index, source)
    torch.cuda.synchronize()
    time.sleep(1.5)
    torch.cuda._sleep(10_000_000)
    for _ in range(10):
        x.add_(1)
    x[:32].index_copy_(0, bad_index, source)
    for _ in range(10):
        x.mul_(1)


def illegal_in_graph():
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.add_(1)
        store(FAR_AWAY)
    graph.replay()
    x.mul_(2)


def device_assert():
    embedding = torch.nn.Embedding(10, 8).cuda()
    embedding(bad_index)
    x.mul_(2)


def out_of_memory():
    held = torch.empty(2 << 30, dtype=torch.uint8, device="cuda")
    torch.empty(200 << 30, dtype=torch.uint8, device=held.device)


def survived_out_of_memory():
    try:
        out_of_memory()
    except torch.OutOfMemoryError:
        x.add_(1)


def terminated():
    spin_for(3)
    os.kill(os.getpid(), signal.SIGTERM)


def spin():
    print("spinning", flush=True)
    spin_for(12)


def persistent():
    """A kernel runs for 12 s beside a server that has nothing to do."""
    with torch.cuda.stream(torch.cuda.Stream()):
        spin_for(12)
        while not torch.cuda.current_stream().query():
            time.sleep(0.1)


def resnet():
    import torchvision

    model = torchvision.models.resnet50().cuda()
    images = torch.randn(32, 3, 224, 224, device="cuda")
    for step in range(20):
        loss = model(images).square().mean()
        if step == 12:
            store(FAR_AWAY)
        loss.backward()
        loss.item()


x = torch.zeros(1024, device="cuda")
source = torch.ones(32, device="cuda")
index = torch.arange(32, device="cuda")
bad_index = index + 99
guilty_store.warmup(x, FAR_AWAY, grid=(1,))
spin_kernel.warmup(x, 12 * 10**9, grid=(1,))
for _ in range(1000):
    x.add_(1)
torch.cuda.synchronize()
time.sleep(1)

globals()[sys.argv[1]]()
torch.cuda.synchronize()
