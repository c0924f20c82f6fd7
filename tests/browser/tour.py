"""A browser that inspects each screen that it is shown, and notes which routes and templates those were."""

import os
import re
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from tests.browser import stage
from tests.browser.conftest import LAPTOP
from tests.browser.inspection import faults

_ANNOTATOR_MUST_SCROLL = (
    "document.querySelector('.annotator-page, .onboarding') && document.documentElement.scrollHeight > innerHeight"
)


class Tour:
    def __init__(self, chromium, site):
        self.chromium, self.site = chromium, site
        self.routes, self.templates, self._walked = set(), set(), {}

    def faults_of(self, walk):
        """By screen. Each walk is made once."""
        if walk not in self._walked:
            self._walked[walk] = {walk.__name__: ["The walk broke off."]}
            with self._browser() as self.page:
                self._found, self._errors = {}, []
                walk(self, self.page, self.site)
                self._walked[walk] = {name: found for name, found in self._found.items() if found}
        return self._walked[walk]

    def look(self, name):
        assert name not in self._found
        folder = os.environ.get("SCREENSHOTS")
        picture = folder and Path(folder) / re.sub(r"\W+", "-", name).strip("-")
        self.routes.add(self._route)
        self.templates |= self._templates
        self._found[name] = faults(self.page, picture) + self._errors
        self._errors = []
        if not self.page.locator(".help-link, .manual").is_visible():
            self._found[name].append("Every page needs a Help link.")
        if self.page.evaluate(_ANNOTATOR_MUST_SCROLL):
            self._found[name].append("An annotator's screen must fit a laptop's height.")

    def open(self, path, status=200):
        assert self.page.goto(path if "://" in path else self.site.url + path).status == status, path

    def see(self, path, name=None, status=200):
        """With its folded parts open."""
        self.open(path, status)
        self.page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        self.look(name or path)

    def press(self, name, role="button"):
        with self.page.expect_navigation():
            self.page.get_by_role(role, name=name).first.click()

    def enter(self, link):
        self.page.context.clear_cookies()
        self.open(link)
        with self.page.expect_navigation():
            self.page.locator("main button").click()

    def sign_in(self):
        self.enter(self.site.run("signin")["link"])

    def run_job(self):
        """From a job's page, which goes on by itself."""
        expect(self.page.locator(".job")).to_be_visible()
        templates = self.site.call(stage.run_jobs)
        expect(self.page.locator(".job")).to_have_count(0)
        self.page.wait_for_load_state()
        self._templates.update(templates)

    @contextmanager
    def _browser(self):
        with self.chromium.new_context(viewport=LAPTOP) as context:
            page = context.new_page()
            page.on("dialog", lambda dialog: dialog.accept())
            page.on("pageerror", lambda error: self._errors.append(str(error)))
            page.on("console", self._note_message)
            page.on("response", self._note_reply)
            yield page

    def _note_message(self, message):
        # The browser also logs the status of a page that is meant to refuse.
        is_status = "status of" in message.text and message.location["url"] == self._address
        if message.type == "error" and not is_status:
            self._errors.append(f"{message.text} {message.location['url']}")

    def _note_reply(self, reply):
        if reply.request.is_navigation_request():
            self._address, self._route, self._templates = reply.url, reply.headers.get("x-route"), set()
        self._templates.update(reply.headers.get("x-templates", "").split())
