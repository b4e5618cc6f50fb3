import json
import pickle
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import core
from core.errors import InputError
from core.example import example_spec_path
from core.fitter import quick_fit
from core.posterior import posterior_of
from core.problem import build_problem, local_reader
from core.spec import parse_spec
from tests.mechanisms import BINDING, BLOCKED

EXAMPLES = example_spec_path().parent
DATA = {"record": "3uM.dwt", "conc": 3e-6, "tres": 25e-6}


def problem_of(data=(DATA,), mechanism=BINDING, **sections):
    spec = parse_spec({"data": data, "mechanism": mechanism, **sections})
    return build_problem(spec, local_reader(example_spec_path()))


@pytest.mark.parametrize("case", ["ch82", "achr", "glyr"])
def test_the_cases_match_their_references_as_they_are_and_written_out(shared, case):
    path = shared / "cases" / f"{case}.toml"
    reference = json.loads((shared / "cases" / "reference.json").read_text())[case]
    problem = core.load(path)
    written = problem.spec.model_copy(update={"mechanism": problem.mechanism.written_out()})
    for each in (problem, build_problem(written, local_reader(path))):
        found = each.describe()
        assert found["mechanism"]["free_names"] == reference["names"]
        assert [[row["groups"], row["intervals"]] for row in found["records"]] == reference["groups_and_intervals"]
        assert found["ln_likelihood"] == pytest.approx(reference["ln_likelihood_at_guess"]["nmax=3"], abs=1e-6)
        assert found["notes"] == []


@pytest.mark.parametrize(
    "mechanism",
    [
        'sample = "CH82"\nmr = "beta1"\nrates = { "k*(+2)" = 1e8, "2k*(-2)" = 2 }',
        'sample = "CH82"\nmr = "k(+2)"\nfixed = { alpha1 = 100 }\nlimits = { beta2 = [1, 100] }',
        'sample = "CH82"\nfixed = { beta1 = 0 }',
        'sample = "CH82"\nec50 = { rate = "2k(+1)", value = 3e-6 }',
        'sample = "AChR_diamond"\nmr = "k(+1a)"\nrates = { "k(-1b)" = 300 }',
        'sample = "load_GlyR_flip_independent_binding"\nmr = "gamma2"\nmr_cycle = 1',
        'mec_file = "formats/demomec.mec"\nmec_number = 3\nmr = "delta1    "\nmr_cycle = 1',
    ],
)
def test_a_specification_means_what_it_does_in_hjcfit(shared, tmp_path, monkeypatch, mechanism):
    path = tmp_path / "spec.toml"
    data = 'record = "records/CH82.scn"\nconc = 1e-7\ntres = 1e-4\ntcrit = 4e-3'
    path.write_text(f"[[data]]\n{data}\n[mechanism]\n{mechanism}\n")
    monkeypatch.chdir(shared)
    theirs = subprocess.run([Path(sys.executable).with_name("hjcfit"), "check", path], capture_output=True, text=True)
    ours = core.load(path).describe()
    assert ours["mechanism"]["free_names"] == [
        name.strip() for name in re.search(r" free: (.*)", theirs.stdout)[1].split(",")
    ]
    assert ours["log10_likelihood"] == pytest.approx(
        float(re.search(r"guess: (\S+)\n+nothing", theirs.stdout)[1]), abs=2e-3
    )


def test_a_path_is_looked_for_beside_the_specification_and_then_in_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "specs").mkdir()
    for name in ("specs/both", "both", "outer"):
        (tmp_path / name).write_text(name)
    monkeypatch.chdir(tmp_path)
    read = pickle.loads(pickle.dumps(local_reader(Path("specs/spec.toml"))))
    monkeypatch.chdir(tmp_path / "specs")
    assert (read("both"), read("outer")) == (b"specs/both", b"outer")


def test_a_blocker_that_is_absent_leaves_the_likelihood_of_the_plain_mechanism():
    without = problem_of([DATA | {"conc": {"ACh": 3e-6, "QX": 0}}], BLOCKED).describe()
    assert without["ln_likelihood"] == pytest.approx(problem_of().describe()["ln_likelihood"], abs=1e-6)


