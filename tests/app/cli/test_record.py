"""`openshut record`."""

import json

import pytest

from app.cli.main import run
from tests.core.channel.formats import files

DWELLS = files.random_stretches(0, sizes=(400,))[0]
READING = ("--columns", "level,duration", "--time-unit", "ms")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "patch.txt").write_text(files.bare(DWELLS))
    return str(tmp_path / "patch.txt")


def test_json_has_the_counts_as_stored(path, capsys):
    assert run(["record", path, *READING, "--tres", "1e-4", "--exclude", "0.01:0.02", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [found[key] for key in ("stretches", "dwells", "open_dwells", "groups")] == [1, 400, 200, 2]
    assert found["seconds"] == pytest.approx(sum(duration for duration, _ in DWELLS))


def test_the_report_has_every_section(shared, capsys):
    assert run(["record", str(shared / "records/991119S1.DAT"), "--tres", "25e-6", "--tcrit", "3.5e-3"]) == 0
    report = capsys.readouterr().out
    for text in ("-100 mV", "groups 8,472, intervals 15,766", "Left out", "Open times", "equal numbers", "Stability"):
        assert text in report


@pytest.mark.parametrize("style", [(), ("--json",)])
def test_a_server_gives_the_same_output(path, live, token, capsys, style):
    command = ["record", path, *READING, "--tres", "1e-4", "--tcrit", "2e-3", "--exclude", "1e-05:0.02", *style]
    assert run(command) == 0
    here = capsys.readouterr().out
    assert run([*command, "--server", live.url]) == 0
    assert capsys.readouterr().out == here


def test_a_dead_time_that_hides_everything_is_reported(path, capsys):
    assert run(["record", path, *READING, "--tres", "25"]) == 0
    assert "groups 0" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "--columns level,duration --time-unit ms"),
        ((*READING, "--tcrit", "4ms"), "--tcrit: '4ms'"),
        ((*READING, "--exclude", "1-2"), "--exclude: '1-2'"),
        ((*READING, "--tres", "1e-4", "--tcrit", "1e-5"), "shorter than tres"),
    ],
)
def test_bad_options_exit_with_one(path, capsys, options, message):
    assert run(["record", path, *options]) == 1
    assert message in capsys.readouterr().err
