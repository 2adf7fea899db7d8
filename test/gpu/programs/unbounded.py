"""Launches PTX that has no launch bounds with the largest block that it takes, before and after `instrument`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import cupy

ACCUMULATORS = ", ".join(f"%r{i}" for i in range(128))

# Each thread stores a 1 in a tile, and then every element of the tile's product with itself is 8.
PRODUCT = f"""
mov.u32 %at, %tid.x; mov.u32 %tile, tile; mad.lo.u32 %at, %at, 4, %tile; st.shared.f32 [%at], 0f3F800000;
fence.proxy.async; bar.sync 0;
shr.u32 %tile, %tile, 4; cvt.u64.u32 %descriptor, %tile;
wgmma.fence.sync.aligned;
wgmma.mma_async.sync.aligned.m64n256k8.f32.tf32.tf32 {{{ACCUMULATORS}}}, %descriptor, %descriptor, 0, 1, 1;
wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
red.global.add.f32 [%out], %r127;
"""
COUNT = "red.global.add.f32 [%out], 0f3F800000;"

# By name: what comes before the kernel, its directives, its body, and a block's threads.
KERNELS = {
    "product": ("", "", PRODUCT, 384),
    "borrowing": ("", "", PRODUCT.replace("%at", "%r0"), 384),
    "high_cap": ("", ".maxnreg 128", COUNT, 1024),
    "full_constants": (".visible .const .b32 table[16384];", "", COUNT, 1024),
}


def total(path: Path, name: str, threads: int) -> float:
    out = cupy.zeros(1, cupy.float32)
    cupy.RawModule(path=str(path)).get_function(name)((2,), (threads,), (out,))
    return float(out[0])


with tempfile.TemporaryDirectory() as folder:
    for name, (outside, directives, body, threads) in KERNELS.items():
        before = Path(folder, f"{name}.ptx")
        after = Path(folder, f"{name}-probed.ptx")
        before.write_text(f""".version 8.0\n.target sm_90a\n.address_size 64\n{outside}
            .visible .entry {name}(.param .u64 out) {directives} {{
            .reg .b32 %r<128>, %at, %tile; .reg .b64 %out, %descriptor; .shared .align 128 .b8 tile[4096];
            ld.param.u64 %out, [out]; {body} ret; }}""")
        subprocess.run([sys.argv[1], "instrument", before, "-o", after], check=True)
        print(name, total(before, name, threads), total(after, name, threads))
