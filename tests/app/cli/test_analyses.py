"""`evaluate`, `fit`, `sample` and `demo`, here and on a server."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from app.cli import running
from app.cli.main import run
from app.client import Client
from core.inference.chain import Chain
from tests.app import inputs
from tests.stacks import OPENSHUT


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def openshut(*arguments):
    return run([str(each) for each in arguments])


def timeless(document):
    if isinstance(document, dict):
        return {key: timeless(value) for key, value in document.items() if key not in ("seconds", "when", "job")}
    return [timeless(each) for each in document] if isinstance(document, list) else document


@pytest.mark.parametrize("command", ["evaluate", "fit", "sample"])
def test_a_server_gives_the_same_output(command, live, token, tmp_path, capsys):
    spec, outputs = inputs.spec_file(tmp_path, mcmc=inputs.SHORT_CHAINS), []
    for place in ([], ["--server", live.url]):
        assert openshut(command, spec, "-q", "-o", "out" if command == "sample" else "out.json", *place) == 0
        printed = capsys.readouterr()
        draws = [Chain.load(path).samples.tolist() for path in sorted(tmp_path.glob("out_chain*.npz"))]
        outputs.append(
            (timeless(json.loads(Path("out.json").read_text())), re.sub(r"in \S+ s", "", printed.out), draws)
        )
        assert len(draws) == (2 if command == "sample" else 0)
        for path in tmp_path.glob("out*"):
            path.unlink()
    assert outputs[0] == outputs[1]


def test_a_result_written_elsewhere_can_be_built_on(live, token, tmp_path, capsys):
    (tmp_path / "inputs").mkdir()
    spec = inputs.spec_file(tmp_path / "inputs")
    assert (
        openshut("fit", spec, "-o", "here.json") == openshut("fit", spec, "-o", "there.json", "--server", live.url) == 0
    )
    for result, place in [("here.json", []), ("there.json", []), ("there.json", ["--server", live.url])]:
        assert openshut("predict", "--at", result, *place) == 0, capsys.readouterr().err
    assert openshut("predict", "--at", "here.json", "--server", live.url) == 1
    assert "here.json: is not a result from a server" in capsys.readouterr().err


def test_a_fit_names_a_rate_on_its_limit(tmp_path, capsys):
    assert openshut("fit", inputs.spec_file(tmp_path, mechanism={"limits": {"alpha": [1, 800]}})) == 0
    assert re.search(r"^ *alpha +s⁻¹ +800 .*on its upper limit", capsys.readouterr().out, re.MULTILINE)


def test_the_verdict_comes_first_and_figures_are_written(tmp_path, capsys):
    assert openshut("sample", inputs.spec_file(tmp_path), "-o", "post", "--chains", 3, "--plots", "a/figures") == 0
    result = json.loads(Path("post.json").read_text())
    assert capsys.readouterr().out.startswith(result["verdict"]["headline"])
    assert (result["converged"], len(list(tmp_path.glob("post_chain*.npz")))) == (True, 3)
    assert {"traces.svg", "traces.png", "marginals.csv"} <= {path.name for path in tmp_path.glob("a/figures/*")}


@pytest.mark.parametrize(
    ("command", "section"),
    [
        ("fit", {"search": {"method": "simplex", "maxfev": 5}}),
        ("sample", {"mcmc": {"ess": 100_000, "max_seconds": 0.01}}),
    ],
)
def test_no_convergence_exits_2_with_the_result_written(command, section, tmp_path):
    assert openshut(command, inputs.spec_file(tmp_path, **section), "-o", "out") == 2
    assert json.loads(next(tmp_path.glob("out*.json" if command == "sample" else "out")).read_text())["spec"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["fit"], "Missing argument"),
        (["fit", "spec.toml", "--chain"], "No such option"),
        (["sample", "spec.toml", "--chains", "0"], "--chains"),
        (["fit", "absent.toml"], "absent.toml: No such file"),
        (["fit", "patch.scn"], "line 1"),
        (["fit", "spec.toml", "--server", "lab:8000"], "is not an address"),
        (["fit", "spec.toml", "-o", "absent/fit.json"], "absent/fit.json: cannot be written"),
        (["fit", "spec.toml", "-o", "."], "cannot be written"),
        (["fit", "spec.toml", "-o", "patch.scn"], "is an input of this job"),
        (["fit", "spec.toml", "-o", "spec.toml"], "is an input of this job"),
        (["sample", "spec.toml", "--plots", "patch.scn"], "cannot be used as a folder"),
    ],
)
def test_bad_usage_exits_1_before_any_work(arguments, words, tmp_path, capsys, monkeypatch):
    inputs.spec_file(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(running, "_here", lambda *_: pytest.fail("the job was run"))
    assert openshut(*arguments) == 1
    assert words in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_result_survives_a_path_that_fails_after_the_work(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (tmp_path / "post_chain1.npz").mkdir()
    assert openshut("sample", inputs.spec_file(tmp_path, mcmc=inputs.SHORT_CHAINS), "-o", "post") == 1
    printed = capsys.readouterr()
    folder = Path(re.search(r"saved in (\S+)", printed.err)[1])
    assert {path.name for path in folder.iterdir()} == {"post.json", "post_chain0.npz", "post_chain1.npz"}
    assert "Posterior" in printed.out


def test_a_new_run_leaves_none_of_the_old_ones_chains(tmp_path):
    spec = inputs.spec_file(tmp_path, mcmc=inputs.SHORT_CHAINS)
    Path("post_chain7.npz").write_bytes(b"somebody's own")
    assert [openshut("sample", spec, "-o", "post", "--chains", chains) for chains in (3, 2)] == [0, 0]
    assert sorted(path.stem for path in tmp_path.glob("*.npz")) == ["post_chain0", "post_chain1", "post_chain7"]


def test_names_are_printed_as_they_are_written(tmp_path, capsys):
    spec = inputs.spec_file(tmp_path)
    spec.write_text(spec.read_text().replace("alpha", "[/bold]:smile:[red]"))
    assert openshut("fit", spec) == 0
    assert "[/bold]:smile:[red]" in capsys.readouterr().out


def test_help_loads_nothing_heavy():
    heavy = {"numpy", "pydantic", "httpx", "rich", "sqlalchemy"}
    code = (
        f"import sys; from app.cli.main import run; run(['--help']); sys.exit(sorted({heavy} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "sample" in done.stdout


def test_the_demo_ignores_a_laboratorys_settings_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENSHUT_DATABASE_URL", f"sqlite:///{tmp_path}/laboratory.db")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = subprocess.run([OPENSHUT, "demo"], capture_output=True, text=True)
    assert (done.returncode, "Posterior" in done.stdout) == (0, True), done.stderr
    assert list(tmp_path.iterdir()) == []


def test_achr_through_a_server_matches_the_reference(shared, live, token, capsys):
    from HJCFIT.likelihood.mcmc import Chain as TheirChain

    assert openshut("sample", shared / "cases/achr.toml", "-o", "achr", "--server", live.url) == 0
    result = json.loads(Path("achr.json").read_text())
    reference = json.loads((shared / "cases/reference.json").read_text())["achr"]["posterior"]
    means = [row["mean"] for row in result["summary"]]
    misses = [
        abs(ours - mean) / sd for ours, mean, sd in zip(means, reference["mean"], reference["sd"], strict=True) if sd
    ]
    assert (len(misses), max(misses) < 0.5) == (9, True), misses
    theirs = [TheirChain.load(f"achr_chain{index}.npz") for index in range(len(result["chains"]))]
    assert np.concatenate([chain.kept() for chain in theirs]).mean(axis=0) == pytest.approx(means)
    printed = capsys.readouterr().out
    assert printed.index("Maxima above the estimate") < printed.index("Posterior\n")
    with Client(live.url) as client:
        assert client.diagnostics(result["provenance"]["job"]["id"])["verdict"] == result["verdict"]
