"""The shut time that best divides brief shuttings, within bursts, from long ones between them."""

from dataclasses import dataclass

import numpy as np

from core.channel.mixture import Mixture
from core.errors import InputError
from core.types import Json, Vector

CRITERIA = ("equal_proportions", "equal_numbers", "least_total")
#: The criterion that `tcrit = "auto"` uses.
AUTOMATIC = "equal_proportions"
#: Fewer long shuttings than this are stray pauses, and do not show where one channel's bursts end.
FEWEST_LONG = 10


@dataclass(frozen=True, eq=False)
class Division:
    """The first `n_brief` components of a distribution of shut times against the rest."""

    taus: Vector
    areas: Vector
    n_brief: int

    def misclassified(self, tcrit: float) -> tuple[float, float]:
        """The area of the brief components beyond `tcrit`, and that of the long ones before it."""
        spans, n = tcrit / self.taus, self.n_brief
        return float(self.areas[:n] @ np.exp(-spans[:n])), float(self.areas[n:] @ -np.expm1(-spans[n:]))

    def proportions(self, tcrit: float) -> tuple[float, float]:
        brief, long = self.misclassified(tcrit)
        return brief / float(self.areas[: self.n_brief].sum()), long / float(self.areas[self.n_brief :].sum())

    def critical_time(self, criterion: str) -> float | None:
        """The time at which the two sides balance, if there is one.

        They are the proportions misclassified (Colquhoun & Sakmann 1985), the numbers (Magleby & Pallotta 1983; Clapham
        & Neher 1984), or the densities, which are equal where the total misclassified is least (Jackson et al. 1983).
        """
        from scipy.optimize import brentq

        sides = dict(zip(CRITERIA, (self.proportions, self.misclassified, self._log_densities), strict=True))[criterion]

        def imbalance(log_time: float) -> float:
            return float(np.subtract(*sides(np.exp(log_time))))

        low, high = np.log(self.taus[0] * 1e-6), np.log(self.taus[-1] * 100)
        return float(np.exp(brentq(imbalance, low, high))) if imbalance(low) > 0 > imbalance(high) else None

    def describe(self, criterion: str) -> Json | None:
        if (tcrit := self.critical_time(criterion)) is None:
            return None
        brief, long = self.proportions(tcrit)
        total = sum(self.misclassified(tcrit))
        return {"tcrit": tcrit, "short_misclassified": brief, "long_misclassified": long, "misclassified": total}

    def _log_densities(self, time: float) -> tuple[float, float]:
        brief, long = np.split(np.log(self.areas / self.taus) - time / self.taus, [self.n_brief])
        return np.logaddexp.reduce(brief), np.logaddexp.reduce(long)


def critical_times(mixture: Mixture | None, tres: float) -> list[Json]:
    """Each criterion's time between each two neighbouring components.

    The `chosen` gap is the one whose time, by equal proportions, misclassifies the least, among those that are
    longer than `tres` and have enough shuttings beyond them.
    """
    if mixture is None:
        return []
    divisions = [Division(mixture.taus, mixture.areas, n_brief) for n_brief in range(1, len(mixture.taus))]
    rows: list[Json] = [
        {"between": mixture.taus[at : at + 2].tolist()} | {name: division.describe(name) for name in CRITERIA}
        for at, division in enumerate(divisions)
    ]
    populous = (row for at, row in enumerate(rows) if mixture.count * mixture.shares[at + 1 :].sum() >= FEWEST_LONG)
    possible = [row for row in populous if row[AUTOMATIC] and row[AUTOMATIC]["tcrit"] > tres]
    best = min(possible, key=lambda row: row[AUTOMATIC]["short_misclassified"], default=None)
    return [row | {"chosen": row is best} for row in rows]


def automatic_tcrit(mixture: Mixture | None, tres: float) -> float:
    """The chosen critical time, to three figures, so that it can be typed and is the same on any machine."""
    for row in critical_times(mixture, tres):
        if row["chosen"]:
            return max(float(f"{row[AUTOMATIC]['tcrit']:.3g}"), tres)
    found = "are too few to fit" if mixture is None else "do not fall into brief and long components"
    raise InputError("tcrit", f'"auto" has nothing to divide: the shut times {found}. Give a time, or leave tcrit out')
