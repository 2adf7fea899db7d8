"""A long-lived process that runs workloads when harness.py tells it to.

Each line of input names a method of Runner and its arguments, in JSON. The answer is a line with the seconds that it
took, or null if it failed.
"""

import contextlib
import gc
import json
import os
import sys
import time
import traceback
from pathlib import Path
from typing import Any

import workloads


class Runner:
    def __init__(self, turn_core: int) -> None:
        self.turn_cores = {turn_core}
        self.spare_cores = os.sched_getaffinity(0)
        self.workload: workloads.Turn = lambda: None

    def load(self) -> float:
        """Imports what takes seconds, so that all processes can do that at once."""
        start = time.perf_counter()
        import torch
        from transformers import LlamaForCausalLM  # noqa: F401

        torch.cuda.synchronize()
        return time.perf_counter() - start

    def prepare(self, workload: str, warm_up_turns: int, **arguments: Any) -> float:
        start = time.perf_counter()
        self.pin(self.spare_cores)
        self.workload = getattr(workloads, workload)(**arguments)
        for _ in range(warm_up_turns):
            self.workload()
        gc.freeze()  # so that a collection after each turn is quick
        return time.perf_counter() - start

    def turn(self, profiled: bool = False, with_stack: bool = False) -> float:
        with profiler(with_stack) if profiled else contextlib.nullcontext():
            self.pin(self.turn_cores)
            gc.disable()
            start = time.perf_counter()
            self.workload()
            elapsed = time.perf_counter() - start
            gc.enable()
        gc.collect()
        return elapsed

    def release(self) -> float:
        """Gives the workload's memory on the GPU back, for the next workload of all processes."""
        import torch

        start = time.perf_counter()
        self.pin(self.spare_cores)
        self.workload = lambda: None
        torch.compiler.reset()
        gc.unfreeze()
        gc.collect()
        torch.cuda.empty_cache()
        return time.perf_counter() - start

    def pin(self, launching_cores: set[int]) -> None:
        """Moves the threads that launch to the given cores, and all others, such as a tool's, to the spare ones.

        The main thread sleeps while autograd's runs, so one core is enough for both.
        """
        for task in Path("/proc/self/task").iterdir():
            thread = int(task.name)
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # the thread has ended
                launches = thread == os.getpid() or (task / "comm").read_bytes().startswith(b"pt_autograd")
                os.sched_setaffinity(thread, launching_cores if launches else self.spare_cores)


def profiler(with_stack: bool) -> Any:
    """Stacks need the activity of the CPU too."""
    import torch

    if with_stack:
        return torch.profiler.profile(with_stack=True)
    return torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a framework prints is no answer
    runner = Runner(turn_core=int(sys.argv[1]))
    for line in sys.stdin:
        method, arguments = json.loads(line)
        try:
            seconds = getattr(runner, method)(**arguments)
        except Exception:
            traceback.print_exc()
            seconds = None
        print(json.dumps(seconds), file=answers, flush=True)


if __name__ == "__main__":
    main()
