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
    rows, columns = tl.program_id(0) * block + tl.arange(0, block), tl.program_id(1) * block + tl.arange(0, block)
    total = tl.zeros((block, block), tl.float32)
    for start in range(0, n, block):
        k = start + tl.arange(0, block)
        total += tl.dot(tl.load(a + rows[:, None] * n + k[None, :]), tl.load(b + k[:, None] * n + columns[None, :]))
    tl.store(c + rows[:, None] * n + columns[None, :], total)


def operands(n: int) -> tuple[Any, Any, Any]:
    torch.manual_seed(1)
    a, b = torch.randn(2, n, n, device="cuda", dtype=torch.float16)
    return a, b, torch.zeros(n, n, device="cuda")


def launch(a: Any, b: Any, c: Any) -> Any:
    return matmul[len(a) // BLOCK, len(a) // BLOCK](a, b, c, len(a), BLOCK)


def product(a: Any, b: Any, c: Any) -> Any:
    launch(a, b, c)
    return c


def instrumented(exporter: str, a: Any, b: Any, c: Any) -> Callable[[], None]:
    """Returns a launch of the rewritten PTX, with the original's grid and arguments."""
    import cupy

    kernel = launch(a, b, c)
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "matmul.ptx"), Path(folder, "probed.ptx")
        before.write_text(kernel.asm["ptx"])
        subprocess.run([exporter, "instrument", before, "-o", after], check=True)
        function = cupy.RawModule(path=str(after)).get_function("matmul")
    function.max_dynamic_shared_size_bytes = shared = kernel.metadata.shared
    scratch = kernel.asm["ptx"].split(".entry")[1].split(")")[0].count(".param") - 3
    args = tuple(cupy.uint64(p) for p in [a.data_ptr(), b.data_ptr(), c.data_ptr(), *[0] * scratch])
    grid, threads = (len(a) // BLOCK, len(a) // BLOCK), (32 * kernel.metadata.num_warps,)
    return lambda: function(grid, threads, args, shared_mem=shared)


if __name__ == "__main__":
    x, y, z = operands(512)
    again = instrumented(sys.argv[1], x, y, z)
    expected = z.clone()
    z.zero_()
    again()
    print("same" if torch.equal(z, expected) and bool(z.any()) else "different")
