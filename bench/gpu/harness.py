"""Starts processes of worker.py, bare or under a tool, and gives them orders."""

import contextlib
import functools
import json
import os
import re
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

BINARY = os.environ["GPU_EXPORTER_BINARY"]

ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONWARNINGS": "ignore",
    "HF_HUB_OFFLINE": "1",
    "TRANSFORMERS_VERBOSITY": "error",
    # A pool of threads or compilers in each of so many processes would only crowd the cores.
    "OMP_NUM_THREADS": "1",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
}

# Seconds after which a process counts as stuck.
SETUP_LIMIT = 150
TURN_LIMIT = 15


class Failed(Exception):
    """A process raised an exception, ended, or got stuck."""


@functools.cache
def reserve_core() -> int:
    """Returns the core on which all turns run. It moves this process, and so all that it starts, off that core."""
    cores = os.sched_getaffinity(0)
    reserved = max(cores)
    siblings = Path(f"/sys/devices/system/cpu/cpu{reserved}/topology/thread_siblings_list").read_text()
    spare = cores - {int(number) for number in re.findall(r"\d+", siblings)}
    os.sched_setaffinity(0, spare or cores)
    return reserved


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


class Worker:
    """A process of worker.py. With `run_flags` it is under `gpu-exporter run`."""

    def __init__(self, name: str, run_flags: Sequence[str] | None, env: Mapping[str, str]) -> None:
        self.name = name
        self.folder = tempfile.mkdtemp(prefix="gpu-bench-", dir="/dev/shm")
        self.address = free_address()
        command = [sys.executable, str(Path(__file__).with_name("worker.py")), str(reserve_core())]
        if run_flags is not None:
            run = [BINARY, "run", "--no-device", "--quiet", "--dir", self.folder, "--web.listen-address", self.address]
            command = [*run, *run_flags, "--", *command]
        self.process = subprocess.Popen(
            command, env={**os.environ, **ENVIRONMENT, **env}, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )

    def send(self, method: str, **arguments: Any) -> None:
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):  # answer() reports it
            self.process.stdin.write(json.dumps([method, arguments]).encode() + b"\n")

    def answer(self, limit: float) -> float:
        assert self.process.stdout
        readable, _, _ = select.select([self.process.stdout], [], [], limit)
        if not readable:
            self.process.kill()
            raise Failed(f"{self.name} got stuck")
        line = self.process.stdout.readline()
        if not line:
            raise Failed(f"{self.name} has ended")
        seconds = json.loads(line)
        if seconds is None:
            raise Failed(f"{self.name} raised an exception")
        return float(seconds)

    def turn(self, profiled: bool = False, with_stack: bool = False) -> float:
        self.send("turn", profiled=profiled, with_stack=with_stack)
        return self.answer(TURN_LIMIT)

    def control(self, *flags: str) -> None:
        result = subprocess.run([BINARY, "control", "--dir", self.folder, *flags], capture_output=True, text=True)
        if result.returncode != 0:
            raise Failed(f"control of {self.name}: {result.stderr}")

    def modes(self) -> list[str]:
        """Returns the mode of each process whose timers are running, as the exporter shows it."""
        try:
            with urllib.request.urlopen(f"http://{self.address}/metrics", timeout=TURN_LIMIT) as response:
                metrics = response.read().decode()
        except OSError as error:
            raise Failed(f"the exporter of {self.name}: {error}") from error
        return re.findall(r'^gpu_workload_timed_processes\{.*mode="(\w+)".*\} [1-9]', metrics, re.MULTILINE)

    def await_mode(self, mode: str) -> None:
        deadline = time.monotonic() + TURN_LIMIT
        while (modes := self.modes()) != [mode]:
            if time.monotonic() > deadline:
                raise Failed(f"{self.name} should have {mode} timers, and has {modes or 'none'}")
            time.sleep(0.05)


def answering(workers: Iterable[Worker]) -> list[Worker]:
    """Waits for the answers to orders that run side by side, and returns the workers that succeeded."""
    deadline = time.monotonic() + SETUP_LIMIT
    succeeded = []
    for worker in workers:
        try:
            worker.answer(max(0, deadline - time.monotonic()))
            succeeded.append(worker)
        except Failed as failure:
            print(f"FAILED: {failure}", flush=True)
    return succeeded


def stop(workers: Sequence[Worker]) -> None:
    """Ends the workers side by side, and waits until their exporters have written their files."""
    for worker in workers:
        assert worker.process.stdin
        worker.process.stdin.close()
    deadline = time.monotonic() + TURN_LIMIT
    for worker in workers:
        try:
            worker.process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            print(f"FAILED: {worker.name} did not end", flush=True)
            worker.process.kill()
        shutil.rmtree(worker.folder, ignore_errors=True)
