"""Simulated repeats of a record, and the statistics by which a predictive check sets them beside it."""

import numpy as np

from core.channel.grouping import make_record
from core.channel.predict.bands import bands
from core.channel.predict.expected import Groups
from core.channel.predict.observed import Bins, Dwells, Observed, mean
from core.channel.record import Record
from core.channel.recording import MAX_INTERVALS, Recording
from core.channel.simulate import Seed, simulate
from core.errors import InputError
from core.types import Json, Matrix, Vector

STATISTICS = {
    "open_misfit": ("Open histogram misfit", ""),
    "shut_misfit": ("Shut histogram misfit", ""),
    "mean_open": ("Mean open time", "s"),
    "mean_shut": ("Mean shut time", "s"),
    "open_shut_correlation": ("Open–shut correlation", ""),
    "open_open_correlation": ("Open–open correlation", ""),
    "openings_per_group": ("Openings per group", ""),
}
N_MISFITS = 2


def raw_length(groups: Groups, intervals: int) -> int:
    """How many intervals to simulate so that, on average, `intervals` of them end up in groups."""
    length = intervals * groups.raw_per_usable() + 2  # the ends of a recording are never usable
    if not length <= MAX_INTERVALS:
        reason = f"{intervals:,} usable intervals need {length:.3g} simulated ones at these rates"
        raise InputError("intervals", f"{reason}, and the limit is {MAX_INTERVALS:,}")
    return round(length)


def simulate_for(groups: Groups, intervals: int, seed: Seed) -> Recording:
    return simulate(groups.q, int(groups.is_open.sum()), raw_length(groups, intervals), seed)


def vectors_of(record: Record) -> str:
    return "equilibrium" if record.tcrit is None else "chs"


def grouped_like(record: Record, recording: Recording) -> Record:
    """`recording` with the dead time, cuts and vectors of `record`."""
    return make_record(
        recording,
        conc=record.conc,
        tres=record.tres,
        tcrit=record.cut,
        vectors=vectors_of(record),
        max_open=record.max_open,
    )


def check_row(groups: Groups, record: Record, data: Observed, seed: Seed) -> Vector:
    """The statistics of the record, then those of one simulated repeat of it."""
    repeat = Dwells(grouped_like(record, simulate_for(groups, record.n_intervals, seed)))
    opens = groups.openings(groups.open.integral(*_whole_range(data.open, data.cuts.longest_open)))
    shuts = groups.shuttings(groups.shut.integral(*_whole_range(data.shut, data.cuts.longest_shut)))
    return np.array(
        [
            (_misfit(data.open.counts(each.opens), opens), _misfit(data.shut.counts(each.shuts), shuts), *each.summary)
            for each in (data.dwells, repeat)
        ]
    ).ravel()


def _whole_range(bins: Bins, longest: float) -> tuple[Vector, Vector]:
    return bins.edges[:-1], np.append(bins.edges[1:-1], longest)


def _misfit(counts: Vector, probabilities: Vector) -> float:
    """The Freeman–Tukey statistic: like χ², but not ruled by bins where almost nothing is expected."""
    return float(4 * ((np.sqrt(counts) - np.sqrt(counts.sum() * np.maximum(probabilities, 0))) ** 2).sum())


def check(rows: Matrix, record: Record) -> Json:
    """Each statistic's predictive p-value: the share of repeats with a value above the record's, ties counting half.

    A misfit depends on the rates, so the record's is taken afresh for each repeat (Gelman, Meng & Stern 1996).
    Groups with equilibrium vectors may be ended by something outside the mechanism, so their size is not judged.
    """
    statistics, rows = [], rows.reshape(-1, 2 * len(STATISTICS))
    for i, (name, (label, unit)) in enumerate(STATISTICS.items()):
        pairs = rows[:, [i, len(STATISTICS) + i]]
        observed, repeated = pairs[np.isfinite(pairs).all(axis=1)].T
        if len(observed) < 2 or (name == "openings_per_group" and record.tcrit is None):
            continue
        p = mean(np.sign(repeated - observed) + 1) / 2
        row = {"name": name, "label": label, "unit": unit, "observed": np.median(observed), "p": p}
        outside = p < 0.025 or (p > 0.975 and i >= N_MISFITS)
        statistics.append(row | {"replicated": bands(0.0, repeated[:, None]), "outside": outside})
    return {"replicates": len(rows), "statistics": statistics}
