"""Triton kernels of the usual kinds, for `run --probe`. It prints a hash of each one's result."""

import hashlib
from typing import Any

import matmul
import torch
import triton
import triton.language as tl


@triton.jit
def softmax(x, y, columns, block: tl.constexpr):  # type: ignore[no-untyped-def]
    i = tl.arange(0, block)
    start = tl.program_id(0) * columns
    row = tl.load(x + start + i, i < columns, -float("inf"))
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(y + start + i, powers / tl.sum(powers, 0), i < columns)


@triton.jit
def strided(x, y, block: tl.constexpr):  # type: ignore[no-untyped-def]
    i = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(y + i, tl.load(x + i * 32))


@triton.jit
def attention(q, k, v, out, length, width: tl.constexpr, block: tl.constexpr):  # type: ignore[no-untyped-def]
    tile = tl.arange(0, block)[:, None] * width + tl.arange(0, width)[None, :]
    own = tl.program_id(0) * block * width + tile
    queries = tl.load(q + own)
    highest = tl.full((block,), -float("inf"), tl.float32)
    weight = tl.zeros((block,), tl.float32)
    total = tl.zeros((block, width), tl.float32)
    for start in range(0, length, block):
        scores = tl.dot(queries, tl.load(k + start * width + tile).T) * 0.125
        higher = tl.maximum(highest, tl.max(scores, 1))
        powers = tl.exp(scores - higher[:, None])
        decay = tl.exp(highest - higher)
        weight = weight * decay + tl.sum(powers, 1)
        total = tl.dot(powers.to(tl.float16), tl.load(v + start * width + tile), total * decay[:, None])
        highest = higher
    tl.store(out + own, total / weight[:, None])


def time_briefly(launch: Any, quantiles: Any) -> Any:
    return triton.testing.do_bench(launch, warmup=1, rep=1, quantiles=quantiles)


@triton.autotune([triton.Config({"block": size}) for size in (128, 1024)], key=[], do_bench=time_briefly)
@triton.jit
def tuned(x, y, block: tl.constexpr):  # type: ignore[no-untyped-def]
    i = tl.program_id(0) * block + tl.arange(0, block)
    value = tl.load(x + i)
    for _ in tl.static_range(500):
        value = value * 0.999 + 0.5
    tl.store(y + i, value)


@triton.jit
def captured(x, block: tl.constexpr):  # type: ignore[no-untyped-def]
    i = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(x + i, tl.load(x + i) + 1)


@triton.jit
def cooperative(x):  # type: ignore[no-untyped-def]
    tl.store(x + tl.program_id(0), 1.0)


def show(name: str, result: Any) -> None:
    print(name, hashlib.sha256(result.cpu().numpy().tobytes()).hexdigest()[:16])


def main() -> None:
    torch.manual_seed(1)
    x = torch.randn(2048, 1024, device="cuda")
    y = torch.zeros_like(x)

    # Before any other, so that the log too is opened during the capture.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured[(4,)](y, 256)
    graph.replay()
    show("captured", y)

    softmax[(2048,)](x, y, 1000, 1024)
    show("softmax", y)
    strided[(256,)](x, y, 256)
    show("strided", y)
    tuned[lambda config: (x.numel() // config["block"],)](x, y)
    show("tuned", y)
    for _ in range(2):
        cooperative[(8,)](y, launch_cooperative_grid=True)
    show("cooperative", y)

    a, b, product = matmul.operands(128)
    assert "wgmma" in matmul.launch(a, b, product).asm["ptx"] or torch.cuda.get_device_capability() != (9, 0)
    show("matmul", product)

    q, k, v = torch.randn(3, 128, 64, device="cuda", dtype=torch.float16)
    out = torch.empty(128, 64, device="cuda")
    attention[(2,)](q, k, v, out, 128, 64, 64)
    show("attention", out)

    functional = torch.nn.functional
    show("normalized", torch.compile(lambda x: functional.gelu(functional.layer_norm(x, (1024,))))(x))
    rows = torch.randint(0, 2048, (4096,), device="cuda")
    show("gathered", torch.compile(lambda x, rows: x[rows] * 2)(x, rows))


if __name__ == "__main__":
    main()
