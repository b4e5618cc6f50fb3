"""What each kind of job does. The command line and the worker both come through here.

Each kind has a module of its name, imported on use, with `run` and, if it needs them, a pydantic `Options` and `check`.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from core.errors import InputError

if TYPE_CHECKING:
    from core.analysis.steps import Control, Files, Job, Slice, Task
    from core.types import Json

KINDS = ("evaluate", "fit", "sample", "predict", "simulate", "compare", "sensitivity")

NUMERICS_VERSION = 1
"""Raised whenever the same job would give other numbers, so that a stored result is not taken for a new one."""


def check(job: "Job") -> None:
    """Raise `InputError` for whatever can be found wrong with a job before any work is done."""
    module = _module(job.kind)
    _check_options(job, module)
    job.problem  # noqa: B018  (reads the records and builds the mechanism)
    if hasattr(module, "check"):
        module.check(job)


def run(job: "Job", task: "Task", state: bytes | None, files: "Files", control: "Control") -> "Slice":
    """Work on `task`, from `state` if an earlier slice left one, until it ends or `control` says to stop."""
    piece: Slice = _module(job.kind).run(job, task, state, files, control)
    return piece


def exit_status(kind: str, result: "Json") -> int:
    """2 where a fit or the chains did not converge, and otherwise 0.

    Chains of fixed length fail only when they plainly disagree: an R-hat above 1.1, or one that is not finite.
    """
    if kind == "fit":
        return 0 if result["fit"]["success"] else 2
    if kind != "sample":
        return 0
    passed = result["converged"] if result["sampler"] == "auto" else not result["verdict"]["failed"]
    return 0 if passed else 2


def _module(kind: str) -> ModuleType:
    if kind not in KINDS:
        raise InputError("kind", f"{kind!r} is not a kind of job. The kinds are {', '.join(KINDS)}.")
    return import_module(f"core.analysis.{kind}")


def _check_options(job: "Job", module: ModuleType) -> None:
    from core.validation import validated

    if hasattr(module, "Options"):
        validated(module.Options, job.options, "options")
    elif job.options:
        raise InputError(f"options.{next(iter(job.options))}", f"a job of kind {job.kind!r} takes no options.")
