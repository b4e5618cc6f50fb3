"""Studies made of independent parts, each a loop over rows of numbers: how they run as jobs, and directly.

A job prepares a study's arrays once, runs each part as a task that can stop after any row, and gathers their summaries.
"""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from core.analysis.documents import from_json, provenance, to_json
from core.analysis.steps import RESULT, START, Control, Files, Job, Progress, Slice, Stage, Task
from core.inference.journal import Journal, Paused
from core.types import Json, Matrix, Vector

PREPARED = "prepared.npz"
VERSION = 1

Arrays = Mapping[str, Any]


@dataclass(frozen=True)
class Part:
    """Row i depends on nothing but i, and is None where it cannot be computed. `summarise` gets the other rows.

    A row that climbs does so through the journal that it is given, and can then be paused part way.
    """

    label: str
    size: int
    row: Callable[[int, Journal], Vector | None]
    summarise: Callable[[Matrix], Json]


class Study(Protocol):
    @property
    def parts(self) -> list[Part]: ...

    def result(self, summaries: list[Json]) -> Json: ...


def complete(study: Study) -> Json:
    """Run a study here and now. The result is that of its job, without the specification and provenance."""
    rows = ([row for i in range(part.size) if (row := part.row(i, Journal())) is not None] for part in study.parts)
    summaries = [from_json(_summary(*pair)) for pair in zip(study.parts, rows, strict=True)]
    return from_json(to_json(study.result(summaries)))


def runner(
    prepare: Callable[[Job, Journal], Arrays], build: Callable[[Job, Arrays], Study]
) -> Callable[[Job, Task, bytes | None, Files, Control], Slice]:
    """The `run` of a kind of job, given what to work out once and how to build its study from that."""

    def run(job: Job, task: Task, state: bytes | None, files: Files, control: Control) -> Slice:
        if task == START:
            journal = Journal(state, control.should_stop)
            try:
                arrays = prepare(job, journal)
            except Paused:
                return Slice(state=journal.save())
            tasks = tuple(Task("part", {"index": i}) for i in range(len(build(job, arrays).parts)))
            return Slice({PREPARED: _pack(arrays)}, next=Stage(tasks, Task("result")))
        study = build(job, _unpack(files[PREPARED]))
        if task.step == "part":
            return _advance(study.parts[task.args["index"]], _summary_file(task.args["index"]), state, control)
        summaries = [from_json(files[_summary_file(i)]) for i in range(len(study.parts))]
        return Slice({RESULT: document(job, study.result(summaries))})

    return run


def document(job: Job, result: Json) -> bytes:
    """A study's result with what is needed to repeat it."""
    inputs = [from_json(files[RESULT])["provenance"] for _, files in job.inputs]
    source = provenance(job, result["options"].get("seed")) | {"inputs": inputs}
    return to_json({f"openshut_{job.kind}": VERSION, **result, "spec": job.spec.to_json(), "provenance": source})


def _advance(part: Part, file: str, state: bytes | None, control: Control) -> Slice:
    saved: Arrays = _unpack(state) if state else {"done": 0, "rows": [], "climb": b""}
    rows, first = list(saved["rows"]), int(saved["done"])
    for i in range(first, part.size):
        control.report(Progress(part.label, i, part.size))
        journal = Journal(bytes(saved["climb"]) if i == first else None, control.should_stop)
        try:
            if i > first and control.should_stop():
                raise Paused
            row = part.row(i, journal)
        except Paused:
            return Slice(state=_pack({"done": i, "rows": rows, "climb": np.frombuffer(journal.save(), np.uint8)}))
        if row is not None:
            rows.append(row)
    control.report(Progress(part.label, part.size, part.size))
    return Slice({file: _summary(part, rows)})


def _summary(part: Part, rows: list[Vector]) -> bytes:
    return to_json(part.summarise(np.array(rows)))


def _summary_file(index: int) -> str:
    return f"part{index}.json"


def _pack(arrays: Arrays) -> bytes:
    archive = io.BytesIO()
    np.savez(archive, version=VERSION, **arrays)
    return archive.getvalue()


def _unpack(archive: bytes) -> Arrays:
    with np.load(io.BytesIO(archive)) as arrays:
        return dict(arrays)
