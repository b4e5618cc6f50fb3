"""Files from other programs, against the counts published with them and against dcio."""

import numpy as np
import pytest
from dcio.formats import scn as dcio_scn

from core.channel.formats import read_recording
from core.channel.grouping import make_record

COUNTS = {
    "one-stretch.dwt": ("dwt", 1, 265, 133, 3.130627),
    "one-stretch.evt": ("evt", 1, 459, 230, 3.130613),
    "one-stretch-clampfit.xlsx": ("clampfit", 1, 587, 294, 3.130610),
    "one-stretch-scan.txt": ("scan", 1, 621, 388, 3.130610),
    "two-segments.dwt": ("dwt", 2, 1722, 863, 63.481450),
    "two-sweeps.evt": ("evt", 2, 1722, 862, 63.481450),
    "sampled.dwt": ("dwt", 1, 9068, 4534, 43.000050),
    "clampfit-blank-rows.csv": ("clampfit", 19, 2241, 1131, 7.527121),
    "clampfit-gaps.csv": ("clampfit", 224, 2000, 896, 3.836299),
    "clampfit-gaps-semicolons.csv": ("clampfit", 224, 2000, 896, 3.836299),
}


def read(shared, name, **options):
    return read_recording((shared / name).read_bytes(), **options)


def grouped(recording, tres):
    return make_record(recording, conc=0.0, tres=tres, tcrit=None, vectors="equilibrium")


@pytest.mark.parametrize("name", COUNTS)
def test_counts(shared, name):
    counts = read(shared, f"formats/{name}").counts()
    *expected, seconds = COUNTS[name]
    assert [counts[key] for key in ("format", "stretches", "dwells", "open_dwells")] == expected
    assert counts["seconds"] == pytest.approx(seconds, abs=1e-6)


def test_plain_columns(shared):
    counts = read(shared, "formats/level-duration.txt", columns="level,duration", time_unit="ms").counts()
    assert (counts["stretches"], counts["dwells"], counts["open_dwells"]) == (1, 4000, 2000)


def test_two_exports_of_one_record_give_the_same_groups(shared):
    dwt, evt = (grouped(read(shared, f"formats/{name}"), 1e-4) for name in ("two-segments.dwt", "two-sweeps.evt"))
    assert dwt.offsets.tolist() == evt.offsets.tolist()
    assert dwt.durations == pytest.approx(evt.durations, abs=2e-8)


def test_events_listed_twice_are_used_once(shared):
    assert len(read(shared, "formats/clampfit-blank-rows.csv")) == 2241 - 2


@pytest.mark.parametrize(
    ("name", "step", "samples"),
    [
        ("sampled.dwt", 5e-5, 2),
        ("sampled.dwt", 5e-5, 7),
        ("clampfit-gaps.csv", 5e-5, 2),
        ("clampfit-blank-rows.csv", 3e-5, 3),
    ],
)
def test_a_dead_time_on_the_sampling_grid_resolves_every_tie(shared, name, step, samples):
    recording = read(shared, f"formats/{name}")
    on_grid, below = grouped(recording, samples * step), grouped(recording, (samples - 0.5) * step)
    assert on_grid.offsets.tolist() == below.offsets.tolist()
    on_grid.check()


@pytest.mark.parametrize("name", ["CH82.scn", "001004S2.SCN", "991119S1.DAT", "D-1000.scn"])
def test_scn_agrees_with_dcio(shared, name):
    ours, theirs = read(shared, f"records/{name}"), dcio_scn.read(shared / "records" / name)
    assert np.array_equal(ours.durations, theirs.intervals)
    assert np.array_equal(ours.is_open, theirs.open_mask)
    assert np.array_equal(ours.unusable[:-1], ~theirs.usable_mask[:-1])


def test_scn_header(shared):
    header = read(shared, "records/A-10.scn").header
    assert (header["membrane_potential_mv"], header["temperature_c"], header["filter_khz"]) == (100, 20, 3)
    assert header["date"] == "23-Jan-2003"
