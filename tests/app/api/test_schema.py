"""schemathesis finds no 5xx, and no answer that the OpenAPI document does not describe."""

import os

import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import CHECKS, load_all_checks

from tests.app import inputs

EXAMPLES = int(os.environ.get("OPENSHUT_FUZZ_EXAMPLES", "10"))
NAMES = ["not_a_server_error", *(f"{part}_conformance" for part in ("status_code", "content_type", "response_schema"))]


def test_generated_requests_get_documented_answers(api):
    load_all_checks()
    admin = api.person(admin=True)
    # Random ids would only ever find 404.
    known = {
        "jobs": {"id": admin.run("sample", mcmc=inputs.SHORT_CHAINS).removeprefix("/jobs/")},
        "records": {"id": admin.upload()},
    }
    schema = schemathesis.openapi.from_asgi("/openapi.json", api.http.app)
    operations = sorted((each.ok() for each in schema.get_all_operations()), key=lambda each: each.method == "delete")
    statuses = set()
    for operation in operations:

        @settings(
            max_examples=EXAMPLES, derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
        )
        @given(
            case=st.one_of(*(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)),
            aimed=st.booleans(),
        )
        def answers_as_documented(case, aimed):
            if aimed and "{id}" in case.path:
                case.path_parameters = {**case.path_parameters, **known.get(case.path.split("/")[2], {})}
            if case.path.endswith("/events") and admin.get(f"/jobs/{known['jobs']['id']}").json()["progress"]:
                api.work()
            headers = {"Authorization": f"Bearer {admin.token}"}
            statuses.add(case.call_and_validate(headers=headers, checks=CHECKS.get_by_names(NAMES)).status_code)

        answers_as_documented()
    assert {200, 404, 422} <= statuses
