"""The mechanism's side of every prediction, from the likelihood's own densities G(t), cut as the data are.

Every usable apparent opening lies in some group, so openings start from the equilibrium vector φ whichever vectors
the likelihood uses: the CHS start vector, summed over the places in a group, is φ again. A shut time lies in a group
only if it is shorter than `tcrit` and the openings on both sides are usable. With U the integral of G_AF over usable
openings, its density is therefore φ U G_FA(t) U 1. Pairs take the opening before a shut time and the one after it,
which differ even for a reversible mechanism, since an apparent interval must start with a resolved sojourn but need not
end with one.
"""

import numpy as np

from core.channel.likelihood import Apparent, stationary
from core.channel.mechanism import Mechanism
from core.channel.predict import ideal
from core.channel.predict.observed import Bins, Cuts, Observed, dependency
from core.channel.record import Record
from core.types import Json, Mask, Matrix, Vector


class Groups:
    """What groups hold of the apparent intervals of one channel. Probabilities are per apparent opening."""

    def __init__(self, q: Matrix, n_open: int, cuts: Cuts, nmax: int = 3) -> None:
        self.q, self.cuts, self.is_open = q, cuts, np.arange(len(q)) < n_open
        self.occupancy = stationary(q)
        self.apparent = Apparent(q, n_open, cuts.tres, nmax)
        self.open, self.shut = self.apparent.open, self.apparent.shut
        usable = self.open.integral(cuts.tres, cuts.longest_open)
        self.lead, self.trail = self.open.entry @ usable, usable.sum(axis=1)
        self.within = self.shut.integral(cuts.tres, cuts.longest_shut)
        self.p_open, self.p_shut = self.lead.sum(), self.lead @ self.within @ self.trail
        self.open_moment = self.open.moment(cuts.tres, cuts.longest_open)

    def openings(self, matrices: Matrix) -> Vector:
        """Densities or integrals of G_AF as those of the openings in groups."""
        return (self.open.entry @ matrices).sum(axis=-1) / self.p_open  # type: ignore[no-any-return]

    def shuttings(self, matrices: Matrix) -> Vector:
        """Densities or integrals of G_FA as those of the shut times within groups."""
        return self.lead @ matrices @ self.trail / self.p_shut  # type: ignore[no-any-return]

    def open_then_shut(self, opens: Matrix, shuts: Matrix) -> Matrix:
        """The joint density or probability of an open time (rows) and the shut time after it (columns)."""
        return (self.open.entry @ opens) @ (shuts @ self.trail).T / self.p_shut  # type: ignore[no-any-return]

    def pairs(self, opens: Matrix, shuts: Matrix) -> Matrix:
        """The same for adjacent open and shut times, in either order."""
        shut_then_open = opens.sum(axis=-1) @ (self.lead @ shuts).T / self.p_shut
        return (self.open_then_shut(opens, shuts) + shut_then_open) / 2  # type: ignore[no-any-return]

    def mean_open_beside(self, shuts: Matrix) -> Vector:
        return self.pairs(self.open_moment[None], shuts)[0] / self.shuttings(shuts)  # type: ignore[no-any-return]

    def means(self) -> tuple[float, float]:
        """The mean open time and mean shut time within groups, s."""
        shut_moment = self.shut.moment(self.cuts.tres, self.cuts.longest_shut)
        return float(self.openings(self.open_moment)), float(self.shuttings(shut_moment))

    def p_end(self) -> float:
        """The probability that an opening ends a group: p_open − p_shut, without the subtraction."""
        ends = 0.0
        if np.isfinite(self.cuts.longest_shut):
            ends += (self.lead @ self.shut.integral(self.cuts.longest_shut)).sum()
        if np.isfinite(self.cuts.longest_open):
            ends += (self.lead @ self.within @ self.open.integral(self.cuts.longest_open)).sum()
        return ends if ends > 0 else np.nan

    def raw_per_usable(self) -> float:
        """How many intervals the channel makes, missed ones included, for each that ends up in a group."""
        cycle = sum((side.entry @ side.moment(self.cuts.tres, np.inf)).sum() for side in (self.open, self.shut))
        openings_a_second = ideal.IdealSojourn(self.q, self.occupancy, self.is_open).frequency
        return float(2 * openings_a_second * cycle / (self.p_open + self.p_shut))


