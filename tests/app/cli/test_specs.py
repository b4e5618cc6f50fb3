import json
import shutil
import tomllib

import pytest

import core
from app.cli.main import run
from app.client import Client
from core.errors import InputError
from core.example import example_spec_path
from tests.mechanisms import BLOCKED, mec_entry, mec_file

SPEC = """
title = "[bold]plain[/bold] \\u001b[31m"
[[data]]
record = "3uM.dwt"
conc = { ACh = 3e-6, QX = 1e-6 }
tres = 25e-6
[mechanism]
mec_file = "blocked.mec"
fixed = { ku = 5000 }
"""


@pytest.fixture
def spec(tmp_path):
    shutil.copy(example_spec_path().with_name("3uM.dwt"), tmp_path)
    (tmp_path / "blocked.mec").write_bytes(mec_file(mec_entry(BLOCKED, ties=[("koff", "alpha", 4)])))
    (tmp_path / "spec.toml").write_text(SPEC)
    return tmp_path / "spec.toml"


@pytest.fixture
def printed(capsys):
    def output(*arguments):
        assert run(list(map(str, arguments))) == 0
        return capsys.readouterr().out

    return output


def test_the_template_runs_as_it_is_and_is_not_replaced_unasked(tmp_path, printed, capsys):
    path = tmp_path / "new.toml"
    printed("template", "-o", path)
    assert path.read_text("utf-8") == printed("template")
    assert "6 free" in printed("check", path)
    path.write_text("mine")
    assert run(["template", "-o", str(path)]) == 1
    assert "--force" in capsys.readouterr().err
    assert path.read_text() == "mine"
    printed("template", "-f", "-o", path)
    assert path.read_text("utf-8") != "mine"


def test_the_commented_sections_of_the_template_work(tmp_path, printed):
    head, tail = printed("template").split("# [mechanism.rates]")
    path = tmp_path / "all.toml"
    path.write_text(head + "[mechanism.rates]" + tail.replace("\n# ", "\n"), "utf-8")
    problem = core.load(path)
    assert problem.mechanism.free_names == ("koff1", "beta1", "beta2", "alpha2")
    assert problem.notes == []


def test_check_shows_every_rate_with_what_sets_it_and_keeps_text_as_text(spec, printed):
    report = printed("check", spec)
    assert "[bold]plain[/bold] \\x1b[31m" in report
    assert "ACh 3e-06, QX 1e-06" in report
    rows = {line.split()[0]: line.strip() for line in report.splitlines() if line.strip()}
    assert rows["koff"].endswith("4 × alpha")
    assert rows["ku"].endswith("fixed")
    assert f"{core.load(spec).describe()['ln_likelihood']:.4f}" in report


def test_show_keeps_the_source_unless_asked_to_write_it_out(spec, printed):
    assert tomllib.loads(printed("show", spec))["mechanism"] == tomllib.loads(SPEC)["mechanism"]
    full = spec.with_name("full.toml")
    full.write_text(printed("show", spec, "--full"), "utf-8")
    before = json.loads(printed("check", spec, "--json"))
    spec.with_name("blocked.mec").unlink()
    after = json.loads(printed("check", full, "--json"))
    assert after["mechanism"]["rates"] == before["mechanism"]["rates"]
    assert after["ln_likelihood"] == before["ln_likelihood"]


def test_a_mechanism_is_written_out_without_any_record(tmp_path, printed):
    (tmp_path / "m.toml").write_text('mechanism.sample = "CH82"')
    assert tomllib.loads(printed("show", tmp_path / "m.toml", "--full"))["mechanism"]["mr"] == ["2k*(-2)"]


@pytest.mark.parametrize("command", [["check"], ["check", "--json"], ["show"], ["show", "--full"]])
def test_a_server_gives_the_same_output(spec, printed, live, token, command):
    assert printed(*command, spec, "--server", live.url) == printed(*command, spec)


def test_an_error_names_its_key_here_and_on_a_server(spec, capsys, live, token):
    spec.write_text(SPEC.replace("ku =", "kuu ="))
    for where in ([], ["--server", live.url]):
        assert run(["check", str(spec), *where]) == 1
        assert "mechanism.fixed.kuu: the mechanism has no rate 'kuu'. Did you mean 'ku'?" in capsys.readouterr().err


@pytest.mark.parametrize("key", ["record", "mec_file"])
def test_a_server_does_not_read_a_path_even_to_a_good_file(spec, live, token, key):
    with Client(live.url) as client:
        document = client.upload_spec(spec)
        section, name = (document["data"][0], "3uM.dwt") if key == "record" else (document["mechanism"], "blocked.mec")
        section[key] = str(spec.with_name(name))
        with pytest.raises(InputError, match=f"{key}: .*upload"):
            client.validate(document)
