import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core import limits
from core.errors import InputError
from core.example import example_spec_path
from core.spec import parse_spec, read_spec
from tests.mechanisms import BLOCKED

DATA = {"record": "a.scn", "conc": 1e-7, "tres": 1e-4, "tcrit": 4e-3}
PLAIN = {"data": [DATA], "mechanism": {"sample": "CH82"}}
RICH = {
    "title": 'Quotes " and\nlines, µ',
    "data": [DATA | {"conc": {"ACh": 1e-6, "QX": 0}, "tcrit": "auto", "exclude": [[1, 2.5]], "columns": ["level"]}],
    "mechanism": BLOCKED
    | {
        "mr": ["beta"],
        "tied": {"k(-1)": {"to": "ku", "times": 1 / 3}},
        "limits": {"a.b": [1e-2, 123456789.125]},
        "ec50": {"rate": "kon", "value": 1e-6, "ligand": "ACh", "conc": {"QX": 1e-5}},
    },
    "search": {"method": "simplex", "options": {"nresmax": 2, "stpfac": 2.5, "local_search": True}},
    "likelihood": {"nmax": 2, "xtol": 1e-12},
    "mcmc": {
        "sampler": "auto",
        "n": 100,
        "priors": {"a": "loguniform", "b": {"kind": "lognormal", "median": 1, "sigma": 2}},
    },
}
EXAMPLE = example_spec_path().read_bytes()


def refusal(read, given):
    with pytest.raises(InputError) as caught:
        read(given)
    return caught.value


@pytest.mark.parametrize("document", [PLAIN, RICH, PLAIN | {"mcmc": {"n": 6000}}])
def test_json_and_toml_give_back_an_equal_specification(document):
    spec = parse_spec(document)
    assert parse_spec(json.loads(json.dumps(spec.to_json()))) == spec
    assert read_spec(spec.to_toml().encode()) == spec


def test_n_without_a_sampler_means_the_adaptive_sampler_of_hjcfit():
    assert parse_spec(PLAIN).mcmc.sampler == "auto"
    mcmc = parse_spec(PLAIN | {"mcmc": {"n": 2e4}}).mcmc
    assert (mcmc.sampler, mcmc.n_iterations, mcmc.n_burnin, mcmc.n_chains) == ("adaptive", 20000, 5000, 1)


def test_a_plain_data_table_and_an_infinite_limit_are_read_as_hjcfit_allows():
    assert parse_spec(PLAIN | {"data": DATA}) == parse_spec(PLAIN)
    assert read_spec(b'[mechanism]\nsample = "CO"\nlimits.beta = [1, inf]').mechanism.limits == {"beta": (1, 1e15)}


def test_vectors_follow_tcrit():
    spec = parse_spec(PLAIN | {"data": [DATA, DATA | {"tcrit": None}]})
    assert [data.vectors for data in spec.data] == ["chs", "equilibrium"]


def test_copies_are_checked_and_leave_the_original():
    spec = parse_spec(PLAIN)
    assert spec.starting_at({"beta1": 3}).mechanism.rates == {"beta1": 3.0}
    assert spec.mechanism.rates == {}
    assert refusal(lambda n: spec.changed("mcmc", chains=n), 0).place == "mcmc.chains"


