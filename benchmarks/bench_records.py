"""Reading and grouping a million intervals from each format, describing them, and simulating ten million."""

import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import CASES, process, seconds, table
from core.channel.formats import read_recording, write_recording
from core.channel.grouping import make_record
from core.channel.record import Record
from core.channel.recording import Recording
from core.channel.simulate import simulate
from core.problem import load
from core.types import Json, Matrix
from tests.core.channel.formats import files

MILLION = 1_000_000
TRES, TCRIT = 1e-4, 4e-3


def matrices() -> Iterator[tuple[str, Matrix, int]]:
    for case in ("ch82", "achr", "glyr"):
        problem = load(CASES / f"{case}.toml")
        mechanism = problem.mechanism
        for record in problem.records:
            yield (
                f"{case}, {record.conc:g} M",
                mechanism.q(mechanism.rates(mechanism.guess), record.conc),
                mechanism.n_open,
            )


def inputs(recording: Recording) -> Iterator[tuple[str, bytes, Json]]:
    for format in ("scn", "dwt", "json"):
        yield format, write_recording(recording, format), {}
    dwells = list(zip(recording.durations.tolist(), recording.is_open.astype(int).tolist(), strict=True))
    for name, write in files.WRITERS.items():
        yield name, write([dwells]).encode(), {}
    yield "clampfit, decimal commas", files.with_decimal_commas(files.clampfit([dwells])).encode(), {}
    yield "columns, no header", files.bare(dwells).encode(), {"columns": "level,duration", "time_unit": "ms"}


def read_and_group(data: bytes, options: Json) -> Record:
    return make_record(read_recording(data, **options), conc=1e-7, tres=TRES, tcrit=TCRIT, vectors="chs")


def peak_mb(data: bytes, options: Json) -> float:
    tracemalloc.start()
    read_and_group(data, options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def reading(recording: Recording, path: Path) -> Iterator[tuple[object, ...]]:
    for name, data, options in inputs(recording):
        path.write_bytes(data)
        flags = [text for key, value in options.items() for text in (f"--{key.replace('_', '-')}", value)]
        command = process("openshut", "record", path, "--tres", TRES, "--tcrit", TCRIT, *flags)
        assert command.status == 0
        time = seconds(partial(read_and_group, data, options), 3)
        yield (
            name,
            len(data) / 1e6,
            read_and_group(data, options).n_groups,
            time,
            command.seconds,
            peak_mb(data, options),
        )


def beside_hjcfit(recording: Recording, path: Path) -> Iterator[tuple[object, ...]]:
    import HJCFIT

    from core import read_idealized_bursts

    path.write_bytes(write_recording(recording, "scn"))
    for name, read in (("openshut", read_idealized_bursts), ("hjcfit", HJCFIT.read_idealized_bursts)):
        call = partial(read, str(path), tau=TRES, tcrit=TCRIT)
        yield name, len(call()), seconds(call, 3)


def simulating(path: Path) -> Iterator[tuple[object, ...]]:
    for name, q, n_open in matrices():
        draw = partial(simulate, q, n_open, 10 * MILLION, 1)
        write = partial(lambda draw: path.write_bytes(write_recording(draw(), "scn")), draw)
        yield name, 10 / seconds(draw, 3), 10 / seconds(write, 3)


def main() -> None:
    # Two open and two shut states, with 16 minutes of activity in a million intervals.
    q = np.array([[-5e3, 500, 4500, 0], [200, -1200, 1e3, 0], [6e3, 1e4, -2e4, 4e3], [0, 0, 200, -200]])
    recording = simulate(q, 2, MILLION, 1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "record.scn")
        header = (
            "format",
            "MB",
            "groups",
            "read and group (s)",
            "`openshut record` (s)",
            "memory to read and group (MB)",
        )
        table("A million intervals", header, reading(recording, path))
        table(
            "`read_idealized_bursts`, a million intervals", ("program", "groups", "s"), beside_hjcfit(recording, path)
        )
        header = ("mechanism", "million intervals/s", "with writing the .scn")
        table("Simulating ten million intervals", header, simulating(path))
