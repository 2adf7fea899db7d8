"""What kernel timers cost. Long-lived processes take short turns on one core, in a new order each round."""

import argparse
import os
import random
import sys
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import harness
import numpy as np
import overhead

BUILT = os.path.join(os.environ["GPU_EXPORTER_ROOT"], "build", "gpu")

LEAST_ROUNDS = 5
ENDING_SECONDS = 5  # that the processes take to exit
REGIONS_LIMIT = 1.25  # times the cost of the same timers without regions


class Contender(NamedTuple):
    timers: str | None = None  # the mode of `gpu-exporter run`, if it is under that
    flags: Sequence[str] = ()
    env: Mapping[str, str] = {}
    metered: bool = False
    profiled: bool = False
    with_stack: bool = False
    replicated: bool = False  # its cost is as small as the differences between processes, so it needs several
    every: int = 1  # it has a turn in one round of so many


CONTENDERS = {
    "bare": Contender(replicated=True),
    "discarding": Contender(env={"CUDA_INJECTION64_PATH": os.path.join(BUILT, "discard.so")}),
    "callbacks": Contender(env={"CUDA_INJECTION64_PATH": os.path.join(BUILT, "callbacks.so")}, replicated=True),
    "torch.profiler": Contender(profiled=True, every=4),  # it takes longer to stop than a turn lasts
    "torch.profiler+stacks": Contender(profiled=True, with_stack=True, every=8),
    "light": Contender("light", replicated=True),
    "light-stacks": Contender("light", env={"GPULOG_STACKS": "0"}, replicated=True),
    "exact": Contender("exact", replicated=True),
    "light+blame": Contender("light", env={"GPULOG_BLAME": "1"}),
    "light+nvtx": Contender("light", flags=["--nvtx"], replicated=True),
    "exact+nvtx": Contender("exact", flags=["--nvtx"]),
    "light+meters": Contender("light", metered=True, replicated=True),
    "exact+meters": Contender("exact", metered=True),
}
TOOLS = ("bare", "callbacks", "discarding", "torch.profiler", "torch.profiler+stacks", "light", "light-stacks", "exact")
WITH_REGIONS = ("bare", "light", "light+nvtx", "light+meters", "exact", "exact+nvtx", "exact+meters")

WITH_NVTX = ("bare", "light", "light+nvtx", "exact", "exact+nvtx")
WITH_BLAME = ("bare", "light", "light+blame")


class Work(NamedTuple):
    workload: str  # a function of workloads.py
    units: int  # in a turn
    unit: str
    warm_up_turns: int  # of light timers, which time more of a kernel's first launches
    weight: float  # its part of the time that is left for rounds
    setup_seconds: float  # to keep free for it
    limit: float | None = None  # the target for light timers
    limit_of_discarding: float | None = None  # and as a part of what the discarding library adds
    contenders: Sequence[str] = TOOLS
    after_exact: bool = False  # first, light timers are exact for a second


# Works run in this order. What exact timers leave behind stays, so those with after_exact come last.
WORKS = {
    "decoding": Work("decoding", 8, "token", 16, weight=30, setup_seconds=6, limit=0.04, limit_of_discarding=1 / 3),
    "graphs": Work("piecewise_graphs", 40, "pass", 30, weight=4, setup_seconds=2, limit=0.08),
    "training": Work(
        "small_training", 4, "step", 50, weight=18, setup_seconds=6, limit=0.04, limit_of_discarding=1 / 3
    ),
    "stream": Work("tiny_kernels", 5000, "kernel", 2, weight=3, setup_seconds=1),
    "step": Work("large_training", 2, "step", 12, weight=18, setup_seconds=12, limit=0.005),
    "regions": Work("annotated_decoding", 8, "token", 16, weight=28, setup_seconds=8, contenders=WITH_REGIONS),
    "operators": Work(
        "decoding_with_operator_ranges", 8, "token", 16, weight=20, setup_seconds=8, contenders=WITH_NVTX
    ),
    "compiled": Work("compiled_decoding", 64, "token", 8, weight=20, setup_seconds=32, limit=0.02),
    "blame": Work("tiny_kernels", 5000, "kernel", 2, weight=3, setup_seconds=1, contenders=WITH_BLAME),
    "decoding-blame": Work("decoding", 8, "token", 16, weight=10, setup_seconds=6, contenders=WITH_BLAME),
    "decoding-after-exact": Work(
        "decoding", 8, "token", 2, weight=12, setup_seconds=5, contenders=("bare", "light"), after_exact=True
    ),
    "graphs-after-exact": Work(
        "piecewise_graphs", 40, "pass", 30, weight=2, setup_seconds=3, contenders=("bare", "light"), after_exact=True
    ),
}

Field = dict[harness.Worker, str]  # each process, and the name of its contender


def start(names: Sequence[str], replicas: int) -> Field:
    field = {}
    for name in names:
        contender = CONTENDERS[name]
        run_flags = ["--timers", contender.timers, *contender.flags] if contender.timers else None
        for number in range(replicas if contender.replicated else 1):
            worker = harness.Worker(f"{name} {number + 1}", run_flags, contender.env)
            worker.send("load")
            field[worker] = name
    return field


def prepare(field: Field, work: Work) -> Field:
    """Has all processes build a workload and warm up side by side, and returns those that did."""
    for worker, name in field.items():
        contender = CONTENDERS[name]
        options = {"metered": True} if contender.metered else {}
        turns = work.warm_up_turns if contender.timers == "light" else 2
        worker.send("prepare", workload=work.workload, warm_up_turns=turns, units=work.units, **options)
    return {worker: field[worker] for worker in harness.answering(field)}


