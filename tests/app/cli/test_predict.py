import json
from pathlib import Path

import pytest

from app.cli.main import run
from tests.studies import BINDING, experiment


@pytest.fixture
def openshut(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds lab/a.toml, and gives its status and all that it printed."""
    spec, read = experiment(BINDING, {"conc": 1e-6, "tcrit": 2e-3}, {"conc": 3e-5}, n=1500, mcmc={"ess": 50})
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENSHUT_URL", raising=False)
    Path("lab").mkdir()
    Path("lab/a.toml").write_text(spec.to_toml())
    for entry in spec.data:
        Path("lab", entry.record).write_bytes(read(entry.record))
    return lambda line: (run([*line.split(), "-q"]), "".join(capsys.readouterr()))


def read(name):
    return json.loads(Path(name).read_bytes())


def test_predict_at_the_guess_and_at_other_rates(openshut):
    status, printed = openshut("predict lab/a.toml -o p.json --replicates 0")
    assert (status, read("p.json")["ec50"], read("p.json")["max_popen"]) == pytest.approx((0, 4e-6, 0.8))
    assert "4e-06" in printed
    openshut("predict lab/a.toml -o p.json --replicates 0 --rate O>A=6000 --shut-range 1e-4,1e-3")
    assert read("p.json")["max_popen"] == pytest.approx(0.5)
    assert [each["shut_range"] for each in read("p.json")["records"][0]["conditional"]] == [[1e-4, 1e-3]]


def test_results_in_another_folder_are_built_upon(openshut):
    assert openshut("sample lab/a.toml -o s --processes 1")[0] == openshut("fit lab/a.toml -o f.json")[0] == 0
    status, printed = openshut("predict s.json --draws 10 --replicates 2")
    assert status == 0
    assert "97.5%" in printed
    status, printed = openshut("compare s.json f.json --name one --name two --draws 200 --plots out --processes 1")
    assert status == 0
    assert "Best by evidence: no verdict" in printed
    assert Path("out/comparison.png").is_file()
    status, printed = openshut("sensitivity --at f.json --tres 2 --tcrit , --no-leave-out -o v.json")
    assert [each["label"] for each in read("v.json")["variants"]] == ["tres × 2"]
    assert "tres × 2" in printed
    assert "3 simulated experiments" in openshut("simulate f.json --refits 3")[1]


def test_simulated_records_are_read_back_and_never_replace_their_source(openshut):
    assert openshut("simulate lab/a.toml -o lab/made --intervals 500 --format dwt")[0] == 0
    assert openshut("evaluate lab/made_spec.toml -o e.json")[0] == 0
    assert [each["intervals"] for each in read("e.json")["records"]] == pytest.approx([500, 500], rel=0.25)
    before = Path("lab/made_record1.dwt").read_bytes()
    status, printed = openshut("simulate lab/made_spec.toml -o lab/made --format dwt --seed 5")
    assert (status, Path("lab/made_record1.dwt").read_bytes()) == (1, before)
    assert "is an input" in printed


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict", "SPEC: is missing"),
        ("predict lab/a.toml --rate fast", "--rate: must be"),
        ("predict lab/a.toml --rate O>B=1", "not a free rate"),
        ("simulate lab/a.toml", "--output: is needed"),
        ("sensitivity lab/a.toml --tres long", "--tres: 'long'"),
        ("compare lab/a.toml lab/a.toml", "not the result of"),
    ],
)
def test_mistakes_are_named(openshut, line, message):
    status, printed = openshut(line)
    assert status == 1
    assert message in printed
