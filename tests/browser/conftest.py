import os
from contextlib import ExitStack, contextmanager
from itertools import count
from urllib.parse import urljoin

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
# Without a graphics card, blurring the page behind a dialog costs more than loading it.
_NO_BLUR = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("::backdrop { backdrop-filter: none !important }");
  document.adoptedStyleSheets = [sheet];
}"""
_FLAGS = [
    *("--disable-quic", "--disable-sync", "--disable-gpu"),
    # The tabs of a context share a process, with its fonts and its compiled scripts.
    "--renderer-process-limit=1",
    # No page lives long enough to repay the optimising compiler.
    "--js-flags=--no-opt --single-threaded-gc --min-semi-space-size=32 --no-flush-bytecode",
]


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
        browser = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        yield browser
        browser.close()


@pytest.fixture(scope="package")
def site(chromium, tmp_path_factory):
    earmark = Resident(tmp_path_factory.mktemp("site"))
    with earmark.staying(), earmark.serving():
        yield earmark


class Contexts:
    """Lends browser contexts, one to each person. A new one would start a process, so they are cleaned and kept."""

    def __init__(self, chromium):
        self.chromium, self._free = chromium, []

    def new(self, **options):
        context = self.chromium.new_context(**{"viewport": LAPTOP} | options)
        context.add_init_script(_NO_BLUR)
        return context

    @contextmanager
    def lent(self, link):
        context = self._free.pop() if self._free else self._lasting()
        yield context
        blank, *tabs = context.pages
        for tab in tabs:
            tab.close()
        session = context.new_cdp_session(blank)
        session.send("Storage.clearDataForOrigin", {"origin": urljoin(link, "/")[:-1], "storageTypes": "local_storage"})
        session.detach()
        context.clear_cookies()
        self._free.append(context)

    def _lasting(self):
        def refuse(*_, **__):
            pytest.fail("This would outlast the test. Give `visit` is_fresh=True.")

        context = self.new()
        context.route = context.add_init_script = context.set_offline = context.clock.install = refuse
        # This tab keeps the process alive.
        context.new_page()
        return context


@pytest.fixture(scope="package")
def contexts(chromium):
    return Contexts(chromium)


@pytest.fixture
def visit(contexts):
    """Open a link as a new person and press its button. A script error or a CSP violation fails the test."""
    errors = []

    def note(event):
        errors.append(event.error)

    def open_link(link, routes=None, has_clock=False, is_fresh=False, **options):
        is_own = is_fresh or has_clock or options
        context = opened.enter_context(contexts.new(**options) if is_own else contexts.lent(link))
        context.on("weberror", note)
        opened.callback(context.remove_listener, "weberror", note)
        page = context.new_page()
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        if has_clock:
            page.clock.install()
        for pattern, handler in (routes or {}).items():
            page.route(pattern, handler)
        page.goto(link)
        with page.expect_navigation():
            page.locator("main button").click()
        return page

    with ExitStack() as opened:
        yield open_link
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
        # `expect` would look only twice a second.
        matches = "([n, state]) => document.querySelectorAll('#item-view ear-player')[n].matches(state)"
        for number in range(self.page.locator("#item-view ear-player").count()):
            self.page.wait_for_function(matches, arg=[number, ".is-active"])
            self.press("Space")
            self.page.wait_for_function(matches, arg=[number, ".is-heard:not(.is-playing)"])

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
