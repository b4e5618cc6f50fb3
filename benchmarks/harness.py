"""What the benchmarks share: where the inputs are, timers, and Markdown tables."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from scalcs.mechanism import Mechanism
from scalcs.samples import samples

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
CASES = SHARED / "cases"
BIN = Path(sys.executable).parent

# A child's peak memory starts from its parent's, so the parent has to be small.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print([seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, status])
"""


class Process(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    status: int


def seconds(call: Callable[[], object], repeats: int = 5) -> float:
    """The median wall-clock time of `call`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def process(program: str, *args: object, cwd: Path | None = None, env: dict[str, str] | None = None) -> Process:
    """Run one of the environment's programs to its end, and say what it and its children cost."""
    command = [sys.executable, "-S", "-c", _LAUNCHER, BIN / program, *map(str, args)]
    report = subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), stdout=subprocess.PIPE, check=True)
    return Process(*json.loads(report.stdout))


def scalcs_sample(name: str) -> Mechanism:
    made = getattr(samples, name)()
    return made[0] if isinstance(made, tuple) else made


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as it arrives, with floats to three figures."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = (f"{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
