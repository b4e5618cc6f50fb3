"""Records, mechanisms and specifications over REST."""

import hashlib

import pytest

from tests.app import inputs


def test_a_record_is_known_by_its_bytes_and_comes_back_whole(me):
    data, name = inputs.record(), 'µ "patch"; <b>.scn'
    record = me.upload(data, name)
    assert record == me.upload(data, name) == hashlib.sha256(data).hexdigest()
    assert [upload["id"] for upload in me.get("/records").json()["items"] if upload["owner"] == me.name] == [record]
    download = me.get(f"/records/{record}/file")
    assert download.content == data
    assert not set('"<> ') & set(download.headers["content-disposition"].partition("''")[2])
    assert me.get(f"/mechanisms/{record}").status_code == 404


def test_a_summary_follows_the_dead_time_and_the_critical_time(me):
    body = {"time_unit": "ms", "first": "open", "durations": [9, 9, 1, 0.01, 1, 2, 1, 50, 1, 2, 1, 9, 9]}
    record = f"/records/{me.post('/records/intervals', json=body).json()['id']}"

    def summary(**query):
        return me.get(record, params=query).json()

    assert (summary()["dwells"], summary()["seconds"]) == (13, pytest.approx(0.09501))
    assert summary()["openings"] - summary(tres=5e-5)["openings"] == 1
    assert summary(tcrit=0.02)["groups"] - summary()["groups"] == 1
    assert summary(exclude=["0.04:0.05"])["groups"] - summary()["groups"] == 1
    for query in ({"tres": -1}, {"tres": 1e-3, "tcrit": 1e-4}, {"exclude": "3"}, {"tcrit": "soon"}, {"tress": 1}):
        assert summary(**query)["errors"][0]["place"] == list(query)[-1]


def test_a_file_that_states_no_unit_is_kept_until_one_is_given(me):
    record = me.upload(b"1 1.5\n0 2.5\n1 1.0\n0 5.0\n", "plain.txt")
    assert me.get(f"/records/{record}").status_code == 422
    summary = me.get(f"/records/{record}", params={"time_unit": "ms", "columns": "level,duration"}).json()
    assert summary["seconds"] == pytest.approx(0.01)


@pytest.mark.parametrize("route", ["/records", "/mechanisms"])
def test_a_damaged_file_is_refused_and_not_kept(me, route):
    response = me.post(route, files={"file": ("cut.scn", inputs.record()[:900])})
    assert response.status_code == 422
    assert me.get("/me").json()["stored_bytes"] == 0


def test_a_shared_record_is_readable_and_stays_its_owners(me, other):
    record = f"/records/{me.upload(inputs.record(seed=5))}"
    me.patch(record, json={"shared": True})
    assert other.get(record).json()["owner"] == me.name
    assert other.delete(record).status_code == 403
    me.patch(record, json={"shared": False})
    assert other.get(record).status_code == 404


def test_a_mechanism_file_is_listed_and_written_out(me, shared):
    upload = me.post("/mechanisms", files={"file": ("demo.mec", (shared / "formats/demomec.mec").read_bytes())}).json()
    entry = next(each for each in upload["mechanisms"] if "error" not in each)
    assert me.get(f"/mechanisms/{upload['id']}").json() == upload
    section = {"mec_file": upload["id"], "mec_number": entry["mec_number"]}
    assert me.post("/mechanisms/describe", json={"mechanism": section}).json()["mechanism"] == entry["mechanism"]


def test_a_builtin_mechanism_written_out_has_the_same_rates(me):
    entry = next(each for each in me.get("/mechanisms").json()["builtin"] if each["sample"] == "CH82")
    described = me.post("/mechanisms/describe", json={"mechanism": entry["mechanism"]}).json()["description"]
    values = [[rate["value"] for rate in each["rates"]] for each in (described, entry["description"])]
    assert values[0] == pytest.approx(values[1])
    refused = me.post("/mechanisms/describe", json={"mechanism": {"sample": "CH28"}}).json()
    assert refused["errors"][0]["place"] == "mechanism.sample"


def test_the_example_is_ready_to_submit(me):
    spec = me.post("/example").json()["spec"]
    assert me.post("/jobs/validate", json={"spec": spec}).json()["ln_likelihood"] > 0


def test_toml_and_json_convert_both_ways(me):
    toml = me.post("/specs/to-toml", json={"spec": inputs.spec("a/b.scn", 'µ "x"')}).json()["toml"]
    spec = me.post("/specs/from-toml", json={"toml": toml}).json()["spec"]
    assert (spec["title"], spec["data"][0]["record"]) == ('µ "x"', "a/b.scn")
    assert me.post("/specs/to-toml", json={"spec": spec}).json()["toml"] == toml
    assert me.post("/specs/from-toml", json={"toml": "\ntres = 25 us"}).json()["errors"][0]["place"] == "line 2"
