"""The data's side of every prediction: histograms and means of the intervals within groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.channel.histogram import sampling_interval
from core.channel.record import SINGLE_PRECISION, Record
from core.types import Indices, Json, Matrix, Vector

COARSE_PER_DECADE = 3
FINE_PER_COARSE = 4
FEWEST_PAIRS = 10


@dataclass(frozen=True)
class Cuts:
    """The intervals that groups hold last from `tres` to `longest_open` or `longest_shut` seconds."""

    tres: float
    longest_open: float = np.inf
    longest_shut: float = np.inf

    @classmethod
    def of(cls, record: Record) -> "Cuts":
        return cls(record.tres, record.max_open or np.inf, record.cut or np.inf)


class Bins:
    """Bins of about equal width in log time, in whole coarse bins, and the times `t` at which curves are drawn.

    Where durations are counted in samples of `step` seconds, the inner edges lie half way between whole numbers.
    """

    def __init__(self, shortest: float, longest: float, step: float | None = None) -> None:
        size = FINE_PER_COARSE * max(3, round(COARSE_PER_DECADE * np.log10(longest / shortest)))
        self.t = np.geomspace(shortest, longest, 2 * size + 1)
        self.width = float(np.log(longest / shortest) / size)
        edges = self.t[::2].copy()
        if step:
            edges[1:-1] = np.clip((np.floor(edges[1:-1] / step) + 0.5) * step, shortest, longest)
        self.edges, self.coarse_edges = np.unique(edges), np.unique(edges[::FINE_PER_COARSE])

    def counts(self, durations: Vector, weights: Vector | None = None) -> Vector:
        """Durations beyond the last edge, which only a simulated record has, fall in the last bin."""
        return np.bincount(place(self.edges, durations), weights, len(self.edges) - 1).astype(float)

    def coarse(self, table: Matrix) -> Matrix:
        """Add up the fine bins of the first axis into coarse ones."""
        return np.add.reduceat(table, np.searchsorted(self.edges, self.coarse_edges[:-1]))

    def histogram(self, counts: Vector) -> Json:
        """`heights` are the counts scaled to bins of one width, as the curves are."""
        heights = counts * np.round(self.width / np.diff(np.log(self.edges)), 9)
        return {"edges": self.edges, "counts": counts, "heights": heights, "t": self.t}


def place(edges: Vector, durations: Vector) -> Indices:
    return np.searchsorted(edges[1:-1], durations, side="right")


class Dwells:
    """A record's openings, its shut times within groups, and for each of those the number of the opening before it."""

    def __init__(self, record: Record) -> None:
        self.n_groups = record.n_groups
        self.opens, self.shuts = record.durations[record.is_open], record.durations[~record.is_open]
        self.before = np.cumsum(record.is_open)[~record.is_open] - 1

    @cached_property
    def pairs(self) -> tuple[Indices, Vector]:
        """The opening's number and the shut time of each adjacent pair. A shut time is in two pairs."""
        return np.concatenate([self.before, self.before + 1]), np.tile(self.shuts, 2)

    def neighbours(self, lo: float, hi: float) -> Vector:
        """For each opening, how many of the two shut times beside it last from `lo` to `hi`."""
        opening, shut = self.pairs
        return np.bincount(opening[(shut >= lo) & (shut < hi)], minlength=len(self.opens)).astype(float)

    @cached_property
    def summary(self) -> tuple[float, ...]:
        """Mean open and shut times; correlations of log open time with adjacent log shut and open times; group size."""
        opens, shuts = np.log(self.opens), np.log(self.shuts)
        before, after = opens[self.before], opens[self.before + 1]
        adjacent = _correlation(np.concatenate([before, after]), np.tile(shuts, 2))
        return mean(self.opens), mean(self.shuts), adjacent, _correlation(before, after), len(opens) / self.n_groups

    def bursts(self) -> Json:
        total = self.opens.sum() + self.shuts.sum()
        return {
            "length": total / self.n_groups,
            "openings": len(self.opens) / self.n_groups,
            "popen": self.opens.sum() / total,
        }


def independent(pairs: Matrix) -> Matrix:
    """The table that `pairs` would be if open and adjacent shut times were independent."""
    return np.outer(pairs.sum(axis=1), pairs.sum(axis=0) / pairs.sum())


