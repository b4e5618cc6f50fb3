"""How kernels are compiled and cached.

numba keeps machine code beside the source or, where that folder is read-only, in the user's cache folder.
"""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_NOTICE = "openshut: compiling its numerical kernels. This happens once per installation and takes under a minute."


def kernel(function: Function) -> Function:
    """Compile `function` on first use and keep the machine code. It runs without the GIL."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def entry_point(function: Function) -> Function:
    """A kernel that calls routines in other files of its folder.

    numba watches only the kernel's own file, so the name under which it is cached carries a digest of them all. It
    counts no references, since numba would never release the arguments of a call that raises.
    """
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function))


def routine(function: Function) -> Function:
    """A function that only kernels call. It counts no references, so it cannot create arrays."""
    return cast(Function, _inner(function, forceinline=False))


def section(function: Function) -> Function:
    """A routine with one caller, compiled as a part of it.

    numba optimises each routine together with all that it calls, so every level of calls adds to the wait.
    """
    return cast(Function, numba.njit(inline="always")(function))


def inline(function: Function) -> Function:
    """A routine that is always merged into its callers."""
    return cast(Function, _inner(function, forceinline=True))


def _inner(function: Callable[..., Any], forceinline: bool) -> Any:
    """Compiled once for each set of argument types. numba alone would do it again for each constant argument."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "forceinline": forceinline}
    compiled = numba.njit(error_model="numpy", **options)(function)
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, named: template(tuple(map(numba.types.unliteral, args)), named)
    return compiled


@cache
def _digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()[:12]


class _Notice(event.Listener):  # type: ignore[misc]
    """Says why the program has paused. numba raises this event only when its cache has no answer."""

    def __init__(self, slow: object) -> None:
        self.slow = slow

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"] is self.slow:
            print(_NOTICE, file=sys.stderr, flush=True)

    def on_end(self, compilation: Any) -> None:
        pass


def announced(slow: Function) -> Function:
    """A kernel that takes so long to compile that the user is told."""
    event.register("numba:compile", _Notice(slow))
    return slow
