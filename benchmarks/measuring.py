"""Timing, and the record of one comparison."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple


class Result(NamedTuple):
    case: str
    ours: float
    peer: str
    theirs: float
    goal: float | None = None
    """The least ratio that the project aims for."""
    unit: str = "s"
    """Seconds, or `B` for bytes."""

    @property
    def ratio(self) -> float:
        """Above one, Opwright is ahead."""
        return self.theirs / self.ours


def best_times(
    calls: Sequence[Callable[[], Any] | timeit.Timer], rounds: int = 15, seconds: float = 0.02
) -> list[float]:
    """The least time per call of each. They take turns, so that a busy moment hits them alike."""
    timers = [call if isinstance(call, timeit.Timer) else timeit.Timer(call) for call in calls]
    for timer in timers:
        timer.timeit(2)
    counts = [max(1, int(seconds / (timer.timeit(3) / 3))) for timer in timers]
    turns = [[timer.timeit(count) / count for timer, count in zip(timers, counts, strict=True)] for _ in range(rounds)]
    return [min(times) for times in zip(*turns, strict=True)]


def compare(
    case: str, ours: Any, peers: Mapping[str, Any], goals: Mapping[str, float] = {}, **how: Any
) -> Iterator[Result]:
    own, *others = best_times([ours, *peers.values()], **how)
    for peer, theirs in zip(peers, others, strict=True):
        yield Result(case, own, peer, theirs, goals.get(peer))


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


# A child's peak memory starts from its parent's, so a small process stands between this one and the measured one.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(json.dumps([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024]))
"""


def process_costs(commands: Sequence[Sequence[str]], rounds: int, in_empty_folder: bool = False) -> list[Cost]:
    """The least time and memory of whole Python processes, given their arguments. They take turns."""

    def cost(arguments: Sequence[str]) -> Cost:
        command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *arguments]
        environment = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"}
        with tempfile.TemporaryDirectory() as folder:
            cwd = folder if in_empty_folder else None
            finished = subprocess.run(command, check=True, capture_output=True, env=environment, cwd=cwd)
        return Cost(*json.loads(finished.stdout))

    turns = [list(map(cost, commands)) for _ in range(rounds)]
    return [Cost(*map(min, zip(*costs, strict=True))) for costs in zip(*turns, strict=True)]


def once(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start