@pytest.mark.parametrize(
    ("change", "place", "words"),
    [
        ({"titel": ""}, "titel", "'title'"),
        ({"data": [DATA, DATA | {"Tcrit": 1}]}, "data[1].Tcrit", "'tcrit'"),
        ({"data": [DATA | {"tcrit": 3.5e-6}]}, "data[0].tcrit", "shorter than tres"),
        ({"data": [DATA | {"tcrit": -1}]}, "data[0].tcrit", "above 0"),
        ({"data": [DATA | {"tcrit": "4 ms"}]}, "data[0].tcrit", "a number or 'auto'"),
        ({"data": [DATA | {"tcrit": None, "vectors": "chs"}]}, "data[0].vectors", "need a tcrit"),
        ({"data": [DATA | {"tres": True}]}, "data[0].tres", "a number"),
        ({"data": [DATA | {"tres": float("nan")}]}, "data[0].tres", "finite"),
        ({"data": [DATA | {"conc": {"A": -1}}]}, "data[0].conc.A", "at least 0"),
        ({"data": [DATA | {"exclude": [[2, 1]]}]}, "data[0].exclude[0]", "below the second"),
        ({"data": [{"record": "a", "tres": 1}]}, "data[0].conc", "required"),
        ({"data": "a.scn"}, "data", "a list"),
        ({"data": [DATA] * (limits.MAX_RECORDS + 1)}, "data", "at most 200"),
        ({"mechanism": {"sample": "CO", "mec_file": "a"}}, "mechanism", "sample and mec_file"),
        ({"mechanism": {"transitions": BLOCKED["transitions"]}}, "mechanism.open", "required"),
        ({"mechanism": BLOCKED | {"transitions": [{"form": "R"}]}}, "mechanism.transitions[0].form", "'from'"),
        ({"mechanism": {"sample": "CO", "rates": {"a": 1}, "fixed": {"a": 1}}}, "mechanism.rates.a", "fixed"),
        ({"mechanism": {"sample": "CO", "mr": "a", "fixed": {"a": 1}}}, "mechanism.mr", "fixed"),
        ({"mechanism": {"sample": "CO", "rates": {"a": 1, "a ": 2}}}, "mechanism.rates", "twice"),
        ({"mcmc": {"n": 100}}, "mcmc.burnin", "no draws"),
        ({"mcmc": {"n": limits.MAX_ITERATIONS, "chains": 2}}, "mcmc.n", "the limit"),
        ({"mcmc": {"priors": {"a": "lognormal"}}}, "mcmc.priors.a.median", "needs a median"),
        ({"likelihood": {"nmax": 2.5}}, "likelihood.nmax", "whole number"),
    ],
)
def test_errors_name_the_place_and_the_cause(change, place, words):
    error = refusal(parse_spec, PLAIN | change)
    assert error.place == place
    assert words in error.reason


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + EXAMPLE,
        EXAMPLE.replace(b"\n", b"\r\n"),
        EXAMPLE.replace(b"\n", b"\r"),
        EXAMPLE.replace(b"\n", b" \t\n\n").rstrip(),
    ],
    ids=["byte-order mark", "CRLF", "CR", "blank lines"],
)
def test_a_file_reads_the_same_however_it_is_saved(saved):
    assert read_spec(saved) == read_spec(EXAMPLE)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("conc = 1,5e-6", "decimal point"),
        ("conc = .5", "digit on each side"),
        ("tres = 25 us", "without units"),
        ("vectors = chs", "Put quotes round text"),
        ("vectors = “chs”", "straight quotes"),
        ('record = "C:\\data\\a.scn"', "forward slashes"),
        ("k(+1) = 5", "round a name"),
        ("tres\u00a0= 1", "non-breaking"),
        ("My experiment", "key = value"),
    ],
)
def test_a_slip_of_typing_is_named_by_its_line(line, advice):
    error = refusal(read_spec, f"[[data]]\r\n{line}\r\n".encode())
    assert error.place == "line 2"
    assert advice in error.reason


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (EXAMPLE.decode().encode("utf-16"), "UTF-8"),
        (b"#" * (limits.MAX_SPEC_BYTES + 1), "at most"),
        (b"a = " + b"[" * 100_000, "nested"),
        (b"a." * 100_000 + b"a = 1", "dotted"),
        (b"a = {" + b'"\\"".' * 40_000 + b"a = 1}", "dotted"),
        (b"a = " + b"9" * 100_000, "not valid TOML"),
    ],
    ids=range(6),
)
def test_files_past_a_limit_are_refused(content, words):
    assert words in refusal(read_spec, content).reason


def _paths(node, path=()):
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    return [path, *(found for key, child in children for found in _paths(child, (*path, key)))]


_TEXT = st.text(st.characters(exclude_categories=()), max_size=4) | st.just("\ud800")
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | _TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT, inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.sampled_from(_paths(RICH)[1:]), _JSON)
def test_any_value_anywhere_is_either_kept_exactly_or_refused_with_a_place(path, value):
    node = document = json.loads(json.dumps(RICH))
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    try:
        spec = parse_spec(document)
    except InputError as error:
        assert str(error).encode().startswith(path[0].encode())
    else:
        assert read_spec(spec.to_toml().encode()) == spec


def test_reading_a_specification_loads_no_numerical_library():
    code = "import sys, core.spec_files; print(*{'scipy', 'numba', 'scalcs'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.split() == []
