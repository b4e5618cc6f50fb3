"""Each limit is refused by its name; and what the service says of its own state."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.app import inputs


def assert_refused(response, status, limit):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert response.json()["limit"] == limit
    assert limit in response.json()["detail"]


def test_bodies_that_are_too_large(api_with):
    me = api_with(max_upload_bytes=20_000, max_request_bytes=2000).person()
    assert me.get("/limits").json()["max_upload_bytes"] == 20_000
    me.upload(inputs.record(intervals=2000))
    for intervals in (3000, 30_000):
        upload = me.post("/records", files={"file": ("long.scn", inputs.record(intervals=intervals))})
        assert_refused(upload, 413, "max_upload_bytes")
    assert_refused(me.post("/jobs", json={"kind": "x" * 2000}), 413, "max_request_bytes")
    of_unstated_length = iter([b" " * 1500] * 2)
    assert_refused(me.post("/jobs", content=of_unstated_length), 413, "max_request_bytes")


@pytest.mark.parametrize(
    ("limit", "value"), [("max_states", 1), ("max_intervals", 500), ("max_chains", 1), ("max_iterations", 2999)]
)
def test_jobs_that_are_too_large(api_with, limit, value):
    me = api_with(**{limit: value}).person()
    body = {"kind": "sample", "spec": inputs.spec(me.upload(), mcmc=inputs.SHORT_CHAINS)}
    for route in ("/jobs", "/jobs/validate"):
        assert_refused(me.post(route, json=body), 422, limit)


def test_quotas_are_for_each_user(api_with):
    api = api_with(max_queued_jobs=1, max_storage_bytes=len(inputs.record()) + 100)
    me, other = api.person(), api.person()
    me.submit()
    assert_refused(me.post("/jobs", json={"kind": "fit", "spec": inputs.spec(me.upload())}), 429, "max_queued_jobs")
    assert_refused(me.post("/records", files={"file": ("b.scn", inputs.record(seed=1))}), 429, "max_storage_bytes")
    other.submit()


def test_probes_and_docs_need_no_token(api):
    assert api.http.get("/readyz").json() == {"database": True, "storage": True, "queue": True}
    assert [api.http.get(path).status_code for path in ("/healthz", "/docs", "/")] == [200] * 3


def test_a_database_that_is_away_is_a_503(api_with, tmp_path):
    api = api_with(database_url=f"sqlite:///{tmp_path}/absent/openshut.db")
    assert api.http.get("/healthz").status_code == 200
    assert api.http.get("/readyz").status_code == api.person().get("/jobs").status_code == 503


def test_metrics_count_requests_by_route_and_jobs_by_status(api_with):
    admin = api_with().person(admin=True)
    job = admin.submit()
    for _ in range(3):
        admin.get(job)
    text = admin.get("/metrics").text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert values["openshut_request_seconds_count", "GET", "/v1/jobs/{id}", "200"] == 3
    assert values["openshut_jobs", "queued"] == 1