@pytest.mark.parametrize(
    ("keys", "place", "words"),
    [
        ({"data": []}, "data", "[[data]]"),
        ({"data": [DATA, DATA | {"record": "absent.scn"}]}, "data[1].record", "no file"),
        ({"data": [DATA | {"record": "CH82"}]}, "data[0].record", "inside hjcfit"),
        ({"data": [DATA | {"record": "."}]}, "data[0].record", "no file"),
        ({"data": [DATA | {"record": "x" * 900}]}, "data[0].record", "cannot read"),
        ({"data": [DATA | {"record": "make_records.py"}]}, "data[0].record", "make_records.py"),
        ({"data": [DATA | {"format": "abf"}]}, "data[0].record", "abf"),
        ({"data": [DATA | {"conc": 0}]}, "data[0].conc", "ends in R"),
        ({"data": [DATA | {"conc": {"Gly": 1e-6}}]}, "data[0].conc.Gly", "no ligand"),
        ({"data": [DATA | {"tres": 25}]}, "data[0]", "tres (25 s)"),
        ({"mechanism": BLOCKED}, "data[0].conc", "several ligands"),
        ({"mechanism": {"mec_file": "absent.mec"}}, "mechanism.mec_file", "no file"),
        ({"mcmc": {"priors": {"betta": "loguniform"}}}, "mcmc.priors.betta", "Did you mean 'beta'"),
    ],
)
def test_errors_name_the_key(keys, place, words):
    with pytest.raises(InputError) as caught:
        problem_of(**keys)
    assert caught.value.place == place
    assert words in caught.value.reason


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"mechanism": {"sample": "AChR_diamond"}}, "reversibility"),
        ({"mechanism": {"sample": "CH82", "limits": {"beta2": [1, 100]}}}, "beta2 = 15000"),
        ({"mechanism": {"sample": "CH82", "rates": {"2k*(-2)": 1}}}, "no effect on 2k*(-2)"),
        ({"mechanism": {"sample": "CH82", "limits": {"2k*(-2)": [1, 100]}}}, "outside their limits: 2k*(-2)"),
        ({"data": [DATA | {"conc": 3}]}, "3e-6"),
        ({"likelihood": {"nmax": 2, "xtol": 1e-12}}, "likelihood.xtol"),
        ({"search": {"restarts": 2}}, "search.restarts"),
        ({"mcmc": {"sampler": "nuts", "n": 100, "mixture": "choice"}}, '"nuts": mcmc.mixture.'),
    ],
)
def test_what_may_surprise_is_noted(keys, words):
    (note,) = problem_of(**keys).notes
    assert words in note


def test_intervals_are_limited_over_all_the_records_together(monkeypatch):
    monkeypatch.setattr("core.problem.MAX_INTERVALS", 10_000)
    with pytest.raises(InputError, match=r"data\[2\]: .*12,003 intervals"):
        problem_of([DATA] * 4)


def test_the_example_is_what_its_script_makes(tmp_path):
    folder = Path(shutil.copytree(EXAMPLES, tmp_path / "examples", ignore=shutil.ignore_patterns("*.dwt")))
    runpy.run_path(str(folder / "make_records.py"), run_name="__main__")
    for made, shipped in zip(
        core.load(folder / "example.toml").records, core.load(example_spec_path()).records, strict=True
    ):
        np.testing.assert_allclose(made.durations, shipped.durations, rtol=1e-6)


def test_the_records_of_the_example_determine_its_true_rates():
    problem = core.load(example_spec_path())
    truth = runpy.run_path(str(EXAMPLES / "make_records.py"))["TRUE_RATES"]
    estimate = quick_fit(posterior_of(problem))
    assert (estimate.standard_errors < 0.1 * estimate.free_values).all()
    assert (
        abs(estimate.free_values - [truth[name] for name in problem.mechanism.free_names])
        < 3 * estimate.standard_errors
    ).all()
