"""Fixed rates, tied rates and microscopic reversibility, solved together.

Each is linear in the logarithms of the rates, so one elimination gives every rate as a constant times powers of the
independent ones. The order in which constraints are written cannot matter, and a contradiction shows at once.
Colquhoun, Dowsland, Beato & Plested (2004), Biophys J 86:3510, describe the method for reversibility.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from core.channel.scheme import Cycle, Scheme, drawn
from core.errors import InputError
from core.spec import MechanismSpec
from core.types import Indices, Mask, Matrix, Vector
from core.validation import listed

_ZERO = 1e-9
"""Coefficients are ratios of small integers, so anything below this is rounding."""
_AGREEMENT = 1e-6
"""Constraints that repeat each other must agree to this, relatively. A `.mec` file holds single precision."""


@dataclass(frozen=True)
class Equation:
    """The product of the rates, each raised to its element of `powers`, equals `value`."""

    powers: Vector
    value: float
    place: str
    text: str


@dataclass(frozen=True)
class Solution:
    """rate[i] = factors[i] × Π independent[j] ** powers[i, j]. A rate set by an EC50 is the last of these."""

    independent: Indices
    powers: Matrix
    factors: Vector
    roles: tuple[str, ...]

    def balances(self, signs: Vector) -> bool:
        """Whether Σ signs × ln k is zero for all values of the independent rates."""
        used = signs != 0
        constant = signs[used] @ np.log(self.factors[used])
        return bool(np.abs(signs @ self.powers).max(initial=0) < _ZERO and abs(constant) < _AGREEMENT)


def solve(scheme: Scheme, section: MechanismSpec, preferred: Sequence[str] = ()) -> Solution:
    """Reversibility derives the rates that `mr` names, then `preferred` ones, then the last listed that will serve."""
    live = _live(scheme, section)
    direct = [*_fixed(scheme, section, live), *_tied(scheme, section, live)]
    equations = [*direct, *_reversible(scheme, section, live)]
    named = [scheme.index(name, "mechanism.mr") for name in section.mr_names]
    by_ec50 = [scheme.index(section.ec50.rate, "mechanism.ec50.rate")] if section.ec50 else []
    wanted = [*section.fixed, *section.tied, *section.mr_names, *preferred, *reversed(scheme.names)]
    order = [i for i in map(scheme.names.index, dict.fromkeys(wanted)) if i not in by_ec50]
    reduced, sums, rows = _eliminate(equations, order + by_ec50, len(live))
    _check_agreement(equations, np.delete(sums, list(rows.values()), axis=0))
    _check_requests(scheme, named, by_ec50, rows)

    independent = np.array([i for i in range(len(live)) if i not in rows and i not in by_ec50] + by_ec50, np.int64)
    powers, factors = np.eye(len(live))[:, independent], np.ones(len(live))
    roles = ["ec50" if i in by_ec50 else "free" for i in range(len(live))]
    values = np.array([equation.value for equation in equations])
    for i, row in rows.items():
        powers[i], factors[i] = -reduced[row, independent], _product(values, sums[row]) * live[i]
        by_cycle = sums[row, len(direct) :].any() and scheme.names[i] not in section.tied
        roles[i] = "fixed" if scheme.names[i] in section.fixed else "mr" if by_cycle else "tied"
    return Solution(independent, powers, factors, tuple(roles))


def _live(scheme: Scheme, section: MechanismSpec) -> Mask:
    """False for rates that are fixed at zero, or tied to one that is. These transitions do not exist."""
    zeros = [name for name, value in section.fixed.items() if value == 0]
    for zero in zeros:
        zeros += [name for name, tie in section.tied.items() if tie.to == zero and name not in zeros]
    return np.array([name not in zeros for name in scheme.names])


def _fixed(scheme: Scheme, section: MechanismSpec, live: Mask) -> Iterator[Equation]:
    """A zero has no logarithm, so it is solved as 1 and put back afterwards."""
    for name, value in section.fixed.items():
        place = f"mechanism.fixed.{name}"
        powers = np.zeros(len(live))
        powers[i := scheme.index(name, place)] = 1
        if value and not live[i]:
            raise InputError(place, f"contradictory constraints: {name} is also tied to a rate that is fixed at 0")
        yield Equation(powers, value or 1.0, place, f"{name} = {value:g}")


def _tied(scheme: Scheme, section: MechanismSpec, live: Mask) -> Iterator[Equation]:
    for name, tie in section.tied.items():
        place = f"mechanism.tied.{name}"
        i, j = scheme.index(name, place), scheme.index(tie.to, f"{place}.to")
        if i == j:
            raise InputError(f"{place}.to", f"{name} is tied to itself")
        if live[j] and not live[i]:
            raise InputError(place, f"contradictory constraints: {name} is fixed at 0, and {tie.to} is not")
        powers = np.zeros(len(live))
        powers[[i, j]] = 1, -1
        yield Equation(powers, tie.times if live[i] else 1.0, place, f"{name} = {tie.times:g} × {tie.to}")


def _reversible(scheme: Scheme, section: MechanismSpec, live: Mask) -> Iterator[Equation]:
    cycles: Sequence[Cycle] = () if section.mr is False else section.cycles or scheme.cycles(live)
    for i, cycle in enumerate(cycles):
        place = f"mechanism.cycles[{i}]" if section.cycles else "mechanism.mr"
        if len(set(cycle)) < max(len(cycle), 3):
            raise InputError(place, "a cycle lists three or more states in order, each once")
        try:
            yield Equation(scheme.balance(cycle, live), 1.0, place, f"reversibility round {drawn(cycle)}")
        except InputError as error:
            raise InputError(place, f"{error}, so it cannot be reversible. Mend it, or set mr = false.") from None


def _eliminate(equations: list[Equation], order: list[int], n: int) -> tuple[Matrix, Matrix, dict[int, int]]:
    """Gauss–Jordan elimination of the rates in `order`, for as long as equations last.

    Returns the reduced rows, the sum of equations that each row is, and the row of each rate that was eliminated.
    """
    table = np.hstack([np.reshape([each.powers for each in equations], (-1, n)), np.eye(len(equations))])
    rows: dict[int, int] = {}
    unused = np.ones(len(table), bool)
    for rate in order:
        involved = np.flatnonzero(table[:, rate])
        if not unused[involved].any():
            continue
        row = rows[rate] = involved[unused[involved]][0]
        unused[row] = False
        table[row] /= table[row, rate]
        others = involved[involved != row]
        updated = table[others] - np.outer(table[others, rate], table[row])
        table[others] = np.where(np.abs(updated) < _ZERO, 0, updated)
    return table[:, :n], table[:, n:], rows


def _check_agreement(equations: list[Equation], sums: Matrix) -> None:
    """Each of `sums` is a sum of equations in which the rates cancel. So must the values."""
    logs = np.log([equation.value for equation in equations])
    for weights in sums:
        if (mismatch := abs(weights @ logs)) > _AGREEMENT:
            involved = [equations[i] for i in np.flatnonzero(weights)]
            ratio = f"they differ by a factor of {np.exp(min(mismatch, 700)):.7g}"
            texts = listed([each.text for each in involved])
            raise InputError(involved[-1].place, f"contradictory constraints ({ratio}): {texts}. Remove one of them.")


def _check_requests(scheme: Scheme, named: list[int], by_ec50: list[int], rows: dict[int, int]) -> None:
    for i in named:
        if i not in rows:
            why = "it is in no cycle, or other constraints already settle each cycle that it is in"
            raise InputError("mechanism.mr", f"reversibility cannot derive {scheme.names[i]}: {why}")
    for i in by_ec50:
        if i in rows:
            raise InputError("mechanism.ec50.rate", f"contradictory constraints: others already fix {scheme.names[i]}")


def _product(values: Vector, powers: Vector) -> float:
    """Π values ** powers: exact where it is just one value, and in logarithms otherwise."""
    used = (powers != 0) & (values != 1)
    if used.sum() == 1:
        return float(values[used][0] ** powers[used][0])
    with np.errstate(over="ignore"):
        return float(np.exp(powers @ np.log(values)))
