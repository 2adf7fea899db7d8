"""How near light timers come to exact ones. Two processes, one in each mode, take turns at the same work."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import harness

COMPARE = os.path.join(os.environ["GPU_EXPORTER_ROOT"], "build", "gpu", "compare")
MODES = ("light", "exact")


class Work(NamedTuple):
    workload: str  # a function of workloads.py
    units: int  # the tokens or steps of a turn


WORKS = {
    "decoding": Work("decoding", 64),
    "training": Work("small_training", 16),
    "resnet": Work("resnet_training", 16),
    "flax": Work("flax_training", 50),
}

Pair = dict[str, harness.Worker]  # by mode


def recording(folder: Path, title: str, mode: str) -> str:
    return str(folder / f"{title}-{mode}.gpulog.gz")


def start(title: str, folder: Path) -> Pair:
    """Timers are paused at first, since all processes warm up at once and stretch each other's kernels."""
    pair = {}
    for mode in MODES:
        flags = ["--timers", mode, "--record", recording(folder, title, mode)]
        pair[mode] = harness.Worker(f"{title} {mode}", flags, env={"GPULOG_TIMERS": "paused"})
        pair[mode].send("prepare", warm_up_turns=2, **WORKS[title]._asdict())
    return pair


def take_turns(pair: Pair, seconds: float) -> int:
    """Returns how many turns each process had, which is as many as fill the seconds under light timers."""
    for mode, worker in pair.items():
        worker.control("--timers", mode)
        worker.await_mode(mode)
    turns = 0
    while seconds > 0:
        seconds -= pair["light"].turn()
        pair["exact"].turn()
        turns += 1
    return turns


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/gpu/run accuracy", description=__doc__)
    parser.add_argument("--works", nargs="+", choices=WORKS, default=list(WORKS))
    parser.add_argument("--seconds", type=float, default=15, help="of each work in each mode")
    parser.add_argument("--keep", type=Path, help="a folder for the recordings")
    return parser.parse_args()


def main(scratch: Path) -> int:
    arguments = parse_arguments()
    folder = arguments.keep or scratch
    folder.mkdir(parents=True, exist_ok=True)
    pairs = {title: start(title, folder) for title in dict.fromkeys(arguments.works)}
    everyone = [worker for pair in pairs.values() for worker in pair.values()]
    failed = False
    try:
        ready = set(harness.answering(everyone))
        for title, pair in pairs.items():
            try:
                if not ready.issuperset(pair.values()):
                    raise harness.Failed(f"{title} did not start")
                turns = take_turns(pair, arguments.seconds)
                harness.stop(list(pair.values()))
                print(f"{title}: {turns * WORKS[title].units} tokens or steps", flush=True)
                subprocess.run([COMPARE, *(recording(folder, title, mode) for mode in MODES)], check=True)
            except (harness.Failed, subprocess.CalledProcessError) as failure:
                print(f"FAILED: {failure}", flush=True)
                failed = True
    finally:
        harness.stop(everyone)
    return int(failed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
