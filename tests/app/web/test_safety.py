"""Tokens stay secret, users' text stays text, and a server that is away is said to be."""

import json
import re

import httpx
import pytest
from playwright.sync_api import Error, expect

from tests.app.web.visitor import EXAMPLE, RECORDS
from tests.browser import open_page

MARKUP = "<b id=x>&amp;</b>"


def test_the_policy_is_sent_and_the_browser_enforces_it(service, browser):
    for path in ("/", "/static/main.js"):
        policy = httpx.get(service.url + path).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
    page = open_page(browser, service.url)
    page.goto("/")
    with pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>bold</b>'")
    page.context.close()


def test_markup_in_file_names_titles_and_rate_names_stays_text(me):
    def is_text():
        expect(me.page.get_by_role("main")).to_contain_text(MARKUP)
        expect(me.page.locator("#x, b")).to_have_count(0)

    name = MARKUP.replace("/", "") + ".dwt"
    text = EXAMPLE.read_text().replace("beta2", MARKUP).replace("A2R*", MARKUP).replace("0.3uM.dwt", name)
    text = re.sub("title = .*", f"title = {json.dumps(MARKUP)}", text).replace("alpha1", "__proto__")
    text += '[search]\nstarts = 0\n[mcmc]\nsampler = "nuts"\nn = 100\nchains = 2\npriors.__proto__ = "loguniform"\n'
    contents = {"a.toml": text.encode(), name: RECORDS[0].read_bytes()} | {p.name: p.read_bytes() for p in RECORDS[1:]}
    me.add_files(*({"name": key, "mimeType": "text/plain", "buffer": data} for key, data in contents.items()))
    expect(me.page.get_by_text("Intervals in groups")).to_have_count(3)
    expect(me.page.get_by_role("heading", name=f"1. {name}")).to_be_visible()
    me.go("Mechanism")
    is_text()
    me.go("Run")
    me.press("Sample the posterior")
    assert me.get(f"jobs/{me.job_on_show()}")["spec"]["mcmc"]["priors"] == {"__proto__": {"kind": "loguniform"}}
    assert MARKUP in [row["Name"] for row in me.table("Rates")]
    expect(me.page).to_have_title(f"{MARKUP} · openshut")
    for tab in ("Rates", "Pairs", "Chains", "Inputs"):
        me.go(tab)
        me.page.get_by_role("img").filter(has_text=MARKUP).or_(me.page.get_by_role("img", name=MARKUP)).first.wait_for()
        is_text()
    me.page.goto("/#/")
    expect(me.page.get_by_role("link", name=MARKUP)).to_be_visible()
    is_text()


def test_the_token_leaves_the_address_and_signing_out_forgets_it(me):
    assert me.token not in me.page.url
    me.page.goto("/#token=stale")
    me.page.reload()
    me.press("Sign out")
    me.page.get_by_label("Token").fill("wrong µ")
    me.press("Sign in")
    expect(me.page.get_by_role("alert")).to_have_text("The server does not know this token.")
    assert me.token not in json.dumps(me.page.context.storage_state())


def test_a_draft_is_its_owners_and_follows_them_between_tabs(me, visit):
    me.page.goto("/#/new/run")
    second = me.page.context.new_page()
    second.goto("/#/new/run")
    me.field("Title", second).wait_for()
    me.field("Title").fill("Unpublished")
    expect(me.field("Title", second)).to_have_value("Unpublished")
    second.close()
    me.page.goto(f"/#token={visit(signed_in=False).token}")
    me.page.wait_for_url("/#/")
    me.page.get_by_role("heading", name="No jobs yet").wait_for()
    me.page.goto("/#/new/run")
    expect(me.field("Title")).to_have_value("")


def test_a_server_that_is_away_gets_an_error_and_another_try(me):
    me.page.context.set_offline(True)
    me.page.get_by_role("link", name="Start from my own records").or_(
        me.page.get_by_role("link", name="New")
    ).first.click()
    expect(me.page.get_by_role("alert")).to_contain_text("The server does not answer")
    me.page.context.set_offline(False)
    me.press("Try again")
    expect(me.page.get_by_text("Drop record files here")).to_be_visible()
