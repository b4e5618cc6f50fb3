"""A few runs of the simulation-based calibration in benchmarks/, which has 200."""

from scipy import stats

from benchmarks.bench_calibration import DEAD_TIME, DRAWS, ranks


def least_p(rows):
    return min(stats.kstest((column + 0.5) / (DRAWS + 1), "uniform").pvalue for column in rows.T)


def test_the_truth_ranks_uniformly():
    assert least_p(ranks(10)) > 0.002


def test_it_does_not_when_missed_events_are_ignored():
    assert least_p(ranks(10, assumed_dead_time=DEAD_TIME / 100)) < 0.002
