import os
from itertools import count

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.files import write_benchmark
from tests.support.programs import program
from tests.support.resident import Resident

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 740}
expect.set_options(timeout=20_000)
_names = count()
# The focus returns a frame before the page hears that the instructions have closed, and remembers them as read.
_IS_READY = """() => localStorage[`earmark:${document.querySelector("#annotator-page").dataset.enrolment}:instructions`]
  && [...document.querySelectorAll("audio, video")].every((media) => media.readyState || media.error)"""


def new_name():
    """For a benchmark or a study on the site that all tests share."""
    return f"study-{next(_names)}"


# Not for the whole session, because Django refuses queries while Playwright's event loop is running.
@pytest.fixture(scope="package")
def chromium():
    # The headless shell is the same engine without a browser's windows, which are slow to open.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    path = program(os.environ.get("EARMARK_CHROMIUM", names[0]), *names)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=path, args=["--disable-quic", "--disable-sync", "--disable-gpu"]
        )
        yield browser
        browser.close()


@pytest.fixture(scope="package")
def site(chromium, tmp_path_factory):
    earmark = Resident(tmp_path_factory.mktemp("site"))
    with earmark.staying(), earmark.serving():
        yield earmark


def add_demo():
    from annotation.services.demo import ensure_demo

    ensure_demo()


@pytest.fixture
def visit(chromium):
    """Open a link in a new browser and press its button. A script error or a CSP violation fails the test."""
    contexts, errors = [], []

    def open_link(link, routes=None, has_clock=False, **options):
        contexts.append(chromium.new_context(**{"viewport": LAPTOP} | options))
        contexts[-1].on("weberror", lambda event: errors.append(event.error))
        page = contexts[-1].new_page()
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        if has_clock:
            page.clock.install()
        for pattern, handler in (routes or {}).items():
            page.route(pattern, handler)
        page.goto(link)
        with page.expect_navigation():
            page.locator("main button").click()
        return page

    yield open_link
    for context in contexts:
        context.close()
    assert errors == []


class AnnotatorPage:
    """An annotator at the keyboard."""

    def __init__(self, page, study="", link="", has_instructions=True):
        self.page, self.study, self.link = page, study, link
        self.alert, self.item_view = page.locator("#alert"), page.locator(".item-view")
        if has_instructions:
            expect(page.locator("#instructions")).to_be_visible()
            page.keyboard.press("Enter")
            expect(page.locator("#item-view")).to_be_focused()
        self.settle()
        page.wait_for_function(_IS_READY)

    def settle(self):
        """Wait until the page has the reply to its request."""
        self.page.wait_for_function("""() => document.querySelector("#annotator-page")?.ariaBusy === "false" """)

    def reload(self):
        self.page.reload()
        self.settle()

    def intercept_once(self, pattern, handler):
        self.page.route(pattern, handler, times=1)
        # A request that follows at once can slip past, so wait until Chromium has begun to intercept.
        self.page.route("**/intercepted", lambda route: route.fulfill(status=204), times=1)
        while self.page.evaluate("fetch('/intercepted').then((reply) => reply.status)") != 204:
            pass

    def in_another_tab(self):
        page = self.page.context.new_page()
        page.goto(self.page.url)
        return AnnotatorPage(page, self.study, self.link, has_instructions=False)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    @property
    def question(self):
        return self.page.locator(".turn p.as-written").last.text_content()

    @property
    def options(self):
        return self.page.locator(".option [data-text]").all_text_contents()

    def media(self, expression, index=0):
        return self.page.locator("ear-player").nth(index).evaluate(f"({{media}}) => media.{expression}")

    def listen(self):
        for player in self.page.locator("#item-view ear-player").all():
            expect(player).to_contain_class("is-active")
            self.press("Space")
            expect(player).to_contain_class("is-heard")
            expect(player).not_to_contain_class("is-playing")

    def choose(self, text):
        self.press(str(1 + next(n for n, option in enumerate(self.options) if option.startswith(text))))

    def send(self, key="Enter"):
        seat, step = self.item_view.get_attribute("data-seat"), self.item_view.get_attribute("data-step")
        self.press(key)
        expect(self.page.locator(f'[data-seat="{seat}"][data-step="{step}"]')).to_have_count(0)
        expect(self.page.locator("#annotator-page")).to_have_attribute("aria-busy", "false")


@pytest.fixture
def seated(site, visit, tmp_path):
    """A new benchmark and study, with one annotator seated."""

    def seat(records=2, *options, seconds=0.3, path=None, **browser):
        name = new_name()
        site.run("import", path or write_benchmark(tmp_path / name, records, seconds=seconds), "--name", name)
        kind = [] if any(option.startswith("--kind=") for option in options) else ["--kind=baseline"]
        site.run("study", name, "--benchmark", name, *kind, "--answers=1", *options)
        link = site.run("invite", name, "a")["link"]
        return AnnotatorPage(visit(link, **browser), name, link)

    return seat
