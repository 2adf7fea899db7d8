"""`work` holds an H100 idle and then multiplies matrices. `energy` prints the board's joules for each line of input."""

import sys
import time

SIZE = 8192
FLOPS_IN_A_CYCLE = 4096  # of one multiprocessor's tensor cores on Hopper, in dense bf16


def board():
    import pynvml

    pynvml.nvmlInit()
    return pynvml, pynvml.nvmlDeviceGetHandleByIndex(0)


def energy():
    nvml, handle = board()
    print("ready", flush=True)
    for _ in sys.stdin:
        print(nvml.nvmlDeviceGetTotalEnergyConsumption(handle) / 1000, flush=True)


def work():
    """Prints the seconds for which it held the GPU, kept it busy, and would have needed at its peak."""
    import torch

    began = time.monotonic()
    a, b, c = torch.randn(3, SIZE, SIZE, device="cuda", dtype=torch.bfloat16)
    torch.mm(a[:64], b)  # loads cuBLAS
    time.sleep(12)

    bursts = [6000] + [200] * 10
    busy = 0.0
    for products in bursts:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(products):
            torch.mm(a, b, out=c)
        end.record()
        end.synchronize()
        busy += start.elapsed_time(end) / 1000
        time.sleep(0.4)

    nvml, handle = board()
    hertz = 1e6 * nvml.nvmlDeviceGetMaxClockInfo(handle, nvml.NVML_CLOCK_SM)
    peak = FLOPS_IN_A_CYCLE * torch.cuda.get_device_properties(0).multi_processor_count * hertz
    print(time.monotonic() - began, busy, sum(bursts) * 2 * SIZE**3 / peak)


{"energy": energy, "work": work}[sys.argv[1]]()
