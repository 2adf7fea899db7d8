"""A Triton matrix product. As a program, it runs its PTX before and after `gpu-exporter instrument`."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import triton
import triton.language as tl

BLOCK = 64


@triton.jit
def matmul(a, b, c, n: tl.constexpr, block: tl.constexpr):  # type: ignore[no-untyped-def]
    rows = tl.program_id(0) * block + tl.arange(0, block)
    columns = tl.program_id(1) * block + tl.arange(0, block)
    total = tl.zeros((block, block), tl.float32)
    for start in range(0, n, block):
        k = start + tl.arange(0, block)
        left = tl.load(a + rows[:, None] * n + k[None, :])
        right = tl.load(b + k[:, None] * n + columns[None, :])
        total += tl.dot(left, right)
    tl.store(c + rows[:, None] * n + columns[None, :], total)


def operands(n: int) -> tuple[Any, Any, Any]:
    """Returns two random matrices, and one of zeros for their product."""
    torch.manual_seed(1)
    a, b = torch.randn(2, n, n, device="cuda", dtype=torch.float16)
    return a, b, torch.zeros(n, n, device="cuda")


def grid(a: Any) -> tuple[int, int]:
    return len(a) // BLOCK, len(a) // BLOCK


def launch(a: Any, b: Any, c: Any) -> Any:
    """Sets c to the product of a and b, and returns the compiled kernel."""
    return matmul[grid(a)](a, b, c, len(a), BLOCK)


def count_parameters(ptx: str) -> int:
    signature = ptx.split(".entry")[1].split(")")[0]
    return signature.count(".param")


def instrumented(exporter: str, a: Any, b: Any, c: Any) -> Callable[[], None]:
    """Launches the kernel once. Returns a launch of its rewritten PTX, with the same grid and arguments."""
    import cupy

    kernel = launch(a, b, c)
    ptx = kernel.asm["ptx"]
    with tempfile.TemporaryDirectory() as folder:
        before = Path(folder, "matmul.ptx")
        after = Path(folder, "probed.ptx")
        before.write_text(ptx)
        subprocess.run([exporter, "instrument", before, "-o", after], check=True)
        function = cupy.RawModule(path=str(after)).get_function("matmul")

    shared_bytes = kernel.metadata.shared
    function.max_dynamic_shared_size_bytes = shared_bytes

    pointers = [a.data_ptr(), b.data_ptr(), c.data_ptr()]
    pointers += [0] * (count_parameters(ptx) - len(pointers))  # Triton adds pointers to scratch memory
    args = tuple(cupy.uint64(pointer) for pointer in pointers)
    blocks = grid(a)
    threads = (32 * kernel.metadata.num_warps,)
    return lambda: function(blocks, threads, args, shared_mem=shared_bytes)


if __name__ == "__main__":
    x, y, product = operands(512)
    launch_instrumented = instrumented(sys.argv[1], x, y, product)
    expected = product.clone()
    product.zero_()
    launch_instrumented()
    same = torch.equal(product, expected) and bool(product.any())
    print("same" if same else "different")
