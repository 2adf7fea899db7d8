"""Three children of multiprocessing launch 1,000 kernels each, and end at once in ways that run no exit handler."""

import multiprocessing
import os
import signal

import torch

LAUNCHES = 1000


def child(operation: str, last_signal: int) -> None:
    x = torch.zeros(1024, device="cuda")
    for _ in range(LAUNCHES):
        getattr(x, operation)()
    torch.cuda.synchronize()
    os.kill(os.getpid(), last_signal)


# Signal 0 is none. That child returns, and multiprocessing calls _exit.
endings = {"sin_": 0, "cos_": signal.SIGTERM, "tanh_": signal.SIGKILL}
children = [multiprocessing.get_context("fork").Process(target=child, args=ending) for ending in endings.items()]
for process in children:
    process.start()
for process in children:
    process.join()
print(*(process.exitcode for process in children))
