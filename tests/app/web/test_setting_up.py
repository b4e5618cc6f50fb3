"""Steps 2 and 3: records, the mechanism, and TOML."""

import re
import tomllib

import pytest
from playwright.sync_api import expect

from core.describe import describe_record
from core.problem import load
from tests.app.web.visitor import EXAMPLE, MODEL, OTHER, RECORDS, as_number
from tests.mechanisms import BINDING, mec_entry, mec_file


def as_file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def use_built_in(me, name):
    me.page.goto("/#/new/mechanism")
    me.choose("Built in", name)
    me.press("Use: Built in")


def test_a_dropped_record_is_drawn_and_its_groups_follow_the_fields(me):
    me.go("New analysis")
    content = RECORDS[0].read_bytes()
    files = me.page.evaluate_handle(
        "text => { const files = new DataTransfer(); files.items.add(new File([text], 'patch.dwt')); return files; }",
        content.decode(),
    )
    me.page.get_by_text("Drop record files here").dispatch_event("drop", {"dataTransfer": files})
    me.field("Dead time").fill("25")
    groups = []
    for text, tcrit in (("2", 2e-3), ("0.1", 1e-4), ("auto", "auto")):
        me.field("Critical time").fill(text)
        groups.append(describe_record(content, tres=25e-6, tcrit=tcrit)["groups"])
        expect(me.value_of("Groups")).to_have_text(f"{groups[-1]:,}")
    assert groups[0] < groups[1]
    assert me.paints("against Open time (ms)", MODEL)
    assert [me.paints(f"against {kind} time (ms)", OTHER) for kind in ("Open", "Shut")] == [False, True]
    expect(me.page.get_by_role("img", name="Stability")).to_have_count(3)

    me.page.get_by_text("Suggested critical times").click()
    offer = me.page.get_by_role("table", name="Critical times").get_by_role("button", name="ms").last
    suggested = offer.inner_text()
    offer.click()
    expect(me.value_of("Critical time used")).to_have_text(suggested)


def test_what_is_typed_in_laboratory_units_is_exact_in_seconds_and_molar(me):
    use_built_in(me, "CCO (3 states)")
    me.add_files(RECORDS[0])
    typed = {"Concentration": "0.3", "Dead time": "35", "Critical time": "4.1", "Longest opening": "30"}
    for label, text in (typed | {"Leave out": "1-2.5, 4-5"}).items():
        me.field(label).fill(text)
    me.choose("Unit of Concentration", "µM")
    [record] = me.toml()["data"]
    assert record == {
        "record": "0.3uM.dwt",
        "conc": 0.3e-6,
        "tres": 35e-6,
        "tcrit": 4.1e-3,
        "vectors": "chs",
        "max_open": 0.03,
        "exclude": [[1, 2.5], [4, 5]],
    }
    me.page.reload()
    me.go("Records")
    for label, text in (typed | {"Concentration": "300"}).items():
        expect(me.field(label)).to_have_value(text)
    expect(me.page.get_by_label("Unit of Concentration")).to_have_value("nM")


def test_bad_values_get_errors_beside_them_are_kept_and_start_nothing(me):
    me.load_example()
    first, second = (me.page.get_by_role("region", name=path.name, exact=True) for path in RECORDS[:2])
    me.field("Critical time", first).fill("0.01")
    error = re.compile(r"10 µs is shorter than the dead time \(25 µs\)\.?$")
    expect(me.field("Critical time", first)).to_have_accessible_description(error)
    me.field("Critical time", first).fill("2")
    expect(me.field("Critical time", first)).to_have_attribute("aria-invalid", "false")

    me.field("Dead time", second).fill("0")
    expect(me.field("Dead time", second)).to_have_accessible_description(re.compile("(above|greater than) 0"))
    me.field("Dead time", second).fill("2,5")
    me.page.reload()
    expect(me.field("Dead time", second)).to_have_value("2,5")
    expect(me.field("Dead time", second)).to_have_accessible_description(re.compile("Type a number"))
    me.go("Run")
    me.press("Start the fit")
    expect(me.page.get_by_text("Not started")).to_be_visible()
    expect(me.page.get_by_role("link", name="Record 2")).to_be_visible()
    assert me.get("jobs")["items"] == []


def test_a_file_that_does_not_state_its_unit_asks_and_a_bad_one_spoils_nothing(me):
    columns = "".join(f"{i % 2} {0.5 + i % 7}\n" for i in range(1, 202)).encode()
    me.add_files(as_file("photo.scn", bytes(range(256)) * 8), as_file("plain.txt", columns))
    expect(me.page.get_by_role("alert").filter(has_text="photo.scn was not added")).to_be_visible()
    expect(me.page.get_by_role("region", name="plain.txt")).to_contain_text("does not")
    me.field("Columns").fill("level, duration")
    me.choose("Unit of the file's times", "ms")
    expect(me.value_of("Length (s)")).to_have_text(f"{sum(0.5 + i % 7 for i in range(1, 202)) / 1000:.4f}")


def test_a_mechanism_is_written_from_nothing_and_drawn(me):
    me.page.goto("/#/new/mechanism")
    me.press("Write one from nothing")
    for pair in (("C", "O"), ("O", "B")):
        me.page.get_by_label("First state").fill(pair[0])
        me.page.get_by_label("Second state").fill(pair[1])
        me.page.keyboard.press("Enter")
    expect(me.field("Value of C→O")).to_have_accessible_description("Required.")
    for name, value in (("C→O", "100"), ("O→C", "2e3"), ("O→B", "1e7"), ("B→O", "50")):
        me.field(f"Value of {name}").fill(value)
    me.field("Ligand of O→B").fill("QX")
    me.page.get_by_role("checkbox", name="O", exact=True).check()
    drawing = me.page.get_by_role("img", name="Mechanism of 3 states and 4 rates")
    expect(drawing.locator(".state.open text")).to_have_text(["O"])
    expect(drawing.locator(".rate text")).to_have_text(["C→O", "O→C", "O→B [QX]", "B→O"])
    mechanism = me.toml()["mechanism"]
    assert mechanism["open"] == ["O"]
    assert mechanism["transitions"][2] == {"name": "O→B", "from": "O", "to": "B", "rate": 1e7, "ligand": "QX"}


