"""Someone at the page, with the REST API at hand to set things up and to check what the page did."""

import math
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import httpx
from playwright.sync_api import Page, expect

from core.example import example_spec_path

EXAMPLE = example_spec_path()
RECORDS = [EXAMPLE.with_name(name) for name in ("0.3uM.dwt", "3uM.dwt", "30uM.dwt")]
MODEL, OTHER = "#17607d", "#c2571a"
QUICK = {"search": {"starts": 0}, "mcmc": {"sampler": "nuts", "n": 200, "burnin": 100, "chains": 2}}


def as_number(text: str) -> float:
    """The value of a number as the page writes it, such as 1,234 or −1.5×10⁻⁴."""
    return float(text.replace("×10", "e").translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--", ",")))


@dataclass
class Visitor:
    page: Page
    api: httpx.Client
    token: str

    def get(self, path, **query):
        return self.api.get(path, params=query).raise_for_status().json()

    def post(self, path, body=None):
        return self.api.post(path, json=body).raise_for_status().json()

    def example(self, **sections):
        """The example's specification, its records uploaded, with quick settings and then `sections`."""
        return self.post("example")["spec"] | QUICK | sections

    def open_job(self, kind, spec=None, **more):
        """Submit a job and go to its page."""
        job = self.post("jobs", {"kind": kind, "spec": spec, **more})["id"]
        self.page.goto(f"/#/jobs/{job}")
        self.page.reload()
        return job

    def finish(self, kind, spec=None, **more):
        job = self.open_job(kind, spec, **more)
        self.page.get_by_role("link", name="Downloads").wait_for()
        return job

    def job_on_show(self):
        self.page.wait_for_url(re.compile("#/jobs/"))
        return self.page.url.split("#/jobs/")[1].split("/")[0]

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def go(self, name):
        """Follow a link among the tabs or steps, and wait until it is the one on show."""
        link = self.page.get_by_role("navigation").get_by_role("link", name=name)
        link.click()
        expect(link).to_have_attribute("aria-current", "page")

    def field(self, label, within=None):
        return (within or self.page).get_by_role("textbox", name=label, exact=True)

    def choose(self, label, text):
        self.page.get_by_role("combobox", name=label, exact=True).select_option(label=text)

    def add_files(self, *files):
        self.page.goto("/#/new/records")
        self.page.get_by_label("Drop record files").set_input_files(files)

    def load_example(self):
        """Put the example in the form, as files dropped together."""
        self.add_files(*RECORDS, EXAMPLE)
        expect(self.page.get_by_text("Intervals in groups")).to_have_count(len(RECORDS))

    def toml(self):
        """The form's specification, as its TOML step shows it."""
        self.go("TOML")
        return tomllib.loads(self.field("Specification").input_value())

    def value_of(self, label, within=None):
        """The place of a labelled value."""
        return (within or self.page).locator(f'dt:text-is("{label}") + dd')

    def table(self, name):
        """A table's rows, each by its columns' headings."""
        table = self.page.get_by_role("table", name=name, exact=True).first
        table.wait_for()
        head, *rows = table.evaluate("t => [...t.rows].map(row => [...row.cells].map(cell => cell.innerText.trim()))")
        return [dict(zip(head, row, strict=True)) for row in rows]

    def paints(self, name, colour):
        """Whether the plot of that name has pixels close to `colour`, given as #rrggbb."""
        canvas = self.page.get_by_role("img", name=name).first.locator("canvas")
        pixels = canvas.evaluate(
            "c => [...new Set(new Uint32Array(c.getContext('2d').getImageData(0, 0, c.width, c.height).data.buffer))]"
        )
        wanted = bytes.fromhex(colour[1:] + "ff")
        return any(math.dist(pixel.to_bytes(4, "little"), wanted) < 70 for pixel in pixels)

    def download(self, name) -> bytes:
        with self.page.expect_download() as download:
            self.press(name)
        return Path(download.value.path()).read_bytes()

    def leave(self):
        """Close the browser, and free the worker for the next test."""
        self.page.context.close()
        for job in self.get("jobs")["items"]:
            self.api.delete(f"jobs/{job['id']}")
        self.api.close()