def dependency(pairs: Matrix) -> Matrix:
    """The fractional excess of pairs over independence (Magleby & Song 1992)."""
    return pairs / independent(pairs) - 1


def mean(values: Vector) -> float:
    return float(values.mean()) if len(values) else np.nan


def _correlation(x: Vector, y: Vector) -> float:
    x, y = x - mean(x), y - mean(y)
    spread = np.sqrt((x @ x) * (y @ y))
    return float(x @ y / spread) if spread > 0 else np.nan


class Observed:
    """One record's data in bins. Predictions take their bins, cuts and totals from here, so both are cut alike."""

    def __init__(self, record: Record, shut_ranges: Sequence[tuple[float, float]] | None = None) -> None:
        self.cuts, self.dwells = Cuts.of(record), Dwells(record)
        self.open = self._bins(self.dwells.opens, self.cuts.longest_open)
        self.shut = self._bins(self.dwells.shuts, self.cuts.longest_shut)
        self.ranges = self._ranges(shut_ranges)
        beside = (self.dwells.neighbours(*bounds) for bounds in self._widened(self.ranges))
        self.conditional = np.array([self.open.counts(self.dwells.opens, weights) for weights in beside])

    def _bins(self, durations: Vector, limit: float) -> Bins:
        longest = min(limit, 2 * durations.max(initial=5 * self.cuts.tres))
        step = sampling_interval(durations) if len(durations) else None
        return Bins(self.cuts.tres, max(longest, self.cuts.tres * (1 + SINGLE_PRECISION)), step)

    def _ranges(self, asked: Sequence[tuple[float, float]] | None) -> Matrix:
        """The part of each range that groups can hold; by default, thirds of the shut times on a log scale."""
        if asked is None:
            thirds = np.unique(np.quantile(self.shut.edges, np.linspace(0, 1, 4), method="nearest"))
            return np.column_stack([thirds[:-1], thirds[1:]])
        ranges = np.clip(np.reshape(asked, (-1, 2)), self.cuts.tres, self.cuts.longest_shut)
        return np.compress(ranges[:, 0] < ranges[:, 1], ranges, axis=0)

    def _widened(self, ranges: Matrix) -> Matrix:
        """Ranges that reach a cut, widened to take in the durations that rounding leaves on it or just outside."""
        return np.where(ranges <= self.cuts.tres, 0, np.where(ranges >= self.cuts.longest_shut, np.inf, ranges))

    def _mean_open(self, lo: float, hi: float) -> tuple[float, float]:
        """The mean and its standard error. An opening between two such shut times counts twice in both."""
        weights = self.dwells.neighbours(lo, hi)
        total = weights.sum()
        if total < FEWEST_PAIRS:
            return np.nan, np.nan
        average = weights @ self.dwells.opens / total
        return average, np.linalg.norm(weights * (self.dwells.opens - average)) / total

    def _dependency(self) -> Json:
        opening, shut = self.dwells.pairs
        rows, columns = place(self.open.coarse_edges, self.dwells.opens[opening]), place(self.shut.coarse_edges, shut)
        shape = len(self.open.coarse_edges) - 1, len(self.shut.coarse_edges) - 1
        counts = np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape).astype(float)
        with np.errstate(invalid="ignore"):
            observed = np.where(independent(counts) >= FEWEST_PAIRS, dependency(counts), np.nan)
        edges = {"open_edges": self.open.coarse_edges, "shut_edges": self.shut.coarse_edges}
        return edges | {"counts": counts, "observed": observed}

    def describe(self) -> Json:
        """The data's half of a record's entry in a prediction."""
        edges = self.shut.coarse_edges
        means, errors = np.array(
            [self._mean_open(*b) for b in self._widened(np.column_stack([edges[:-1], edges[1:]]))]
        ).T
        return {
            "open": _histogram(self.open, self.dwells.opens),
            "shut": _histogram(self.shut, self.dwells.shuts),
            "conditional": [
                {"shut_range": bounds} | self.open.histogram(counts)
                for bounds, counts in zip(self.ranges, self.conditional, strict=True)
            ],
            "mean_open": {"edges": edges, "observed": means, "error": errors, "t": self.shut.t},
            "dependency": self._dependency(),
            "bursts": {"observed": self.dwells.bursts()},
        }


def _histogram(bins: Bins, durations: Vector) -> Json:
    return bins.histogram(bins.counts(durations)) | {"observed_mean": mean(durations)}
