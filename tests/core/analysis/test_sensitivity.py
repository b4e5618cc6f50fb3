import numpy as np
import pytest

from core.analysis.sensitivity import sensitivity
from core.analysis.steps import Job
from core.channel.dead_time import impose_dead_time
from core.channel.formats import read_recording, write_recording
from core.channel.recording import Recording
from core.errors import InputError
from tests.studies import CO, experiment, finish, mechanism, result_of


def test_a_discordant_record_moves_only_the_rate_that_differs():
    spec, read = experiment(CO, {"tres": 1e-7}, {"tres": 1e-7}, n=6000)
    odd = experiment(mechanism("O", ("C", "O", 1500.0), ("O", "C", 1200.0)), n=6000, seed=3)[1]("r0.scn")
    job = Job("sensitivity", spec, lambda name: odd if name == "r1.scn" else read(name), {"tres": []})
    result = result_of(job)
    without_1, without_2 = result["variants"]
    records = job.problem.records
    for variant, kept in ((without_1, records[1]), (without_2, records[0])):
        means = [kept.durations[~kept.is_open].mean(), kept.durations[kept.is_open].mean()]
        assert variant["free_values"] == pytest.approx(1 / np.array(means), rel=2e-3)
        assert abs(variant["shifts"][0]) < 3
    assert without_1["shifts"][1] > 10 > -10 > without_2["shifts"][1]
    assert "O>C" in result["moved"]
    assert result["beyond_chance"] == ["O>C"]


def test_a_dead_time_below_the_true_resolution_shows():
    """The file has no interval under 200 µs, and the specification says 100."""
    spec, read = experiment(CO, {"tres": 1e-4}, n=20_000)
    seen = impose_dead_time(read_recording(read("r0.scn")), 2e-4)
    filtered = write_recording(Recording(seen.durations, seen.is_open, ~seen.usable), "scn")
    [honest] = result_of(Job("sensitivity", spec, read, {"tres": [2]}))["variants"]
    [fooled] = result_of(Job("sensitivity", spec, lambda _: filtered, {"tres": [2]}))["variants"]
    assert max(map(abs, honest["shifts"])) < 3 < min(map(abs, fooled["shifts"]))
    assert fooled["free_values"] == pytest.approx([1500, 800], rel=0.06)


def test_a_variant_that_cannot_be_fitted_is_reported(tmp_path):
    spec, read = experiment(CO, {"tcrit": 2e-3})
    (tmp_path / "r0.scn").write_bytes(read("r0.scn"))
    (tmp_path / "a.toml").write_text(spec.to_toml())
    result = sensitivity(tmp_path / "a.toml", tres=[], tcrit=[0.01, 2])
    assert [bool(variant["error"]) for variant in result["variants"]] == [True, False]
    assert "shorter than tres" in result["notes"][0]


def test_nothing_to_vary_is_refused():
    with pytest.raises(InputError, match="nothing to vary"):
        finish(Job("sensitivity", *experiment(CO, n=100), {"tres": []}))


def test_it_is_the_same_however_it_is_sliced():
    job = Job("sensitivity", *experiment(CO, {"tcrit": 2e-3}, n=300), {"tres": [2], "tcrit": [0.5]})
    assert result_of(job) == result_of(job, interrupted=True)
