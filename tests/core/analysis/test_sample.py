import csv
import io
import json
from dataclasses import replace

import h5netcdf
import numpy as np
import pytest

from core import InputError, analysis
from core.analysis import local, sample
from core.analysis.draws import piece_name, state_name
from core.analysis.local import run_job
from core.analysis.saved import archive_path, load_job
from core.analysis.steps import RESULT, START, Job, Stage
from core.inference.chain import Chain
from core.inference.starts import SAMPLERS
from core.problem import load_spec, local_reader
from tests.core.analysis.small_jobs import ALPHA, BETA, two_state_job


class Fickle:
    """Ends slices at random."""

    def __init__(self):
        self.rng = np.random.default_rng(1)

    def should_stop(self):
        return self.rng.random() < 0.03

    def report(self, progress):
        assert progress.total is None or progress.done <= progress.total


def slices(job, files):
    """Run a job as a worker would, last task first, yielding after every slice."""
    stage, control = Stage((START,)), Fickle()
    while stage:
        for task in reversed(stage.tasks):
            state = None
            while True:
                piece = analysis.run(job, task, state, files, control)
                files.update(piece.files)
                yield piece
                if (state := piece.state) is None:
                    break
        stage = Stage((stage.then,)) if stage.then else piece.next


def assert_same_chains(job, files, other):
    for one, two in zip(sample.chains(job, files), sample.chains(job, other), strict=True):
        np.testing.assert_equal(vars(one) | {"seconds": 0}, vars(two) | {"seconds": 0})


def short(sampler, **more):
    return two_state_job(sampler=sampler, **({} if sampler == "auto" else {"n": 200, "burnin": 120}), chains=2, **more)


@pytest.fixture(scope="module")
def finished():
    job = two_state_job(names=("=1+1", 'k/"β"'))
    return job, run_job(job, 1)


def test_auto_is_the_default_and_finds_the_rates(finished):
    result = json.loads(finished[1][RESULT])
    assert (result["sampler"], result["stopped"], result["converged"]) == ("auto", "converged", True)
    assert analysis.exit_status("sample", result) == 0
    assert result.keys() >= {"hjcfit_samples", "spec", "start", "fit", "hessian_sd", "notes", "seconds", "provenance"}
    for row, truth in zip(result["summary"], (ALPHA, BETA), strict=True):
        assert abs(row["mean"] - truth) < 3 * row["sd"] < 0.3 * truth
        assert min(row["ess_bulk"], row["ess_tail"]) >= 400


@pytest.mark.parametrize("job", [*map(short, SAMPLERS), short("adaptive", start="guess", pilot_n=100)])
def test_slices_change_nothing_and_write_each_draw_once(job):
    files = {}
    written = [(name, data) for piece in slices(job, files) for name, data in piece.files.items() if ".from" in name]
    assert_same_chains(job, files, run_job(job, 1))
    pieces = [Chain.from_bytes(data) for name, data in written if name.startswith("chain")]
    assert len(pieces) > 6
    assert sum(piece.n for piece in pieces) == sum(chain.n for chain in sample.chains(job, files))


def test_processes_change_nothing(monkeypatch):
    job, labels = short("auto"), set()
    alone = run_job(job, 1)
    monkeypatch.setattr(local, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sample, "_advance", lambda *_: pytest.fail("a chain ran in this process"))
    assert_same_chains(job, alone, run_job(job, 2, lambda progress: labels.add(progress.label)))
    assert labels >= {"chain 0", "chain 1"}


def test_the_seed_decides_the_draws():
    one, two = (sample.chains(job, run_job(job, 1)) for job in (short("rwm", seed=1), short("rwm", seed=2)))
    assert not np.isin(one[1].samples, [two[0].samples, two[1].samples, one[0].samples]).any()


@pytest.mark.parametrize(("sampler", "more"), [("mwg", {"n": 350}), ("nuts", {"n": 260})])
def test_an_extended_chain_is_the_one_that_was_long_from_the_start(sampler, more):
    job = short(sampler)
    files = run_job(job, 1)
    spec, task = sample.extend(job, files, **more)
    longer = replace(job, spec=spec)
    assert_same_chains(longer, run_job(longer, 1, task=task, files=files), run_job(longer, 1))


def test_auto_extends_to_a_higher_ess_and_keeps_its_draws(finished):
    job, files = finished
    spec, task = sample.extend(job, files, ess=3000)
    longer = replace(job, spec=spec)
    more = run_job(longer, 1, task=task, files=files)
    assert min(row["ess_tail"] for row in json.loads(more[RESULT])["summary"]) >= 3000
    for old, new in zip(sample.chains(job, files), sample.chains(longer, more), strict=True):
        np.testing.assert_array_equal(old.kept(), new.kept()[: len(old.kept())])


def test_a_run_that_time_stopped_says_so_and_can_go_on():
    job = short("auto", max_seconds=1e-9)
    files = run_job(job, 1)
    result = json.loads(files[RESULT])
    assert (result["stopped"], result["converged"], analysis.exit_status("sample", result)) == ("max_seconds", False, 2)
    spec, task = sample.extend(job, files, max_seconds=3600)
    longer = replace(job, spec=spec)
    assert_same_chains(longer, run_job(longer, 1, task=task, files=files), run_job(longer, 1))