def groups_at(mechanism: Mechanism, free: Vector, record: Record, nmax: int) -> Groups:
    """The groups that `mechanism` makes at these free rates, under the conditions of `record`."""
    return Groups(mechanism.q(mechanism.rates(free), record.conc), mechanism.n_open, Cuts.of(record), nmax)


@np.errstate(divide="ignore", over="ignore", invalid="ignore")  # no mean is conditional on what never happens
def expected(groups: Groups, data: Observed, between: Mask) -> Json:
    """The mechanism's half of a record's entry in a prediction, in the bins of `data` and scaled to its counts."""
    opens, open_t = groups.open.integral(*_bounds(data.open)), groups.open.density(data.open.t)
    shuts, shut_t = groups.shut.integral(*_bounds(data.shut)), groups.shut.density(data.shut.t)
    mean_open, mean_shut = groups.means()
    return {
        "open": _dwell(groups, data, True, groups.openings(opens), groups.openings(open_t)) | {"mean": mean_open},
        "shut": _dwell(groups, data, False, groups.shuttings(shuts), groups.shuttings(shut_t)) | {"mean": mean_shut},
        "conditional": _conditional(groups, data, opens, open_t),
        "mean_open": {
            "expected": groups.mean_open_beside(data.shut.coarse(shuts)),
            "curve": groups.mean_open_beside(shut_t),
        },
        "dependency": {"expected": dependency(groups.pairs(data.open.coarse(opens), data.shut.coarse(shuts)))},
        "bursts": {
            "apparent": _bursts(groups, mean_open * groups.p_open, mean_shut * groups.p_shut),
            "ideal": ideal.bursts(groups.q, groups.occupancy, groups.is_open, between),
        },
    }


def _bounds(bins: Bins) -> tuple[Vector, Vector]:
    return bins.edges[:-1], bins.edges[1:]


def _dwell(groups: Groups, data: Observed, is_open: bool, probabilities: Vector, density: Vector) -> Json:
    bins, durations, side, longest = (
        (data.open, data.dwells.opens, groups.open, data.cuts.longest_open)
        if is_open
        else (data.shut, data.dwells.shuts, groups.shut, data.cuts.longest_shut)
    )
    perfect = ideal.IdealSojourn(groups.q, groups.occupancy, groups.is_open == is_open)
    per_bin = len(durations) * bins.width * bins.t
    return {
        "expected": len(durations) * probabilities,
        "density": density,
        "curve": per_bin * density,
        "ideal": per_bin * perfect.density(bins.t, data.cuts.tres, longest),
        "components": ideal.components(side.roots, side.areas, len(side.entry)),
        "ideal_components": ideal.components(perfect.roots, perfect.areas, len(side.entry)),
    }


def _conditional(groups: Groups, data: Observed, opens: Matrix, open_t: Matrix) -> list[Json]:
    if not len(data.ranges):
        return []
    shuts = groups.shut.integral(data.ranges[:, 0], data.ranges[:, 1])
    scale = data.conditional.sum(axis=1) / groups.shuttings(shuts)
    counts = (groups.pairs(opens, shuts) * scale).T
    curves = (groups.pairs(open_t, shuts) * scale).T * data.open.width * data.open.t
    return [{"expected": counts[i], "curve": curves[i]} for i in range(len(counts))]


def _bursts(groups: Groups, open_time: float, shut_time: float) -> Json:
    """`open_time` and `shut_time` are the seconds within groups per apparent opening."""
    ends, total = groups.p_end(), open_time + shut_time
    return {"length": total / ends, "openings": groups.p_open / ends, "popen": open_time / total}
