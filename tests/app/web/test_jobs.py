"""Steps 1, 4, 5 and 6: running jobs, reading their results, and comparing, sharing, copying and saving them."""

import json
import re

import pytest
from playwright.sync_api import expect

from core.inference.chain import Chain
from tests.app.web.visitor import MODEL, OTHER, as_number

ENDLESS = {"sampler": "rwm", "n": 2_000_000, "burnin": 100, "chains": 1}


def test_one_click_runs_the_example_and_its_result_reads_from_the_verdict_down(me):
    me.press("Run the example")
    job = me.job_on_show()
    verdict = me.page.get_by_role("region", name="Verdict")
    verdict.wait_for()
    result = me.get(f"jobs/{job}/result")
    assert result["converged"]
    expect(verdict.get_by_role("heading").first).to_have_text(result["verdict"]["headline"])
    assert verdict.bounding_box()["y"] < me.page.get_by_role("table").first.bounding_box()["y"]

    rows = me.table("Rates")
    assert [(row["Name"], row["Unit"]) for row in rows] == [(rate["name"], rate["unit"]) for rate in result["summary"]]
    for column, key in (("Mean", "mean"), ("SD", "sd"), ("2.5%", "q2.5"), ("97.5%", "q97.5"), ("Bulk ESS", "ess_bulk")):
        expected = [rate[key] for rate in result["summary"]]
        assert [as_number(row[column]) for row in rows] == pytest.approx(expected, rel=5e-3)
    assert me.paints(re.compile(r"kon2: Density.*\(M⁻¹s⁻¹\)"), OTHER)
    expect(me.page.get_by_text("Gaussian approximation")).to_be_visible()

    me.go("Pairs")
    me.choose("Across", "kon2")
    me.choose("Up", "beta1")
    expect(me.page.get_by_role("img", name="Plot: beta1 (s⁻¹) against kon2 (M⁻¹s⁻¹)")).to_be_visible()
    me.go("Chains")
    for name in ("against Iteration", "Autocorrelation against Lag"):
        expect(me.page.get_by_role("img", name=name).nth(len(rows) - 1).locator("canvas")).to_be_visible()

    me.go("Predictions")
    assert me.paints("open times", MODEL)
    expect(me.page.get_by_text("95% band").first).to_be_visible()
    [prediction] = me.get("jobs", input=job)["items"]
    ec50 = me.get(f"jobs/{prediction['id']}/result")["dose_response"]["ec50"]
    shown = map(as_number, re.split(r" \(| to ", me.value_of("EC50 (µM)").inner_text().rstrip(")")))
    assert list(shown) == pytest.approx([1e6 * ec50[key] for key in ("value", "low", "high")], rel=5e-3)

    me.go("Rates")
    me.press("Extend")
    goal = as_number(me.field("Effective sample size").input_value())
    me.press("Run on")
    expect(me.page.get_by_role("button", name="Run on")).to_have_count(0)
    assert min(as_number(row["Tail ESS"]) for row in me.table("Rates")) >= goal


def test_a_fit_is_started_by_keyboard_and_copied_as_the_start_of_the_next(me):
    me.load_example()
    me.go("Run")
    me.field("Title").fill("First try")
    me.field("Other starts").fill("1")
    for _ in range(3):
        me.page.keyboard.press("Tab")
    me.page.keyboard.press("Enter")
    job = me.job_on_show()
    rows = me.table("Rates")
    result = me.get(f"jobs/{job}/result")
    assert (result["spec"]["title"], result["spec"]["search"]["starts"]) == ("First try", 1)
    assert [as_number(row["Estimate"]) for row in rows] == pytest.approx(result["fit"]["free_values"], rel=1e-3)
    assert [as_number(row["Standard error"]) for row in rows] == pytest.approx(result["standard_errors"], rel=5e-3)
    me.go("Sensitivity")
    me.press("Refit")
    assert "without record 3" in [row["Change"] for row in me.table("Shifts")]
    me.go("Maxima")
    assert len(me.table("Worst intervals")) == len(result["worst_intervals"])

    me.go("New analysis")
    me.press("Clear the form")
    me.page.goto(f"/#/jobs/{job}")
    me.press("Copy as new analysis")
    me.field("Value of beta2").fill("11000")
    me.go("Run")
    me.press("Start the fit")
    copy = me.get(f"jobs/{me.job_on_show()}")["spec"]
    result["spec"]["mechanism"]["transitions"][6]["rate"] = 11000
    assert copy == result["spec"]

    me.page.goto(f"/#/jobs/{job}")
    me.page.reload()
    me.press("Start a new analysis from these estimates")
    guesses = [float(me.field(f"Value of {name}").input_value()) for name in result["fit"]["free_names"]]
    assert guesses == result["fit"]["free_values"]


def test_a_running_chain_is_watched_left_cancelled_and_resumed(me):
    job = me.open_job("sample", me.example(title="Long run", mcmc=ENDLESS))
    expect(me.page.get_by_role("progressbar", name="chain 0")).to_be_visible()
    trace = me.page.get_by_role("img", name="Log posterior").locator("canvas")
    first = trace.evaluate("canvas => canvas.toDataURL()")
    while trace.evaluate("canvas => canvas.toDataURL()") == first:
        me.page.wait_for_event("response", lambda response: response.url.endswith("traces.json"))

    closed, me.page = me.page, me.page.context.new_page()
    closed.close()
    me.page.goto("/")
    me.page.get_by_role("link", name="Long run").click()
    me.press("Cancel")
    expect(me.page.get_by_role("region", name="Verdict")).to_be_visible()
    assert me.get(f"jobs/{job}")["status"] == "cancelled"
    me.go("Downloads")
    assert Chain.from_bytes(me.download("Chain archives, Chain 0"), "chain").n > ENDLESS["burnin"]
    me.press("Retry")
    expect(me.page.get_by_role("progressbar", name="chain 0")).to_be_visible()