def test_constraints_limits_and_priors_reach_the_specification_and_survive_renaming(me):
    me.load_example()
    me.go("Mechanism")
    me.choose("Constraint of alpha1", "Fixed")
    me.choose("Constraint of beta1", "Tied")
    me.field("Factor of beta1").fill("0.01")
    me.choose("Tie of beta1", "beta2")
    expect(me.field("Value of beta1")).to_have_value("100")
    me.choose("Constraint of kon2", "From EC50")
    me.field("EC50 of kon2").fill("12")
    me.choose("Unit of EC50 of kon2", "µM")
    me.choose("Prior of beta2", "Log-normal")
    me.field("Prior median of beta2").fill("2e4")
    me.field("Prior SD of beta2").fill("-1")
    expect(me.field("Prior SD of beta2")).to_have_accessible_description(re.compile("above 0"))
    me.field("Prior SD of beta2").fill("0.5")
    me.field("Lower limit of beta2").fill("1e7")
    expect(me.field("Lower limit of beta2")).to_have_accessible_description(re.compile("must be below"))
    me.field("Lower limit of beta2").fill("10")
    me.field("Name of beta2").fill("opening")
    expect(me.page.get_by_text("3 free rates")).to_be_visible()
    spec = me.toml()
    assert spec["mechanism"]["fixed"] == {"alpha1": 3000}
    assert spec["mechanism"]["tied"]["beta1"] == {"to": "opening", "times": 0.01}
    assert spec["mechanism"]["limits"] == {"opening": [10, 1e6]}
    assert spec["mechanism"]["ec50"] == {"rate": "kon2", "value": 12e-6}
    assert spec["mcmc"]["priors"] == {"opening": {"kind": "lognormal", "median": 2e4, "sigma": 0.5}}


def test_a_mec_file_is_uploaded_and_replacing_a_mechanism_can_be_undone(me):
    use_built_in(me, "CH82 (5 states)")
    me.field("Value of beta2").fill("12345")
    me.page.get_by_label("Upload a mechanism").set_input_files(as_file("lab.mec", mec_file(mec_entry(BINDING))))
    me.press("Use: In lab.mec")
    expect(me.page.get_by_role("img", name=f"and {len(BINDING['transitions'])} rates")).to_be_visible()
    me.page.reload()
    me.press("Undo choosing a mechanism")
    expect(me.field("Value of beta2")).to_have_value("12345")


def test_toml_and_the_form_convert_both_ways(me):
    me.load_example()
    original = tomllib.loads(EXAMPLE.read_text())
    written = me.toml()
    assert written["mechanism"] == original["mechanism"]
    assert [record["record"] for record in written["data"]] == [record["record"] for record in original["data"]]

    text = me.field("Specification").input_value()
    me.field("Specification").fill(text + "\n[mcmc]\nchians = 2\n")
    me.press("Apply to the form")
    expect(me.page.get_by_text("Did you mean 'chains'?")).to_be_visible()
    me.page.reload()
    expect(me.field("Specification")).to_have_value(re.compile("chians"))

    me.field("Specification").fill(text + '\n[mcmc]\nchains = 2\nmixture = "choice"\n[likelihood]\nnmax = 2\n')
    me.press("Apply to the form")
    expect(me.page.get_by_role("button", name="Discard these changes")).to_be_hidden()
    me.go("Run")
    expect(me.field("Chains")).to_have_value("2")
    assert me.toml() == written | {"mcmc": {"chains": 2, "mixture": "choice"}, "likelihood": {"nmax": 2}}


def test_files_of_one_name_in_two_folders_are_not_confused(me):
    text = EXAMPLE.read_text().replace('"0.3uM.dwt"', '"a/patch.dwt"').replace('"3uM.dwt"', '"b/patch.dwt"')
    me.add_files(as_file("lab.toml", text.encode()), as_file("30uM.dwt", RECORDS[2].read_bytes()))
    for folder, path in zip("ab", RECORDS, strict=False):
        me.page.get_by_label(f"Choose the file for {folder}/").set_input_files(as_file("patch.dwt", path.read_bytes()))
        expect(me.page.get_by_label(f"Choose the file for {folder}/")).to_have_count(0)
    me.go("TOML")
    me.field("Specification").fill(me.field("Specification").input_value() + "\n")
    discard = me.page.get_by_role("button", name="Discard these changes")
    expect(discard).to_be_visible()
    me.press("Apply to the form")
    expect(discard).to_be_hidden()
    me.go("Run")
    expected = load(EXAMPLE).describe()["ln_likelihood"]
    assert as_number(me.value_of("ln L at the guess").inner_text()) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("case", ["ch82", "achr", "glyr"])
def test_real_specifications_keep_their_likelihood_through_the_form(me, shared, case):
    path = shared / "cases" / f"{case}.toml"
    records = [(path.parent / entry["record"]).resolve() for entry in tomllib.loads(path.read_text())["data"]]
    me.add_files(path, *records)
    expect(me.page.get_by_text("Intervals in groups")).to_have_count(len(records))
    me.go("Run")
    expected = load(path).describe()["ln_likelihood"]
    assert as_number(me.value_of("ln L at the guess").inner_text()) == pytest.approx(expected, abs=1e-3)
