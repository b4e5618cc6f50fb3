"""Every route, with no token, a wrong one and another user's."""

import logging
import re

import pytest

from tests.app import inputs

OPEN = {"/healthz", "/readyz"}
ADMIN = {"/v1/users", "/v1/metrics"}
BODIES = {"PATCH": {"shared": True}, "POST": {}}


def operations(api):
    paths = api.http.get("/openapi.json").json()["paths"]
    return [(method.upper(), path) for path, methods in paths.items() for method in methods]


@pytest.fixture
def mine(api, me):
    """Fills in a route's parameters with things that belong to `me`."""
    job = me.run("sample", mcmc=inputs.SHORT_CHAINS)
    user = api.stack.store.users.named(me.name)
    mechanism = api.stack.store.uploads.add(user, "mechanism", "old.mec", b"the bytes of a mechanism file")
    token = me.get(f"/users/{me.name}/tokens").json()["items"][0]["id"]
    filled = {
        "/jobs/{id}": job,
        "/records/{id}": f"/records/{me.upload()}",
        "/mechanisms/{id}": f"/mechanisms/{mechanism.id}",
        "/users/{name}": f"/users/{me.name}",
        "files/{name}": "files/result.json",
        "{name}.{format}": "traces.csv",
        "{index}": "0",
        "{token_id}": token,
    }
    return lambda path: re.sub("|".join(map(re.escape, filled)), lambda match: filled[match[0]], path)[len("/v1") :]


def test_no_route_answers_without_a_valid_token(api, me, mine):
    revoked = me.post(f"/users/{me.name}/tokens").json()
    assert me.delete(f"/users/{me.name}/tokens/{revoked['id']}").status_code == 204
    wrong = ["Bearer wrong", f"Bearer {me.token[:-1]}", f"Bearer {revoked['token']}", f"Basic {me.token}", "Bearer"]
    guarded = [(method, path) for method, path in operations(api) if path not in OPEN]
    assert len(guarded) > 35
    for method, path in guarded:
        for headers in [{}, *({"Authorization": value} for value in wrong)]:
            response = api.http.request(method, f"/v1{mine(path)}", headers=headers, content=b"{not even JSON")
            assert response.status_code == 401, (method, path, headers)
            assert response.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize("admin", [False, True])
def test_another_users_things_do_not_exist(api, me, mine, admin):
    other = api.person(admin)
    for method, path in operations(api):
        if "{id}" in path:
            theirs = other.request(method, mine(path), json=BODIES.get(method))
            unknown = other.request(method, re.sub(r"^(/\w+/)\w+", r"\1unknown", mine(path)), json=BODIES.get(method))
            assert (theirs.status_code, theirs.text) == (404, unknown.text), (method, path)
    for listing in ("/jobs?scope=all", "/records", "/mechanisms"):
        assert me.name not in other.get(listing).text
        assert me.name in me.get(listing).text


def test_only_an_admin_manages_users(api, me, other, mine):
    for method, path in operations(api):
        if path in ADMIN or path.startswith("/v1/users/"):
            assert other.request(method, mine(path), json={}).status_code == 403, (method, path)
    assert me.get("/me").status_code == 200


def test_knowing_an_id_does_not_let_a_job_use_it(me, other):
    record, job = me.upload(inputs.record(seed=77)), me.run("fit").removeprefix("/jobs/")
    for route in ("/jobs", "/jobs/validate"):
        by_record = other.post(route, json={"kind": "fit", "spec": inputs.spec(record)})
        assert (by_record.status_code, by_record.json()["errors"][0]["place"]) == (422, "data[0].record")
        for spec in (None, inputs.spec(other.upload())):
            by_input = other.post(route, json={"kind": "predict", "spec": spec, "inputs": [job]})
            assert (by_input.status_code, by_input.json()["errors"][0]["place"]) == (422, "inputs[0]")


def test_a_specification_cannot_name_a_file_on_the_server(me, tmp_path):
    (tmp_path / "patch.scn").write_bytes(inputs.record())
    response = me.post("/jobs", json={"kind": "fit", "spec": inputs.spec(str(tmp_path / "patch.scn"))})
    assert response.status_code == 422
    assert "no upload has this id" in response.json()["detail"]


def test_a_shared_job_can_be_read_and_copied_but_not_changed(api, me, other, mine):
    job = mine("/v1/jobs/{id}")
    assert me.patch(job, json={"shared": True}).json()["shared"]
    for method, path in operations(api):
        if path.startswith("/v1/jobs/{id}"):
            response = other.request(method, mine(path), json=BODIES.get(method))
            assert response.status_code == (200 if method == "GET" else 403), (method, path)
    assert other.post("/jobs", json={"kind": "fit", "spec": other.get(job).json()["spec"]}).status_code == 202
    me.patch(job, json={"shared": False})
    assert other.get(f"{job}/diagnostics").status_code == 404


def test_an_admin_adds_a_user_and_revokes_their_token(api):
    admin = api.person(admin=True)
    new = admin.post("/users", json={"name": f"{admin.name}-student"}).json()
    as_new = {"Authorization": f"Bearer {new['token']}"}
    assert api.http.get("/v1/me", headers=as_new).json()["admin"] is False
    assert admin.post("/users", json={"name": new["name"]}).status_code == 409
    assert new["name"] in [user["name"] for user in admin.get("/users").json()["items"]]
    assert new["token"] not in admin.get(f"/users/{new['name']}/tokens").text
    assert admin.delete(f"/users/{new['name']}/tokens/{new['id']}").status_code == 204
    assert api.http.get("/v1/me", headers=as_new).status_code == 401


def test_requests_are_logged_without_tokens(me, caplog):
    with caplog.at_level(logging.INFO, "openshut.request"):
        me.get("/me", params={"token": me.token})
        me.get(f"/jobs/{me.token}")
    lines = [vars(line) for line in caplog.records if line.name == "openshut.request"]
    assert [(line["path"], line["status"], line["user"]) for line in lines] == [
        ("/v1/me", 200, me.name),
        ("/v1/jobs/{id}", 404, me.name),
    ]
    assert me.token not in str(lines)
