"""What a job is made of: tasks, run in slices, that leave named files.

A job starts as the one task `START`. A runner calls `core.analysis.run` on a task, stores the slice's files, and calls
it again with the slice's state until there is none. A task's last slice may open a stage: tasks that can run at once on
any machines, and one to run when they have all finished. The job is over when no task is left, and `RESULT` is then
among its files. The command line and the worker are the two runners. How a task is cut into slices never changes what
it computes.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from core.problem import Problem, Recordings, build_problem
from core.spec import Spec
from core.types import Json

RESULT = "result.json"
DIAGNOSTICS = "diagnostics.json"

Files = Mapping[str, bytes]
"""A job's files by name. Listing is cheap; reading one may fetch it. A name written again replaces the file."""


@dataclass(frozen=True)
class Task:
    """`step` names what to do, and `args` is small JSON."""

    step: str
    args: Json = field(default_factory=dict)


START = Task("start")


@dataclass(frozen=True)
class Stage:
    """Tasks that may run side by side, and the one that follows them. Only a task running alone opens a stage."""

    tasks: tuple[Task, ...]
    then: Task | None = None


@dataclass(frozen=True)
class Slice:
    """What a spell of work left: new files, and the state to go on from or, at the task's end, the next stage."""

    files: dict[str, bytes] = field(default_factory=dict)
    state: bytes | None = None
    next: Stage | None = None


@dataclass(frozen=True)
class Progress:
    """`done` of `total` units of one task; `total` is None where the end is not known."""

    label: str
    done: float
    total: float | None = None


class Control(Protocol):
    """The runner, as a task sees it. Both calls are cheap enough to make at every iteration."""

    def should_stop(self) -> bool:
        """Whether to end the slice now. A task asks at least once a second, and gets some work done in every slice."""

    def report(self, progress: Progress) -> None: ...


@dataclass(frozen=True)
class Job:
    """An analysis to run.

    `read` gives the bytes of a record or mechanism file that the specification names: by path locally, by upload id on
    a server. `inputs` are finished jobs that this one builds on, each with its files.
    """

    kind: str
    spec: Spec
    read: Callable[[str], bytes]
    options: Json = field(default_factory=dict)
    inputs: tuple[tuple["Job", Files], ...] = ()

    @cached_property
    def problem(self) -> Problem:
        return build_problem(self.spec, self.read)

    def variant(self, spec: Spec) -> Problem:
        """The problem that another specification sets on this job's files, which are read once for all of them."""
        return build_problem(spec, self.read, self._recordings)

    @cached_property
    def _recordings(self) -> Recordings:
        return {}
