"""The page in Chromium, against a real server: from a click or an address until everything is drawn.

Most of the run, some minutes, goes on sampling the million draws that one row opens.
"""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import httpx
from playwright.sync_api import Browser, Page

from benchmarks.harness import table
from core.channel.formats import write_recording
from core.channel.simulate import simulate
from core.example import example_spec_path
from core.problem import load
from core.toml_text import write_toml
from core.types import Json
from tests.browser import chromium, open_page
from tests.stacks import stack

CHAINS, BURNIN = 4, 1000
DRAWN = """selector => document.querySelector(selector) && !document.querySelector('.loading, .stale, [aria-busy]')
    && [...document.querySelectorAll('plot-canvas')].every(plot => plot.querySelector('canvas'))"""


def until_drawn(page: Page, act: Callable[[], object], selector: str = "canvas") -> float:
    """Seconds from `act` until `selector` is there, nothing is loading, and the browser has painted."""
    start = time.perf_counter()
    act()
    page.wait_for_function(DRAWN, arg=selector)
    page.evaluate("new Promise(requestAnimationFrame)")
    return time.perf_counter() - start


def finished(api: httpx.Client, kind: str, spec: Json) -> str:
    job = api.post("jobs", json={"kind": kind, "spec": spec}).raise_for_status().json()
    while job["status"] in ("queued", "running"):
        time.sleep(0.5)
        job = api.get(f"jobs/{job['id']}").json()
    if job["status"] != "succeeded":
        raise RuntimeError(job["error"])
    return job["id"]


def by_link(browser: Browser, url: str, token: str, job: str) -> float:
    """Opening a job's link in a new browser profile, which has none of the page's files yet."""
    page = open_page(browser, url)
    page.add_init_script(f"localStorage.setItem('openshut.token', {token!r})")
    seconds = until_drawn(page, lambda: page.goto(f"/#/jobs/{job}"))
    page.context.close()
    return seconds


def result_row(browser: Browser, url: str, token: str, job: str) -> Iterator[float]:
    """The first opening, from the list of jobs, finds the server's caches empty."""
    page = open_page(browser, url, token)
    link = page.locator(f'a[href="#/jobs/{job}"]')
    link.wait_for()
    yield until_drawn(page, link.click)
    yield statistics.median(by_link(browser, url, token, job) for _ in range(3))
    for tab in ("Chains", "Pairs"):
        yield until_drawn(page, page.get_by_role("link", name=tab).click)
    yield until_drawn(page, lambda: page.get_by_role("combobox", name="Up").select_option(index=0))
    yield until_drawn(page, page.get_by_role("link", name="Predictions").click)
    page.context.close()


def results(browser: Browser, url: str, token: str, api: httpx.Client) -> Iterator[list[object]]:
    spec = api.post("example").json()["spec"]
    for draws in (10_000, 1_000_000):
        mcmc = {"sampler": "rwm", "chains": CHAINS, "burnin": BURNIN, "n": BURNIN + draws // CHAINS}
        yield [f"{draws:,}", *result_row(browser, url, token, finished(api, "sample", spec | {"mcmc": mcmc}))]


def record_row(page: Page, folder: Path, intervals: int) -> list[object]:
    mechanism = load(example_spec_path()).mechanism
    recording = simulate(mechanism.q(mechanism.rates(mechanism.guess), 1e-6), mechanism.n_open, intervals, seed=1)
    path = folder / f"{intervals}.scn"
    path.write_bytes(write_recording(recording, "scn"))
    page.goto("/#/new/records")
    page.get_by_role("button", name="Clear the form").click()
    return [
        f"{intervals:,}",
        until_drawn(page, lambda: page.get_by_label("Drop record files").set_input_files(path)),
        until_drawn(page, lambda: page.get_by_label("Dead time").fill("30")),
    ]


def ladder(n_states: int) -> Json:
    """Two rows of states, shut above open, joined at every rung."""
    rungs = range(n_states // 2)
    pairs = [(f"C{i}", f"O{i}") for i in rungs] + [(f"{row}{i - 1}", f"{row}{i}") for row in "CO" for i in rungs[1:]]
    steps = [{"name": a + b, "from": a, "to": b, "rate": 1000.0} for pair in pairs for a, b in (pair, pair[::-1])]
    return {"open": [f"O{i}" for i in rungs], "transitions": steps}


def mechanism_row(page: Page, folder: Path, n_states: int) -> list[object]:
    path = folder / f"{n_states}.toml"
    path.write_text(write_toml({"mechanism": ladder(n_states)}))
    page.goto("/#/new/mechanism")
    page.get_by_role("button", name="Clear the form").click()
    upload, name = page.get_by_label("Upload a mechanism"), page.get_by_label("Name of C0O0")
    return [
        n_states,
        until_drawn(page, lambda: upload.set_input_files(path), ".scheme"),
        until_drawn(page, lambda: (name.fill("beta"), page.locator(".scheme text", has_text="beta").wait_for()), "svg"),
        until_drawn(page, page.get_by_role("link", name="TOML").click, "textarea"),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, stack("embedded", Path(scratch)) as service, chromium() as browser:
        service.serve(processes=2)
        token, folder = service.add_user("bench"), Path(scratch)
        page = open_page(browser, service.url, token)
        record_row(page, folder, 1000)  # The server imports and compiles at its first record.
        table(
            "The page: a record (s; a change includes a 0.25 s pause for typing)",
            ["intervals", "upload and draw", "change the dead time"],
            (record_row(page, folder, n) for n in (10_000, 100_000, 1_000_000)),
        )
        table(
            "The page: a mechanism (s; a change includes a 0.25 s pause for typing)",
            ["states", "upload and draw", "rename a rate", "show as TOML"],
            (mechanism_row(page, folder, n) for n in (4, 20, 60)),
        )
        with httpx.Client(
            base_url=f"{service.url}/v1/", headers={"Authorization": f"Bearer {token}"}, timeout=60
        ) as api:
            table(
                "The page: a posterior of the example (s; the goal for opening is 1)",
                [
                    "draws",
                    "open from the list",
                    "open in a new browser",
                    "chains",
                    "pairs",
                    "another pair",
                    "run predictions",
                ],
                results(browser, service.url, token, api),
            )
