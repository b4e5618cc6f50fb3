"""Every analysis through every interface, with default settings, on simulated inputs that nothing was tuned to.

Each figure is one run on one core. Python, the server and the browser are warm; a command pays for its own start.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from playwright.sync_api import Page

import core
from app.client import Client
from benchmarks.bench_page import until_drawn
from benchmarks.harness import Process, process, seconds, table
from core.analysis.documents import from_json
from core.analysis.local import run_job
from core.analysis.steps import RESULT, Job
from core.channel.formats import write_recording
from core.channel.simulate import simulate
from core.channel.sources import build_mechanism
from core.describe import describe_record
from core.problem import load_spec, local_reader
from core.spec import parse_mechanism
from core.toml_text import write_toml
from tests.browser import chromium, open_page
from tests.stacks import stack


class Input(NamedTuple):
    sample: str
    rates: dict[str, float]
    intervals: int
    tres: float
    format: str


CONCENTRATIONS = (3e-6, 30e-6, 300e-6)
BINDING = {"kon": 2e7, "koff": 1500.0, "beta": 6000.0, "alpha": 900.0}
BLOCK = BINDING | {"kBon": 1e7, "kBoff": 9000.0}
INPUTS = {
    "small": Input("CCO", BINDING, 600, 60e-6, "columns"),
    "usual": Input("CCOB", BLOCK, 12_000, 40e-6, "scn"),
    "ten times": Input("CCOB", BLOCK, 120_000, 40e-6, "dwt"),
}
JOBS = {
    "evaluate": (),
    "fit": (),
    "sample": (),
    "predict": ("sample",),
    "simulate": ("fit",),
    "sensitivity": ("fit",),
    "compare": ("sample", "fit"),
}
"""Each kind of job, and those that it builds on."""
FEATURES = ("record", "check", "show", *JOBS, "figures")

Times = dict[str, float]


def write_input(folder: Path, given: Input) -> Path:
    """The records, and a specification whose guess is off by factors of about two."""
    section, data = {"sample": given.sample, "rates": given.rates}, []
    mechanism = build_mechanism(parse_mechanism(section), local_reader(folder))
    for seed, conc in enumerate(CONCENTRATIONS):
        recording = simulate(mechanism.q(mechanism.rates(mechanism.guess), conc), 1, given.intervals, seed)
        (folder / f"{seed}.{given.format}").write_bytes(write_recording(recording, given.format))
        data.append({"record": f"{seed}.{given.format}", "conc": conc, "tres": given.tres, "vectors": "equilibrium"})
    data[0] |= {"tcrit": 4e-3, "vectors": "chs"}
    factors = np.random.default_rng(0).lognormal(0, 0.7, len(given.rates)).tolist()
    guess = {name: rate * factor for (name, rate), factor in zip(given.rates.items(), factors, strict=True)}
    (folder / "spec.toml").write_text(write_toml({"data": data, "mechanism": section | {"rates": guess}}))
    return folder / "spec.toml"


def once(call: Callable[[], object]) -> float:
    return seconds(call, 1)


def in_python(path: Path) -> Times:
    spec, read, done = load_spec(path), local_reader(path), {}

    def run(kind: str) -> None:
        job = Job(kind, spec, read, {}, tuple(done[name] for name in JOBS[kind]))
        done[kind] = job, run_job(job, processes=1)

    return {
        "record": once(lambda: describe_record(read(spec.data[0].record), tres=spec.data[0].tres)),
        "check": once(lambda: core.load(path).describe()),
        "show": once(lambda: load_spec(path).to_toml()),
        **{kind: once(lambda kind=kind: run(kind)) for kind in JOBS},
        "figures": once(lambda: core.write_figures(path.parent, "predict", from_json(done["predict"][1][RESULT]))),
    }


def commands(path: Path) -> dict[str, Process]:
    first = load_spec(path).data[0]
    arguments = {"record": [first.record, "--tres", first.tres], "check": [path], "show": [path]}
    for kind, inputs in JOBS.items():
        sources, output = [f"{name}.json" for name in inputs] or [path], kind + ".json" * (kind != "sample")
        arguments[kind] = [*sources, "-o", output, "-q", *([] if kind == "evaluate" else ["--processes", 1])]
    runs = {name: process("openshut", name, *words, cwd=path.parent) for name, words in arguments.items()}
    if failed := [name for name, run in runs.items() if run.status]:
        raise RuntimeError(f"{failed} failed")
    return runs


def hjcfit(path: Path, given: Input) -> Times:
    """It reads only `.scn` files. Its sampler has no stopping rule, so `bench_sampling` compares by effective draws."""
    names = ("check", "show", "fit") if given.format == "scn" else ()
    runs = {name: process("hjcfit", name, path, cwd=path.parent) for name in names}
    return {name: run.seconds for name, run in runs.items() if run.status == 0}


def over_rest(path: Path, client: Client) -> Times:
    """Each time includes sending the files."""
    first, ids, request = load_spec(path).data[0], {}, client.connection.request

    def record() -> None:
        upload = client.upload_record((path.parent / first.record).read_bytes(), first.record)
        request("GET", f"/records/{upload}", params={"tres": first.tres})

    def run(kind: str) -> None:
        spec = None if JOBS[kind] else client.upload_spec(path)
        ids[kind] = client.wait(client.submit(kind, spec, inputs=[ids[name] for name in JOBS[kind]])["id"])["id"]
        client.result(ids[kind])

    def figures() -> None:
        for figure in request("GET", f"/jobs/{ids['predict']}/figures").json()["items"]:
            for format in ("svg", "png", "csv"):
                client.download(ids["predict"], "figures", f"{figure['name']}.{format}")

    return {
        "record": once(record),
        "check": once(lambda: client.validate(client.upload_spec(path))),
        "show": once(lambda: request("POST", "/specs/to-toml", json={"spec": load_spec(path).to_json()})),
        **{kind: once(lambda kind=kind: run(kind)) for kind in JOBS},
        "figures": once(figures),
    }


def on_the_page(path: Path, page: Page) -> Times:
    """From a click until the answer is drawn. `record` drops all three records and the specification."""

    def link(name: str) -> Callable[[], None]:
        return page.get_by_role("navigation").get_by_role("link", name=name).click

    def button(name: str) -> Callable[[], None]:
        return page.get_by_role("button", name=name, exact=True).click

    def start(name: str) -> float:
        page.goto("/#/new/run")
        page.get_by_role("table").first.wait_for()
        return until_drawn(page, button(name), 'a[href$="/downloads"]')

    files = [path, *(path.parent / data.record for data in load_spec(path).data)]
    page.goto("/#/new/records")
    times = {"record": until_drawn(page, lambda: page.get_by_label("Drop record files").set_input_files(files))}
    times["check"] = until_drawn(page, link("Run"), "table")
    times["show"] = until_drawn(page, link("TOML"), "textarea")
    times["fit"], jobs = start("Start the fit"), [page.url.split("/")[-1]]
    link("Sensitivity")()
    times["sensitivity"] = until_drawn(page, button("Refit"))
    times["sample"] = start("Sample the posterior")
    jobs.append(page.url.split("/")[-1])
    times["predict"] = until_drawn(page, link("Predictions"))
    page.goto("/#/")
    for job in jobs:
        page.locator(f'input[name="{job}"]').check()
    return times | {"compare": until_drawn(page, button("Compare"), "h1 ~ .stack table")}


def rows(path: Path, given: Input, client: Client, page: Page) -> Iterator[list[object]]:
    runs = commands(path)
    columns = [
        in_python(path),
        {name: run.seconds for name, run in runs.items()},
        over_rest(path, client),
        on_the_page(path, page),
        hjcfit(path, given),
        {name: run.peak_mb for name, run in runs.items()},
    ]
    for feature in FEATURES:
        yield [feature, *(column.get(feature, "") for column in columns)]


def main() -> None:
    header = ["", "Python", "command", "REST", "page", "hjcfit's command", "command's peak MB"]
    with tempfile.TemporaryDirectory() as scratch, stack("embedded", Path(scratch)) as service, chromium() as browser:
        service.serve()
        for n, (size, given) in enumerate([("warm-up", INPUTS["small"]), *INPUTS.items()]):
            (folder := Path(scratch, size)).mkdir()
            path = write_input(folder, given)
            with Client(service.url, service.add_user(f"rest{n}")) as client:
                if n == 0:
                    in_python(path), over_rest(path, client)
                    continue
                page = open_page(browser, service.url, service.add_user(f"page{n}"))
                count = sum(record.n_intervals for record in core.load(path).records)
                title = f"{size.capitalize()}: `{given.sample}`, {count:,} intervals, `{given.format}` files (s)"
                table(title, header, rows(path, given, client, page))
                page.context.close()
    runs = [process("openshut", "--help").seconds for _ in range(5)]
    table("Starting", ["command", "s"], [["`openshut --help`", float(np.median(runs))]])