@pytest.mark.parametrize(
    ("sampler", "change", "place"),
    [("auto", {"n": 10**5}, "n"), ("auto", {}, "ess"), ("rwm", {"ess": 900}, "ess"), ("rwm", {"n": 200}, "n")],
)
def test_an_extension_that_makes_no_sense_is_refused(sampler, change, place):
    with pytest.raises(InputError) as caught:
        sample.extend(short(sampler), {}, **change)
    assert caught.value.place == place


@pytest.mark.parametrize("places", [[[900.0, 300.0]] * 2, None], ids=["stuck", "apart"])
def test_chains_that_are_stuck_or_apart_give_status_2(places):
    job = short("rwm")
    files = dict(run_job(job, 1))
    for i, chain in enumerate(sample.chains(job, files)):
        chain.samples[:] = places[i] if places else chain.samples * (1 - i / 2)
        files[piece_name(f"chain{i}", 0)] = chain.to_bytes()
    result = json.loads(run_job(job, 1, task=sample.REVIEW, files=files)[RESULT])
    assert (result["converged"], analysis.exit_status("sample", result)) == (False, 2)


def test_diagnostics_and_archives_follow_a_running_job():
    job, files, counts = short("mala"), {}, []
    with pytest.raises(KeyError):
        sample.diagnostics(job, files)
    for _ in slices(job, files):
        if piece_name("chain0", 0) in files:
            counts.append(sample.diagnostics(job, files)["chains"][0]["n"])
            assert Chain.from_bytes(sample.chain_archive(job, files, 0)).n == counts[-1]
            assert json.loads(files[state_name("chain0")])["iteration"] == counts[-1]
    assert counts[0] < counts[-1] == 200
    assert sample.diagnostics(job, files, ("beta", "alpha"))["pair"]["names"] == ["beta", "alpha"]


def test_the_csv_holds_every_digit_and_its_header_stays_text(finished):
    header, *rows = csv.reader(io.StringIO(sample.draws_csv(*finished).decode()))
    assert header == ["chain", "draw", "'=1+1", 'k/"β"', "log_posterior"]
    kept = np.concatenate([chain.kept() for chain in sample.chains(*finished)])
    np.testing.assert_array_equal(np.array(rows, dtype=float)[:, 2:4], kept)


def test_the_netcdf_has_the_layout_that_arviz_reads(finished):
    with h5netcdf.File(io.BytesIO(sample.draws_arviz(*finished)), decode_vlen_strings=True) as file:
        rates, stats = file["posterior/rates"], file["sample_stats"]
        assert rates.dimensions == ("chain", "draw", "rate")
        assert list(file["posterior/rate"][:]) == ["=1+1", 'k/"β"']
        np.testing.assert_array_equal(rates[:], [chain.kept() for chain in sample.chains(*finished)])
        assert stats["lp"].shape == stats["diverging"].shape == rates.shape[:2]


def test_a_saved_result_is_a_job_again(finished, tmp_path):
    job, files = finished
    path, record = tmp_path / "post.json", tmp_path / "record.json"
    path.write_bytes(files[RESULT])
    record.write_bytes(job.read("record.json"))
    with pytest.raises(InputError, match=r"post_chain0\.npz"):
        load_job(path)
    for i in range(4):
        archive_path(tmp_path / "post", i).write_bytes(sample.chain_archive(job, files, i))
    loaded, stored = load_job(path)
    assert (loaded.kind, loaded.spec) == ("sample", job.spec)
    assert_same_chains(job, files, stored)
    with pytest.raises(InputError, match="not the result"):
        load_job(record)
    record.write_bytes(two_state_job(intervals=50).read("record.json"))
    with pytest.raises(InputError, match=r"record\.json has changed"):
        load_job(path)


def test_a_job_is_checked_before_any_work():
    with pytest.raises(InputError, match="not a kind of job"):
        analysis.check(two_state_job("steps"))
    job = two_state_job()
    with pytest.raises(InputError, match="no rate is free"):
        analysis.check(replace(job, spec=job.spec.changed("mechanism", fixed={"alpha": ALPHA, "beta": BETA})))
    with pytest.raises(InputError, match=r"options\.thin"):
        analysis.check(replace(two_state_job(), options={"thin": 2}))


@pytest.mark.parametrize("case", ["ch82", "achr"])
def test_auto_matches_the_reference_posterior(case, shared):
    path = shared / "cases" / f"{case}.toml"
    job = Job("sample", load_spec(path).changed("search", starts=0), local_reader(path))
    result = json.loads(run_job(job, 1)[RESULT])
    reference = json.loads((shared / "cases" / "reference.json").read_text())[case]["posterior"]
    assert result["converged"]
    for row, mean, sd in zip(result["summary"], reference["mean"], reference["sd"], strict=True):
        if mean is not None:
            assert row["mean"] == pytest.approx(mean, abs=0.2 * sd)
            assert row["sd"] == pytest.approx(sd, rel=0.2)
