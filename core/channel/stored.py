"""A mechanism as a sample or a file holds it, and what a specification may change in it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from core.channel.mechanism import Mechanism
from core.channel.scheme import Cycle, drawn, steps
from core.errors import InputError
from core.spec import MechanismSpec, TransitionSpec
from core.types import Json
from core.validation import suggestion


@dataclass(frozen=True)
class Stored:
    """`section` is written out. Its `cycles` are numbered as `mr_cycle` counts them, but are reversible only if they
    are in `derived`, which names the rate that each one sets."""

    title: str
    section: MechanismSpec
    derived: dict[int, str]

    def build(self, changes: MechanismSpec | None = None) -> Mechanism:
        """The mechanism, with the guesses and constraints of `changes` laid over its own."""
        own = self.section
        changes = changes or MechanismSpec.model_construct()
        derived = self.derived | self._named_cycle(changes)
        constraints = self._constraints(changes)
        vanishing = {i: name for i, name in derived.items() if self._vanishes(i, name, constraints["fixed"])}
        constraints["fixed"] = dict.fromkeys(vanishing.values(), 0.0) | constraints["fixed"]
        derived = {i: name for i, name in derived.items() if i not in vanishing}
        section = own.model_copy(update=constraints | self._reversibility(changes, derived))
        return Mechanism(section, self.title, preferred=list(derived.values()))

    def _constraints(self, changes: MechanismSpec) -> Json:
        """A stored fixed rate takes a new value from `rates`, and gives way to any constraint that derives it."""
        own = self.section
        rederived = {*changes.tied, *changes.mr_names, changes.ec50.rate if changes.ec50 else None}
        fixed = {name: changes.rates.get(name, value) for name, value in own.fixed.items() if name not in rederived}
        return {
            "rates": changes.rates,
            "fixed": fixed | changes.fixed,
            "tied": own.tied | changes.tied,
            "limits": own.limits | changes.limits,
            "ec50": changes.ec50 or own.ec50,
        }

    def _vanishes(self, cycle: int, derived: str, fixed: dict[str, float]) -> bool:
        """A rate fixed at 0 makes the product one way round a cycle zero, so a rate derived the other way is too."""
        edges = {each.name: (each.source, each.target) for each in self.section.transitions}
        forward = steps(self.section.cycles[cycle])
        opposite = [(b, a) for a, b in forward] if edges[derived] in forward else forward
        return any(value == 0 and edges.get(name) in opposite for name, value in fixed.items())

    def _reversibility(self, changes: MechanismSpec, derived: dict[int, str]) -> Json:
        """`mr` as one name, or left out, means what it does in hjcfit. Otherwise it speaks of every cycle."""
        if changes.cycles or isinstance(changes.mr, bool | tuple):
            return {"mr": changes.mr, "cycles": changes.cycles}
        return {
            "mr": (changes.mr if changes.mr in derived.values() else None) if derived else False,
            "cycles": tuple(self.section.cycles[i] for i in derived),
        }

    def _named_cycle(self, changes: MechanismSpec) -> dict[int, str]:
        """The cycle that a single `mr` applies to: number `mr_cycle`, or else the first that holds the rate."""
        name, number, cycles = changes.mr, changes.mr_cycle, self.section.cycles
        if not isinstance(name, str) or changes.cycles:
            return {}
        rates = {each.name: each for each in self.section.transitions}
        if name not in rates:
            raise InputError("mechanism.mr", f"the mechanism has no rate {name!r}. {suggestion(name, rates)}")
        holding = [i for i, cycle in enumerate(cycles) if _holds(cycle, rates[name])]
        known = "; ".join(f"{i} is {drawn(cycle)}" for i, cycle in enumerate(cycles)) or "none"
        if not holding:
            advice = f'To make every cycle reversible, write mr = ["{name}"].'
            raise InputError("mechanism.mr", f"{name} is in none of the stored cycles ({known}). {advice}")
        if number is not None and number not in holding:
            raise InputError("mechanism.mr_cycle", f"{name} is not in a cycle {number}. Of the stored cycles, {known}.")
        return {holding[0] if number is None else number: name}


def distinct_names(names: Sequence[str], fallbacks: Sequence[str]) -> list[str]:
    """Stored names without their padding. A blank one becomes its fallback, and a repeated one gains it."""
    names = [name.strip(" \0") for name in names]
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name} {fallback}".strip()
        for name, fallback in zip(names, fallbacks, strict=True)
    ]


def _holds(cycle: Cycle, rate: TransitionSpec) -> bool:
    return any({a, b} == {rate.source, rate.target} for a, b in steps(cycle))
