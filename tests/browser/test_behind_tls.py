"""Earmark as a team runs it: two web processes behind a proxy that ends TLS."""

import re
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlencode

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.conftest import AnnotatorPage
from tests.support.files import write_benchmark
from tests.support.installation import Installation
from tests.support.programs import free_ports
from tests.support.tls_proxy import certificate, proxy

PASSWORD = "four violas in a barn"


@pytest.fixture(scope="module")
def site(chromium, tmp_path_factory):
    folder, (tls, plain) = tmp_path_factory.mktemp("tls"), free_ports(2)
    earmark = Installation(folder, EARMARK_URL=f"https://localhost:{tls}", EARMARK_TRUSTED_PROXIES="127.0.0.1")
    earmark.public, earmark.pem = earmark.env["EARMARK_URL"], certificate(folder)
    earmark.ports = {"tls": tls, "plain": plain, "direct": int(earmark.url.rpartition(":")[2])}
    with earmark.serving("--processes=2"), proxy(tls, earmark.url, earmark.pem) as passed, proxy(plain, earmark.url):
        earmark.passed = passed
        yield earmark


def ask(site, way, path, source="127.0.0.2", body=None, headers=None):
    """From another loopback address than the proxy's."""
    options = {"source_address": (source, 0), "timeout": 120}
    if way == "tls":
        trusting = ssl.create_default_context(cafile=site.pem)
        connection = HTTPSConnection("localhost", site.ports[way], context=trusting, **options)
    else:
        connection = HTTPConnection("127.0.0.1", site.ports[way], **options)
    with closing(connection):
        connection.request("POST" if body else "GET", path, body, headers or {})
        return connection.getresponse()


def test_an_admin_and_an_annotator_work_through_the_proxy(site, visit, tmp_path):
    admin = visit(re.search(r"https\S+/sign-in/\S+", site.log.read_text())[0], ignore_https_errors=True)
    admin.get_by_role("link", name="Accounts").click()
    admin.get_by_label("Name of the new admin").fill("second")
    admin.get_by_role("button", name="Add an admin").click()
    link = admin.get_by_label("Their link").input_value()
    assert link.startswith(f"{site.public}/sign-in/")
    assert Axe().run(admin).violations_count == 0

    second = visit(link, ignore_https_errors=True)
    second.get_by_label("New password", exact=True).fill(PASSWORD)
    second.get_by_label("New password again").fill(PASSWORD)
    assert Axe().run(second).violations_count == 0
    second.get_by_role("button", name="Save the password").click()
    second.get_by_role("button", name="Sign out").click()
    second.get_by_role("link", name="sign in with a password").click()
    second.get_by_label("Name").fill("second")
    second.get_by_label("Password").fill(PASSWORD)
    assert Axe().run(second).violations_count == 0
    second.keyboard.press("Enter")
    expect(second.get_by_role("link", name="Accounts")).to_be_visible()
    cookies = {cookie["name"]: (cookie["secure"], cookie["httpOnly"]) for cookie in second.context.cookies()}
    assert cookies == {"earmark_session": (True, True), "earmark_csrf": (True, False)}

    site.run("import", write_benchmark(tmp_path, 1), "--name=b")
    site.run("study", "s", "--benchmark=b", "--kind=baseline")
    annotator = AnnotatorPage(visit(site.run("invite", "s", "a")["link"], ignore_https_errors=True))
    annotator.listen()
    annotator.choose("right")
    annotator.send()
    assert site.query("SELECT count(*) FROM annotation_answer") == [(1,)]
    referrers = {headers["Referer"] for _, headers in site.passed if "Referer" in headers}
    assert referrers
    assert not any(re.search("[0-9a-f]{40}", referrer) for referrer in referrers)


def test_plain_http_is_sent_to_the_public_address_but_for_the_health_check(site):
    secure = ask(site, "tls", "/")
    assert (secure.status, secure.headers["Strict-Transport-Security"]) == (200, "max-age=31536000")
    for way in ("plain", "direct"):
        reply = ask(site, way, "/access/?a=1", headers={"X-Forwarded-Proto": "https"})
        assert (reply.status, reply.headers["Location"]) == (301, f"{site.public}/access/?a=1")
        assert "Strict-Transport-Security" not in reply.headers
        assert ask(site, way, "/healthz").status == 200


def test_guesses_count_against_the_real_address_in_both_processes(site):
    def guess(number, source):
        return ask(site, "tls", f"/join/{number}/", source, headers={"X-Forwarded-For": f"192.0.2.{number}"})

    assert [guess(number, "127.0.0.3").status for number in range(22)] == [404] * 20 + [429] * 2
    assert int(guess(22, "127.0.0.3").headers["Retry-After"]) > 0
    assert guess(23, "127.0.0.4").status == 404


def test_passwords_sent_at_once_get_no_more_tries_and_none_from_another_site(site):
    def guess(origin):
        token = "a" * 32
        form = urlencode({"name": "nobody", "password": "wrong", "csrfmiddlewaretoken": token})
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Cookie": f"earmark_csrf={token}"}
        return ask(site, "tls", "/sign-in/", "127.0.0.5", form, headers | {"Origin": origin}).status

    assert guess("https://example.org") == guess(site.public.replace("https", "http")) == 403
    with ThreadPoolExecutor(10) as pool:
        statuses = list(pool.map(guess, [site.public] * 10))
    assert set(statuses) <= {400, 429}
    assert statuses.count(400) <= 5


def test_a_body_that_a_proxy_sends_in_chunks_is_read(site):
    def sent(*chunks):
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Cookie": f"earmark_csrf={'a' * 32}"}
        return ask(site, "direct", "/sign-out/", "127.0.0.1", iter(chunks), headers | {"Origin": site.public}).status

    assert [sent(b"csrfmiddlewaretoken=", letter * 32) for letter in (b"a", b"b")] == [302, 403]
    assert sent(b"a" * (5 * 2**19 + 1)) == 411


def test_the_deployment_check_is_clean(site):
    done = site.attempt("check", "--deploy", "--fail-level", "WARNING")
    assert (done.returncode, done.stderr) == (0, "")