def go_exact_for_a_second(worker: harness.Worker) -> None:
    worker.control("--timers", "exact", "--for", "1s")
    worker.await_mode("exact")
    worker.turn()


def check_timers(field: Field) -> None:
    """Timers that had stepped aside, or had changed their mode, would give a figure for something else."""
    for worker, name in field.items():
        mode = CONTENDERS[name].timers
        if mode:
            worker.await_mode(mode)


def measure(field: Field, seconds: float) -> dict[str, overhead.Times]:
    end = time.monotonic() + seconds
    turns: dict[harness.Worker, list[float]] = {worker: [] for worker in field}
    rounds = 0
    while rounds < LEAST_ROUNDS or time.monotonic() < end:
        for worker in random.sample(list(field), len(field)):
            contender = CONTENDERS[field[worker]]
            if rounds % contender.every == 0:
                turns[worker].append(worker.turn(contender.profiled, contender.with_stack))
        rounds += 1
    return {name: np.array([turns[w] for w in field if field[w] == name]) for name in field.values()}


def targets(name: str, work: Work, added: Mapping[str, overhead.Overhead]) -> dict[str, float]:
    """Returns the most that a contender may add, by the words for each of its targets."""
    limits = {}
    if name == "light" and work.limit:
        limits[f"under {work.limit:.1%}"] = work.limit
    if name == "light" and work.limit_of_discarding and "discarding" in added:
        limits[f"{work.limit_of_discarding:.2f} of discarding"] = work.limit_of_discarding * added["discarding"].median
    mode, _, regions = name.partition("+")
    if regions not in ("", "blame", "stacks") and mode in added:
        limits[f"{REGIONS_LIMIT} times {mode}"] = REGIONS_LIMIT * added[mode].median
    return limits


def percentages(shares: Sequence[float]) -> str:
    return " ".join(f"{share:+.2%}" for share in shares)


def report(work: Work, times: dict[str, overhead.Times]) -> None:
    bare = times.pop("bare", None)
    if bare is None or len(bare) < 2:
        raise harness.Failed("there are not two bare processes to compare with")
    microseconds = np.median(bare) * 1e6 / work.units
    print(f"  {'bare':23}{microseconds:,.2f} us a {work.unit}, in {bare.shape[1]} rounds")
    print(f"  {'noise floor':23}each bare process against the others: {percentages(overhead.noise_floor(bare))}")

    baselines = {name: bare[:, :: CONTENDERS[name].every] for name in times}
    added = {name: overhead.overhead(times[name], baselines[name]) for name in times}
    for name in times:
        notes = [str(added[name])]
        if len(times[name]) > 1:
            notes.append("by process " + percentages(overhead.by_process(times[name], baselines[name])))
        for words, limit in targets(name, work, added).items():
            notes.append(f"{words}: {added[name].verdict(limit)}")
        print(f"  {name:23}{'; '.join(notes)}", flush=True)


def seconds_for_rounds(works: Sequence[Work], deadline: float) -> float:
    """Returns how long the first of the works that are left may be measured, now that it is set up."""
    left = deadline - time.monotonic() - sum(work.setup_seconds for work in works[1:])
    return left * works[0].weight / sum(work.weight for work in works)


def run_first(works: Sequence[Work], everyone: Field, deadline: float) -> None:
    work = works[0]
    began = time.monotonic()
    entered = {worker: name for worker, name in everyone.items() if name in work.contenders}
    try:
        field = prepare(entered, work)
        for worker, name in field.items():
            if work.after_exact and name == "light":
                go_exact_for_a_second(worker)
        check_timers(field)
        print(f"  {'set up in':23}{time.monotonic() - began:.0f} s", flush=True)
        report(work, measure(field, seconds_for_rounds(works, deadline)))
        if len(field) < len(entered):
            raise harness.Failed("some processes took no part")
    finally:
        for worker in entered:
            worker.send("release")
        for worker in entered.keys() - harness.answering(entered):
            del everyone[worker]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/gpu/run timers", description=__doc__)
    parser.add_argument("--works", nargs="+", choices=WORKS, default=list(WORKS))
    parser.add_argument("--contenders", nargs="+", choices=CONTENDERS, default=list(CONTENDERS), help="besides bare")
    parser.add_argument("--seconds", type=float, default=270, help="for the whole run; more seconds give more rounds")
    parser.add_argument("--replicas", type=int, default=3, help="processes of bare and of each that needs several")
    arguments = parser.parse_args()
    if arguments.replicas < 2:
        parser.error("the noise floor takes at least 2 replicas")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    began = time.monotonic()
    deadline = began + arguments.seconds - ENDING_SECONDS
    titles = [title for title in WORKS if title in arguments.works]
    works = [WORKS[title] for title in titles]
    chosen = {"bare", *arguments.contenders} & {name for work in works for name in work.contenders}

    started = start([name for name in CONTENDERS if name in chosen], arguments.replicas)
    try:
        field = {worker: started[worker] for worker in harness.answering(started)}
        failed = len(field) < len(started)
        print(f"{len(field)} processes started in {time.monotonic() - began:.0f} s.")
        print("Time added to bare: the median of the rounds, its 95% interval, and the mean.")
        for number, title in enumerate(titles):
            print(title, flush=True)
            try:
                run_first(works[number:], field, deadline)
            except harness.Failed as failure:
                print(f"FAILED: {failure}", flush=True)
                failed = True
    finally:
        harness.stop(list(started))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
