"""A real server with its worker, and visitors in Chromium. Each test has users of its own."""

from itertools import count

import httpx
import pytest
from playwright.sync_api import expect

from tests.app.web.visitor import Visitor
from tests.browser import CHROMIUM, PATIENCE, chromium, open_page
from tests.stacks import stack

_USERS = count(1)


@pytest.fixture(scope="session")
def service(tmp_path_factory, missing_program):
    if not CHROMIUM:
        missing_program("the page's tests need chromium on PATH")
    with stack("embedded", tmp_path_factory.mktemp("page")) as running:
        running.serve()
        yield running


@pytest.fixture(scope="module")
def browser(service):
    expect.set_options(timeout=PATIENCE)
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(service, browser):
    """Signs a new user in. Any script error, breach of the policy or request that leaves the server fails the test."""
    visitors, faults = [], []

    def on_request(request, token):
        if token in request.url.split("#")[0] or not request.url.startswith((service.url, "blob:")):
            faults.append(request.url)

    def on_console(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def new_visitor(signed_in=True):
        token = service.add_user(f"user{next(_USERS)}")
        page = open_page(browser, service.url)
        page.context.on("request", lambda request: on_request(request, token))
        page.context.on("console", on_console)
        page.context.on("weberror", lambda error: faults.append(error.error.stack))
        api = httpx.Client(base_url=f"{service.url}/v1/", headers={"Authorization": f"Bearer {token}"}, timeout=None)
        visitors.append(Visitor(page, api, token))
        if signed_in:
            page.goto(f"/#token={token}")
            page.get_by_role("heading", name="No jobs yet").or_(page.get_by_role("table", name="Jobs")).wait_for()
        return visitors[-1]

    yield new_visitor
    for visitor in visitors:
        visitor.leave()
    assert faults == []


@pytest.fixture
def me(visit):
    return visit()
