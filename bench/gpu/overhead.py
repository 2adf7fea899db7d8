"""Turns the times of interleaved rounds into the share of time that a tool adds."""

from typing import Any, NamedTuple

import numpy as np

# The seconds of one contender's turns: a row for each of its processes, and a column for each round.
Times = Any

RESAMPLES = 400


class Overhead(NamedTuple):
    """All are shares of the baseline's time."""

    median: float
    low: float  # of a 95% interval around the median
    high: float
    mean: float  # has the costs that only some turns pay, as when exact timers trace a graph's nodes

    def __str__(self) -> str:
        return f"{self.median:+7.2%} ({self.low:+.2%} to {self.high:+.2%}), mean {self.mean:+.2%}"

    def verdict(self, limit: float) -> str:
        word = "met" if self.median < limit else "MISSED"
        return f"{word}, within the noise" if self.low < limit < self.high else word


def paired_median(times: Times, baseline: Times) -> float:
    """Compares within each round, since the machine's speed changes from one second to the next."""
    return float(np.median(np.median(times, axis=0) / np.median(baseline, axis=0))) - 1


def overhead(times: Times, baseline: Times) -> Overhead:
    """The interval is a bootstrap over processes as well as rounds: a process can be slow for all its life."""
    generator = np.random.default_rng(0)

    def resampled(count: int) -> Any:
        return generator.integers(count, size=count)

    medians = []
    for _ in range(RESAMPLES):
        rounds = resampled(times.shape[1])
        ours = times[resampled(len(times))]
        theirs = baseline[resampled(len(baseline))]
        medians.append(paired_median(ours[:, rounds], theirs[:, rounds]))
    low, high = np.percentile(medians, [2.5, 97.5])
    return Overhead(paired_median(times, baseline), low, high, times.mean() / baseline.mean() - 1)


def by_process(times: Times, baseline: Times) -> list[float]:
    return [paired_median(times[[row]], baseline) for row in range(len(times))]


def noise_floor(baseline: Times) -> list[float]:
    """Returns what each of the baseline's processes seems to add to the others."""
    return [paired_median(baseline[[row]], np.delete(baseline, row, axis=0)) for row in range(len(baseline))]
