"""What the benchmarks share: where the inputs are, timers, and Markdown tables."""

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
    start = time.perf_counter()
    child = subprocess.Popen(
        [BIN / program, *map(str, args)], cwd=cwd, env=os.environ | (env or {}), stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return Process(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, child.returncode
    )


def scalcs_sample(name: str) -> Mechanism:
    made = getattr(samples, name)()
    return made[0] if isinstance(made, tuple) else made


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as it arrives, with floats to three figures."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = (f"{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
