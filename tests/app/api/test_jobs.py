"""A job's life over REST."""

import csv
import io
import json
import threading

import numpy as np
import pytest

from core.inference.chain import Chain
from tests.app import inputs


def chain(person, job, index=0):
    return Chain.from_bytes(person.get(f"{job}/chains/{index}").content, "chain")


def test_a_fit_from_upload_to_result(api, me):
    body = {"kind": "fit", "spec": inputs.spec(me.upload())}
    accepted = me.post("/jobs", json=body)
    job = accepted.headers["location"].removeprefix("/v1")
    assert (accepted.status_code, accepted.json()["status"], job) == (202, "queued", f"/jobs/{accepted.json()['id']}")
    assert me.get(f"{job}/result").status_code == 409
    api.work()
    result = me.get(f"{job}/result").json()
    misses = np.abs(np.array(result["fit"]["free_values"]) - [inputs.ALPHA, inputs.BETA])
    assert np.all(misses < 3 * np.array(result["standard_errors"]))
    assert result["provenance"]["records"][0]["sha256"] == body["spec"]["data"][0]["record"]
    assert me.post("/jobs", json=body).json()["id"] == accepted.json()["id"]
    assert me.get(f"{job}/diagnostics").status_code == 404


def test_a_posterior_and_its_downloads(me):
    job = me.run("sample", mcmc=inputs.SHORT_CHAINS)
    result = me.get(f"{job}/result").json()
    kept = np.concatenate([chain(me, job, index).kept() for index in range(2)])
    assert [row["mean"] for row in result["summary"]] == pytest.approx(kept.mean(axis=0))
    assert me.get(f"{job}/chains/2").status_code == 404
    rows = list(csv.DictReader(io.StringIO(me.get(f"{job}/draws.csv").content.decode("utf-8-sig"))))
    assert [float(row["beta"]) for row in rows] == pytest.approx(kept[:, 1])
    assert me.get(f"{job}/draws.arviz").content.startswith(b"\x89HDF")
    pair = me.get(f"{job}/diagnostics", params={"pair": ["beta", "alpha"]}).json()["pair"]
    assert pair["names"] == ["beta", "alpha"]
    assert me.get(f"{job}/diagnostics", params={"pair": ["beta", "gamma"]}).status_code == 422
    assert "traces" in [figure["name"] for figure in me.get(f"{job}/figures").json()["items"]]
    figure = me.get(f"{job}/figures/traces.svg")
    assert b"<svg" in figure.content
    assert figure.headers["content-disposition"].startswith("attachment")
    assert me.get(f"{job}/figures/nothing.svg").status_code == 404


def test_a_job_builds_on_another_and_takes_its_specification(api, me):
    fit = me.run("fit").removeprefix("/jobs/")
    job = me.post("/jobs", json={"kind": "simulate", "inputs": [fit], "options": {"intervals": 500}}).json()["id"]
    api.work()
    assert [item["id"] for item in me.get("/jobs", params={"input": fit}).json()["items"]] == [job]
    name = me.get(f"/jobs/{job}/result").json()["records"][0]["file"]
    simulated = me.upload(me.get(f"/jobs/{job}/files/{name}").content)
    assert me.get(f"/records/{simulated}").json()["dwells"] >= 500
    assert me.get(f"/jobs/{job}/files/absent").status_code == 404


@pytest.mark.parametrize("route", ["/jobs", "/jobs/validate"])
def test_bad_input_is_refused_at_once_with_its_place(me, route):
    good = inputs.spec(me.upload())
    data = good["data"][0]
    for change, place in [
        ({"spec": good | {"data": [data, data | {"tcrit": 1e-6}]}}, "data[1].tcrit"),
        ({"spec": good | {"mcmc": {"chain": 2}}}, "mcmc.chain"),
        ({"spec": inputs.spec(data["record"], mechanism={"rates": {"gamma": 1}})}, "mechanism.rates.gamma"),
        ({"spec": None}, "spec"),
        ({"kind": "guess"}, "kind"),
        ({"options": {"draws": 3}}, "options.draws"),
        ({"spek": {}}, "spek"),
    ]:
        response = me.post(route, json={"kind": "fit", "spec": good} | change)
        assert response.headers["content-type"] == "application/problem+json"
        assert (response.status_code, response.json()["errors"][0]["place"]) == (422, place)
    assert me.get("/jobs").json()["items"] == []


@pytest.mark.parametrize(
    ("content", "content_type", "words"),
    [
        (b'{"kind": ', "application/json", "not JSON"),
        (b'{"kind": "fit"}', "application/x-www-form-urlencoded", "Content-Type: application/json"),
        (b"[" * 200_000, "application/json", "parsing"),
    ],
    ids=["cut short", "curl's default type", "nested"],
)
def test_a_body_that_is_not_json_is_explained(me, content, content_type, words):
    response = me.post("/jobs", content=content, headers={"Content-Type": content_type})
    assert response.status_code == 400
    assert words in response.json()["detail"]


