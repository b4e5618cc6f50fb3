"""The dead time and the groups, against the reference cases, dcio, and records worked by hand."""

import json
import tomllib

import numpy as np
import pytest
from dcio.analysis.bursts import extract_burst_intervals
from dcio.analysis.record import impose_resolution

import core
from core.channel.formats import read_recording
from core.channel.grouping import make_record
from core.channel.recording import Recording
from core.errors import InputError


def recording_of(milliseconds, levels=None, unusable=(), firsts=(0,)):
    """Dwells alternate from an opening unless levels are given."""
    index = np.arange(len(milliseconds))
    is_open = index % 2 == 0 if levels is None else np.array(levels) != 0
    return Recording(np.array(milliseconds, float) * 1e-3, is_open, np.isin(index, unusable), np.array(firsts))


def record_of(recording, tres=1e-4, tcrit=None, vectors="equilibrium", **options):
    return make_record(recording, conc=1e-6, tres=tres, tcrit=tcrit, vectors=vectors, **options)


def groups_of(recording, **options):
    return [np.round(group * 1e3, 4).tolist() for group in record_of(recording, **options).groups]


@pytest.mark.parametrize(("case", "max_open"), [("ch82", None), ("achr", None), ("glyr", None), ("achr", 0.03)])
def test_reference_groups(shared, case, max_open):
    reference = json.loads((shared / "cases/reference.json").read_text())[case]
    found = []
    for data in tomllib.loads((shared / f"cases/{case}.toml").read_text())["data"]:
        recording = read_recording((shared / "cases" / data.pop("record")).read_bytes())
        record = make_record(recording, **data, max_open=max_open)
        found.append([record.n_groups, record.n_intervals])
    assert found == (reference["with_max_open_30_ms"] if max_open else reference)["groups_and_intervals"]


@pytest.mark.parametrize("name", ["CH82.scn", "000225S4.DAT", "A-10.scn"])
def test_bursts_are_those_of_hjcfit(shared, name):
    hjcfit = pytest.importorskip("HJCFIT")
    path = shared / "records" / name
    ours, theirs = (
        core.read_idealized_bursts(path, tau=4e-5, tcrit=-3e-3),
        hjcfit.read_idealized_bursts(str(path), 4e-5, 3e-3),
    )
    assert list(map(len, ours)) == list(map(len, theirs))
    np.testing.assert_allclose(np.concatenate(ours), np.concatenate(theirs), rtol=1e-13)


@pytest.mark.parametrize("seed", range(30))
def test_random_records_agree_with_dcio(seed):
    generator = np.random.default_rng(seed)
    milliseconds, levels = generator.exponential(0.4, 300), generator.integers(2, size=300)
    flags = np.where((generator.random(300) < 0.03) & (np.arange(300) > 20), 8, 0)
    durations, amplitudes, marks = impose_resolution(
        milliseconds * 1e-3, levels * 1.0, flags, 1e-4, record_type="simulated"
    )
    expected = extract_burst_intervals(durations, amplitudes, 1e-3, marks)
    record = record_of(recording_of(milliseconds, levels, np.flatnonzero(flags)), tcrit=1e-3)
    assert list(map(len, record.groups)) == list(map(len, expected))
    np.testing.assert_allclose(record.durations, np.concatenate(expected), rtol=1e-13)


@pytest.mark.parametrize("seed", range(10))
def test_stretches_are_grouped_as_if_they_were_separate_files(seed):
    generator = np.random.default_rng(seed)
    milliseconds, levels = generator.exponential(0.2, (4, 60)), generator.integers(2, size=(4, 60))
    apart = [group for part in zip(milliseconds, levels, strict=True) for group in groups_of(recording_of(*part))]
    assert groups_of(recording_of(milliseconds.ravel(), levels.ravel(), firsts=range(0, 240, 60))) == apart


def test_brief_dwells_join_their_neighbours_and_open_levels_merge():
    recording = recording_of([0.05, 1, 0.05, 2, 3, 4, 0.02, 5, 6, 7], [0, 1, 0, 1, 2, 0, 1, 0, 1, 0])
    assert groups_of(recording) == [[6.05, 9.02, 6]]


@pytest.mark.parametrize("tcrit", [None, 1.0])
def test_an_unusable_interval_always_ends_a_group(tcrit):
    assert groups_of(recording_of(range(1, 11), unusable=[3]), tcrit=tcrit) == [[1, 2, 3], [5, 6, 7, 8, 9]]
    assert groups_of(recording_of(range(1, 11), unusable=[4]), tcrit=tcrit) == [[1, 2, 3], [7, 8, 9]]


def test_single_precision_noise_falls_on_one_side_of_every_limit():
    low, high = 1 - 1e-7, 1 + 1e-7
    recording = recording_of([0.1 * low, 0.1 * high, 5 * high, 2 * high, 5 * low, 2 * low, 0.1, 9])
    record = record_of(recording, tcrit=2e-3, max_open=5e-3)
    assert (record.n_groups, record.n_intervals) == (1, 7)
    assert record.durations.min() >= record.tres


def test_max_open_applies_to_a_whole_opening():
    recording = recording_of([1, 2, 3, 3, 2, 1, 9], [1, 0, 1, 2, 0, 1, 0])
    assert groups_of(recording, max_open=5e-3) == [[1], [1]]


def test_every_interval_that_touches_an_excluded_span_is_left_out():
    recording = recording_of([10] * 12)
    record = record_of(recording, exclude=[(0.085, 0.086), (0.025, 0.045), (0.03, 0.035)])
    assert record.times * 1e3 == pytest.approx([0, 60, 100])


def test_the_cut_is_kept_with_equilibrium_vectors():
    recording = recording_of([1, 2, 3, 40, 5, 6])
    chs, equilibrium = (record_of(recording, tcrit=0.01, vectors=vectors) for vectors in ("chs", "equilibrium"))
    assert (chs.tcrit, chs.cut, equilibrium.tcrit, equilibrium.cut) == (0.01, 0.01, None, 0.01)
    assert chs.as_lists() == equilibrium.as_lists() == [[1e-3, 2e-3, 3e-3], [5e-3]]


def test_automatic_tcrit_finds_the_bursts():
    generator = np.random.default_rng(0)
    between = generator.random(3000) < 0.3
    shuts = 0.1 + generator.exponential(np.where(between, 500, 0.3))
    record = record_of(recording_of(np.column_stack([np.ones(3000), shuts]).ravel()), tcrit="auto", vectors="chs")
    assert 1e-3 < record.tcrit < 3e-3
    assert record.n_groups == pytest.approx(between.sum(), rel=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tcrit": 3.5e-6, "tres": 2.5e-5}, r"tcrit: 3.5e-06 s is shorter than tres .* did you mean 0.0035\?"),
        ({"tcrit": "auto"}, "tcrit: .* too few to fit"),
        ({"vectors": "chs"}, "tcrit: CHS vectors need one"),
        ({"tres": -1.0}, "tres: -1 s"),
        ({"tres": 25.0}, "no opening is as long as tres"),
        ({"max_open": 0.0}, "max_open: 0 s"),
        ({"exclude": [(2e-3, 1e-3)]}, r"exclude\[0\]: .* not a span"),
        ({"exclude": [(0, 1e-3), (5, 6)]}, r"exclude\[1\]: 5 s is after the end"),
        ({"exclude": [(0, 1)]}, "no opening is usable"),
    ],
)
def test_errors(options, message):
    with pytest.raises(InputError, match=message):
        record_of(recording_of([1, 2, 3, 4]), **options)
