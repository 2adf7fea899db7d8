"""The readings of host.cpp's "regions", in Python."""

import asyncio
import time
from pathlib import Path

import gpulog


@gpulog.Meter("inner")
def inner() -> None:
    time.sleep(0.02)


@gpulog.Meter("overlapping")
async def overlapping(n: int) -> int:
    await asyncio.sleep(0.001 * n)
    return n


async def together() -> list[int]:
    return list(await asyncio.gather(overlapping(1), overlapping(3), overlapping(2)))


request = gpulog.Meter("request")
with request.next(step=7, traceparent="00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"):
    request.set_attributes({"model": 'm"1\n'})
    inner()
print(f"{request.read():.9f}")

assert asyncio.run(together()) == [1, 3, 2]
assert Path(gpulog.include_dir(), "gpulog.h").is_file()
try:
    request.stop()
except gpulog.Error as error:
    assert "out of order" in str(error)
else:
    raise AssertionError("a second stop passed")
