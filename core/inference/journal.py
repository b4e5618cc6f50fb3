"""Lets a deterministic search stop between any two evaluations, and go on later in another process."""

import base64
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from core.errors import InputError
from core.types import Json, Vector

VERSION = 1


class Paused(Exception):
    """The search should stop for now. `Journal.save` holds all that it has done."""


class Journal:
    """The results of a search's finished parts, and every evaluation made in the part under way.

    To resume, run the same search again from the top: finished parts return at once, and the unfinished one retraces
    its steps without evaluating anything. So no search needs a state of its own, and where it paused cannot matter.
    Evaluations are looked up by their exact point, so a machine that rounds differently only has more to do.
    """

    def __init__(self, saved: bytes | None = None, should_stop: Callable[[], bool] = lambda: False) -> None:
        state: Json = json.loads(saved) if saved else {"version": VERSION, "parts": {}, "evaluations": {}, "totals": {}}
        if state["version"] != VERSION:
            raise InputError("", f"this fit was saved in format {state['version']}, not {VERSION}. Submit it again.")
        self.totals: dict[str, float] = state["totals"]
        self._parts: dict[str, Any] = state["parts"]
        self._evaluations = {base64.b64decode(point): np.array(row) for point, row in state["evaluations"].items()}
        self._should_stop = should_stop
        self._advanced = False

    def part(self, name: str, compute: Callable[[], Any]) -> Any:
        """The result of `compute`, which is JSON, worked out only once. Parts do not nest."""
        if name not in self._parts:
            self._parts[name] = compute()
            self._evaluations.clear()
        return self._parts[name]

    def evaluate(self, kind: bytes, x: Vector, compute: Callable[[Vector], Vector]) -> Vector:
        """`compute(x)`, or what it gave before. Raises `Paused` when told to stop, but never before one evaluation."""
        key = kind + x.tobytes()
        if (known := self._evaluations.get(key)) is None:
            if self._advanced and self._should_stop():
                raise Paused
            known = self._evaluations[key] = compute(x)
            self._advanced = True
        return known

    def add(self, total: str, amount: float) -> float:
        """Add to a running total that outlasts pauses, and return it."""
        self.totals[total] = self.totals.get(total, 0) + amount
        return self.totals[total]

    def save(self) -> bytes:
        evaluations = {base64.b64encode(point).decode(): row.tolist() for point, row in self._evaluations.items()}
        state = {"version": VERSION, "parts": self._parts, "evaluations": evaluations, "totals": self.totals}
        return json.dumps(state).encode()
