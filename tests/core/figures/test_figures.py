import csv
import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

from core.analysis.steps import DIAGNOSTICS, Job
from core.figures import figures, write_figures
from core.figures.description import Figure, axis, layer, panel
from tests.studies import BINDING, CO, experiment, finish, result_of

AWKWARD = "=$\\frac{$<b>&"


def rows_of(figure):
    return list(csv.DictReader(io.StringIO(figure.render("csv").decode("utf-8-sig"))))


def texts_of(figure):
    return [each.text for each in ElementTree.fromstring(figure.render("svg")).iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture(scope="module")
def posterior():
    return finish(
        Job("sample", *experiment(BINDING, {"conc": 3e-5, "tcrit": 0.02, "vectors": "equilibrium"}, mcmc={"ess": 50}))
    )


@pytest.fixture(scope="module")
def prediction(posterior):
    return result_of(Job("predict", posterior[0].spec, posterior[0].read, {"draws": 20, "replicates": 5}, (posterior,)))


def test_every_prediction_is_drawn_with_its_units(prediction):
    drawn = figures("predict", prediction)
    expected = {"dwell_times", "conditional_open_times", "mean_open_time", "dependency", "dose_response"}
    assert set(drawn) == expected | {"predictive_check"}
    for name, figure in drawn.items():
        assert {each["x"]["label"] for each in figure.panels} <= set(texts_of(figure))
        assert name not in expected or figure.panels[0]["x"]["label"].endswith(("(ms)", "(µM)"))


def test_the_csv_holds_the_numbers_of_the_result(prediction):
    rows = [
        row for row in rows_of(figures("predict", prediction)["dwell_times"]) if row["panel"].endswith("shut times")
    ]
    shut = prediction["records"][0]["shut"]

    def column(series, key):
        return [float(row[key]) for row in rows if row["series"] == series]

    assert column("Observed", "y") == shut["counts"]
    assert column("Observed", "x_end") == pytest.approx(np.array(shut["edges"][1:]) * 1e3)
    assert column("Predicted", "y") == shut["curve"]["value"]
    assert column("95% band", "high") == shut["curve"]["high"]


def test_traces_and_marginals_are_written_in_three_formats(posterior, tmp_path):
    diagnostics = json.loads(posterior[1][DIAGNOSTICS])
    diagnostics["rates"] = diagnostics["rates"][:1]
    written = write_figures(tmp_path / "new", "sample", {}, diagnostics)
    names = {f"{name}.{end}" for name in ("traces", "marginals", "autocorrelation") for end in ("svg", "png", "csv")}
    assert {path.name for path in written} == names
    image = imread(tmp_path / "new/marginals.png")
    assert image.shape[1] >= 1500
    assert (image[..., :3] < 0.99).mean() > 0.05


@pytest.mark.parametrize(
    ("kind", "options"), [("simulate", {"refits": 3}), ("compare", {"draws": 100}), ("sensitivity", {})]
)
def test_studies_name_what_they_show(posterior, kind, options):
    result = result_of(Job(kind, posterior[0].spec, posterior[0].read, options, (posterior,)))
    [figure] = figures(kind, result).values()
    wanted = {"simulate": "True rate", "compare": "Evidence", "sensitivity": "tres × 1.5"}[kind]
    assert wanted in texts_of(figure)
    assert len(rows_of(figure)) >= len(figure.panels) == len(json.loads(figure.render("json"))["panels"])


def test_a_record_with_no_shut_times_still_draws():
    result = result_of(Job("predict", *experiment(CO, {"tcrit": 5.0001e-5}, n=300), {"replicates": 0}))
    [(name, figure)] = figures("predict", result).items()
    assert name == "dwell_times"
    assert "Observed" in texts_of(figure)


def test_text_stays_text():
    points = layer("points", AWKWARD, "black", x=[0], y=[-1.5])
    figure = Figure(AWKWARD + "\x1b", [panel(AWKWARD, axis(AWKWARD, ticks=[AWKWARD]), axis(AWKWARD), points)])
    assert texts_of(figure).count(AWKWARD) == 6
    [row] = rows_of(figure)
    assert [row[key] for key in ("panel", "series", "x", "y")] == [f"'{AWKWARD}"] * 3 + ["-1.5"]


def test_many_panels_go_on_further_pages(prediction):
    drawn = figures("predict", prediction | {"records": prediction["records"] * 13})
    assert [len(drawn[name].panels) for name in ("dwell_times", "dwell_times_2")] == [24, 2]