def test_watching_outlasts_a_lost_connection(me):
    job = me.open_job("sample", me.example(mcmc=ENDLESS))
    expect(me.page.get_by_role("heading", name="Progress")).to_be_visible()
    me.page.context.set_offline(True)
    expect(me.page.get_by_text("Lost contact with the server")).to_be_visible()
    me.post(f"jobs/{job}/cancel")
    me.page.context.set_offline(False)
    expect(me.page.get_by_role("button", name="Retry")).to_be_visible()


def test_a_posterior_is_extended_downloaded_and_deleted(me):
    job = me.finish("sample", me.example())
    me.press("Extend")
    me.field("Iterations per chain, in all").fill("150")
    me.press("Run on")
    expect(me.page.get_by_role("alert").filter(has_text="200")).to_be_visible()
    me.field("Iterations per chain, in all").fill("300")
    me.press("Run on")
    expect(me.page.get_by_text("From 400 draws after burn-in")).to_be_visible()

    me.go("Downloads")
    assert json.loads(me.download("Result, JSON")) == me.get(f"jobs/{job}/result")
    assert Chain.from_bytes(me.download("Chain archives, Chain 1"), "chain").n == 300
    assert len(me.download("Draws after burn-in, CSV").splitlines()) == 1 + 400
    assert b"<svg" in me.download("Figure: Posterior marginals, SVG")

    me.page.once("dialog", lambda dialog: dialog.dismiss())
    me.press("Delete")
    assert me.get(f"jobs/{job}")["status"] == "succeeded"
    me.page.once("dialog", lambda dialog: dialog.accept())
    me.press("Delete")
    expect(me.page.get_by_role("heading", name="No jobs yet")).to_be_visible()


def test_jobs_are_compared_unless_their_data_differ(me):
    full = me.example(title="Full")
    smaller = full | {"title": "Smaller", "mechanism": full["mechanism"] | {"fixed": {"beta1": 5}}}
    for spec in (full, smaller, full | {"title": "Fewer records", "data": full["data"][:2]}):
        me.finish("fit", spec)

    def compare(*titles):
        me.page.goto("/#/")
        for title in titles:
            me.page.get_by_role("checkbox", name=f"Compare {title}").check()
        me.press("Compare")

    compare("Smaller", "Full")
    expect(me.page.get_by_role("region", name="Verdict")).to_contain_text("“2. Full” leads by")
    lead = as_number(me.table("Mechanisms")[0]["ΔAIC"])
    said = re.search(r"by (\S+) in AIC", me.page.get_by_role("region", name="Verdict").inner_text())[1]
    assert as_number(said) == pytest.approx(lead, abs=0.06)
    assert [(row["Free rates"], as_number(row["ΔAIC"]) > 0) for row in me.table("Mechanisms")] == [
        ("5", True),
        ("6", False),
    ]
    [beta1] = [list(row.values()) for row in me.table("Rates side by side") if row["Rate"] == "beta1 (s⁻¹)"]
    assert (beta1[1], "±" in beta1[2]) == ("", True)

    compare("Full", "Fewer records")
    expect(me.page.get_by_role("alert").filter(has_text="records")).to_be_visible()
    assert len(me.table("Rates side by side")) == 6
    me.page.goto("/#/")
    me.page.get_by_label("Search titles").fill("Fewer")
    expect(me.page.get_by_role("checkbox")).to_have_count(1)


def test_a_shared_link_opens_for_a_colleague_who_signs_in_and_can_copy_it(me, visit):
    job = me.finish("fit", me.example())
    colleague = visit(signed_in=False)
    colleague.page.goto(f"/#/jobs/{job}")
    colleague.page.get_by_label("Token").fill(colleague.token)
    colleague.press("Sign in")
    expect(colleague.page.get_by_role("heading", name="This job is not here")).to_be_visible()

    me.press("Share with the lab")
    link = me.page.get_by_label("Link for the lab").input_value()
    assert me.token not in link
    colleague.page.goto("about:blank")
    colleague.page.goto(link)
    assert colleague.table("Rates") == me.table("Rates")
    expect(colleague.page.get_by_role("button", name="Delete")).to_have_count(0)
    colleague.press("Copy as new analysis")
    colleague.go("Run")
    colleague.press("Start the fit")
    assert colleague.job_on_show() != job
    assert colleague.table("Rates") == me.table("Rates")


@pytest.mark.parametrize(
    ("kind", "options", "heading"),
    [
        ("evaluate", {}, "The likelihood at the guess"),
        ("predict", {"replicates": 0}, "Open and shut times within groups"),
        ("simulate", {"refits": 2, "intervals": 1000}, "Estimates from simulated experiments"),
    ],
)
def test_jobs_that_scripts_started_are_shown(me, kind, options, heading):
    me.finish(kind, me.example(), options=options)
    expect(me.page.get_by_role("heading", name=heading)).to_be_visible()
    expect(me.page.locator(".failure")).to_have_count(0)
