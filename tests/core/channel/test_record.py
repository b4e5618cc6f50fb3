import pickle

import numpy as np
import pytest

from core import Record, trim_to_openings

GROUPS = ((1e-3, 2e-3, 3e-3), (4e-3,))


def test_a_record_keeps_its_groups():
    record = pickle.loads(pickle.dumps(Record(1e-7, GROUPS, 1e-4, 4e-3, n_raw=9)))
    record.check()
    assert record.as_lists() == [list(group) for group in GROUPS]
    assert (record.n_intervals, record.n_openings, record.n_apparent, record.n_raw) == (4, 3, 4, 9)
    assert record.is_open.tolist() == [True, False, True, True]


@pytest.mark.parametrize(
    ("groups", "tcrit", "message"),
    [
        ((), None, "empty"),
        (((1e-3,), (1e-3, 2e-3)), None, r"groups\[1\]: 2 intervals is an even number"),
        (((1e-3,), (1e-3, 5e-5, 1e-3)), None, r"groups\[1\]\[1\]: 5e-05 s"),
        (((np.nan,),), None, r"groups\[0\]\[0\]: nan"),
        ((1e-3, 2e-3, 3e-3), None, "list of durations"),
        (GROUPS, 1e-5, "shorter than tres"),
    ],
)
def test_check_refuses_what_has_no_likelihood(groups, tcrit, message):
    with pytest.raises(ValueError, match=message):
        Record(1e-7, groups, 1e-4, tcrit).check()


def test_trimming_gives_a_view_from_opening_to_opening():
    intervals = np.arange(5.0)
    trimmed = trim_to_openings(intervals, [0, -5, 0, -5, 0])
    assert trimmed.tolist() == [1, 2, 3]
    assert trimmed.base is intervals
    assert len(trim_to_openings(intervals, np.zeros(5))) == 0