def test_validation_agrees_with_evaluation_and_stores_nothing(me):
    described = me.post("/jobs/validate", json={"spec": inputs.spec(me.upload())}).json()
    assert me.get("/jobs").json()["items"] == []
    assert described["ln_likelihood"] == me.get(f"{me.run()}/result").json()["ln_likelihood"]


def test_lists_are_filtered_and_paged(me):
    titles = ["100% block", "1000 block", "wild type", "mutant", "Wild again"]
    jobs = [me.submit("fit" if "block" in title else "evaluate", title) for title in titles]
    me.post(f"{jobs[3]}/cancel")

    def listed(**query):
        page = me.get("/jobs", params=query).json()
        rest = listed(**query | {"after": page["next"]}) if page["next"] else []
        assert len(page["items"]) <= query.get("limit", 50)
        return [job["title"] for job in page["items"]] + rest

    assert listed(limit=2) == titles[::-1]
    assert listed(kind="fit") == ["1000 block", "100% block"]
    assert listed(status="cancelled") == ["mutant"]
    assert listed(search="wild") == ["Wild again", "wild type"]
    assert listed(search="100%") == ["100% block"]
    assert me.get("/jobs", params={"after": "x"}).json()["errors"][0]["place"] == "after"


def test_cancelling_keeps_the_draws_and_retrying_goes_on_from_them(api, me):
    job = me.submit("sample", mcmc=inputs.SHORT_CHAINS)
    assert me.get(f"{job}/diagnostics").status_code == 409
    while me.get(f"{job}/chains/0").status_code != 200:
        assert api.runner.run_next()
    assert me.post(f"{job}/cancel").json()["status"] == "cancelled"
    api.work()
    before = chain(me, job)
    assert me.get(f"{job}/result").status_code == 409
    assert me.post(f"{job}/retry").json()["status"] == "queued"
    api.work()
    assert me.get(job).json()["status"] == "succeeded"
    assert np.array_equal(chain(me, job).samples, before.samples)
    assert me.post(f"{job}/retry").status_code == me.post(f"{job}/cancel").status_code == 409


def test_an_extended_chain_is_the_longer_run(api, me):
    job = me.run("sample", mcmc=inputs.SHORT_CHAINS)
    assert me.get(f"{job}/diagnostics").json()["draws"] == 2000
    assert me.post(f"{job}/extend", json={"n": 1000}).json()["errors"][0]["place"] == "n"
    assert me.post(f"{job}/extend", json={"n": 2000}).json()["status"] == "queued"
    assert me.get(job).json()["spec"]["mcmc"]["n"] == 2000
    assert me.get(f"{job}/result").status_code == 409
    api.work()
    assert me.get(f"{job}/diagnostics").json()["draws"] == 3000
    whole = me.run("sample", mcmc=inputs.SHORT_CHAINS | {"n": 2000})
    assert np.array_equal(chain(me, job).samples, chain(me, whole).samples)


def test_deleting_frees_the_storage(me):
    job = me.run("fit")
    record = f"/records/{me.upload()}"
    assert me.delete(record).status_code == 409
    assert me.delete(job).status_code == me.delete(record).status_code == 204
    assert me.get(job).status_code == 404
    assert me.get("/me").json()["stored_bytes"] == 0


def events(person, job, meanwhile, monkeypatch):
    """Read the whole stream. `meanwhile` is called once the route has seen the job as it is now."""
    jobs, seen = person.api.http.app.state.store.jobs, threading.Event()
    get = jobs.get
    monkeypatch.setattr(jobs, "get", lambda *arguments: (get(*arguments), seen.set())[0])
    thread = threading.Thread(target=lambda: seen.wait(60) and meanwhile())
    thread.start()
    response = person.get(f"{job}/events")
    thread.join()
    assert response.headers["content-type"].startswith("text/event-stream")
    return [json.loads(line[5:]) for line in response.text.splitlines() if line.startswith("data:")]


def test_events_follow_a_job_to_its_end(api, me, monkeypatch):
    seen = events(me, me.submit("fit"), api.work, monkeypatch)
    assert (seen[0]["status"], seen[-1]["status"]) == ("queued", "succeeded")


def test_events_stop_when_the_token_is_revoked(me, monkeypatch):
    job, tokens = me.submit(), f"/users/{me.name}/tokens"
    token = me.get(tokens).json()["items"][0]["id"]
    seen = events(me, job, lambda: me.delete(f"{tokens}/{token}"), monkeypatch)
    assert [event["status"] for event in seen] == ["queued"]
