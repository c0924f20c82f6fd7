"""Reloading, signing out and waiting, in a real browser."""

from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP, AnnotatorPage, new_name
from tests.support.files import write_benchmark


def test_a_reload_keeps_the_open_link_and_a_participant_finds_their_way_back(site, chromium, visit, tmp_path):
    name = new_name()
    site.run("import", write_benchmark(tmp_path / "b", 2), f"--name={name}")
    site.run("study", name, f"--benchmark={name}", "--kind=baseline")
    owner = visit(site.run("signin")["link"])
    home = owner.url
    owner.goto(f"{home}studies/{name}/crowd/")
    owner.get_by_role("button", name="Make the link").click()
    link = owner.locator(".secret input").input_value().replace("{{%PROLIFIC_PID%}}", "abc123")
    assert owner.reload().request.method == "GET"

    with chromium.new_context(viewport=LAPTOP) as context:
        page = context.new_page()
        page.goto(link)
        page.get_by_role("button", name="Begin").click()
        question = AnnotatorPage(page).question
        page.goto(home)
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_text("If you came from a crowdsourcing platform")).to_be_visible()
        page.goto(link)
        assert AnnotatorPage(page, has_instructions=False).question == question
        owner.goto(f"{home}studies/{name}/")
        with owner.expect_navigation():
            owner.get_by_role("button", name="Pause").click()
        page.reload()
        personal = page.locator('[data-state="paused"]').get_by_label("To continue in another browser")
        expect(personal).to_be_visible()
        expect(visit(personal.input_value()).get_by_text("This study is paused")).to_be_visible()
