import json

import numpy as np
import pytest

from core.describe import describe_record


def described(milliseconds, flags=None, **options):
    record = {"time_unit": "ms", "first": "open", "durations": list(milliseconds), "flags": flags}
    return describe_record(json.dumps(record).encode(), **options)


def test_everything_that_is_left_out_has_one_reason():
    milliseconds = [1, 0.05, 1, 2, 3, 50, 4, 5, 90, 6, 7, 8, 9, 1, 1, 1, 2, 3]
    flags = [8 * (index == 11) for index in range(18)]
    found = described(milliseconds, flags, tres=1e-4, tcrit=0.02, max_open=0.05, exclude=[(0.1871, 0.1872)])
    assert {row["reason"]: (row["count"], round(row["seconds"] * 1e3, 6)) for row in found["left_out"]} == {
        "missed": (1, 0.05),
        "flagged": (1, 8),
        "stretch_ends": (1, 3),
        "excluded": (1, 1),
        "max_open": (1, 90),
        "between_groups": (1, 50),
        "outside_groups": (4, 5 + 6 + 1 + 1),
    }
    assert [found[key] for key in ("apparent_intervals", "groups", "intervals", "openings")] == [16, 5, 7, 6]
    assert found["popen"] == pytest.approx(27.05 / 29.05)


def test_stability_shows_a_change_of_mode():
    stability = described([1, 3] * 200 + [6, 2] * 200 + [1], tres=1e-4)["stability"]
    ends = {key: (stability[key][0], stability[key][-1]) for key in ("time", "mean_open", "mean_shut", "popen")}
    assert ends["time"] == pytest.approx((0.1, 2.2))
    assert ends["mean_open"] + ends["mean_shut"] + ends["popen"] == pytest.approx((1e-3, 6e-3, 3e-3, 2e-3, 0.25, 0.75))


def test_a_long_record_has_few_points_of_stability():
    assert 400 < len(described(np.full(200_001, 1.0).tolist())["stability"]["time"]) <= 500


def test_the_simulated_record_has_the_time_constants_of_its_mechanism(shared):
    roots = json.loads((shared / "cases/reference.json").read_text())["ch82"]["worked_example"]
    found = describe_record((shared / "records/CH82.scn").read_bytes(), tres=1e-4, tcrit="auto")
    for kind in ("open", "shut"):
        taus, histogram = [part["tau"] for part in found[kind]["mixture"]["components"]], found[kind]["histogram"]
        assert taus == pytest.approx(-1 / np.array(roots[f"{kind}_roots"]), rel=0.25)
        assert sum(histogram["fitted"]) == pytest.approx(sum(histogram["counts"]), rel=0.002)
    assert [gap["chosen"] for gap in found["critical_times"]] == [False, True]
    assert found["tcrit"] == pytest.approx(found["critical_times"][1]["equal_proportions"]["tcrit"], rel=0.005)
