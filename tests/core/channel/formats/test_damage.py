"""A truncated or damaged file gives a valid record or a clear error, and no warning or large allocation."""

import json
import tracemalloc

import numpy as np
import pytest

from core.channel.formats import read_recording, write_recording
from core.channel.grouping import make_record
from core.describe import describe_record
from core.errors import InputError
from tests.core.channel.formats import files

STRETCHES = files.random_stretches(2, sizes=(14, 9))
RECORDING = read_recording(files.dwt(STRETCHES).encode())
SAMPLES = {name: write(STRETCHES).encode() for name, write in files.WRITERS.items()} | {
    **{format: write_recording(RECORDING, format) for format in ("scn", "dwt", "json")},
    "windows": files.evt(STRETCHES, "1\t2\t0\t0.004\t0.005\t1").encode(),
    "xlsx": files.workbook(events=files.clampfit(STRETCHES)),
}
INSERTS = [
    b"-",
    b"nan",
    b"1e308",
    b"e-320",
    b'"',
    b"\n",
    b"\t",
    b",",
    b";",
    b"\0",
    b"\xff\xff\xff\x7f",
    b"9" * 400,
    b"[",
]


def damaged(data, generator):
    at, length = int(generator.integers(len(data))), int(generator.integers(1, 40))
    insert = INSERTS[generator.integers(len(INSERTS))]
    return [
        data[:at],
        data[:at] + data[at + length :],
        data[:at] + insert + data[at:],
        data[:at] + insert + data[at + len(insert) :],
        data[:at] + generator.bytes(length % 5 + 1) + data[at + length % 5 + 1 :],
    ][generator.integers(5)]


def check(data):
    """Whether the file was refused."""
    try:
        recording = read_recording(data, "file")
        make_record(recording, conc=0.0, tres=5e-5, tcrit=2e-3, vectors="chs").check()
    except InputError as error:
        assert 10 < len(error.reason) < 400
        return True
    assert np.isfinite(recording.starts).all()
    assert (recording.durations >= 0).all()
    return False


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files(name):
    generator = np.random.default_rng(list(name.encode()))
    assert not check(SAMPLES[name])
    assert sum(check(damaged(SAMPLES[name], generator)) for _ in range(120)) > 5


@pytest.mark.parametrize("field", [4, 8])
def test_a_damaged_scn_header_allocates_little(field):
    tracemalloc.start()
    for value in (2**31 - 1, -(2**31), 10**7, 0):
        assert check(SAMPLES["scn"][:field] + value.to_bytes(4, "little", signed=True) + SAMPLES["scn"][field + 4 :])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_any_durations_can_be_described(seed):
    generator = np.random.default_rng(seed)
    size = generator.choice([1, 3, 30, 80])
    durations = [10 ** generator.uniform(-15, 6, size), np.full(size, 1e-3), generator.integers(3, size=size) * 1e-4]
    data = json.dumps({"time_unit": "s", "first": "open", "durations": durations[seed % 3].tolist()}).encode()
    for tres in (None, 1e-4):
        description = json.loads(json.dumps(describe_record(data, tres=tres), allow_nan=False))
        assert sum(description["open"]["histogram"]["counts"]) == description["open"]["count"]
