from playwright.sync_api import expect

from tests.browser.conftest import Desk
from tests.support import services
from tests.support.crowd import run_together
from tests.support.files import write_benchmark
from tests.support.installation import Installation


def test_the_screen_keeps_an_answer_while_postgres_is_away_and_sends_it_unasked_once_it_is_back(visit, tmp_path):
    with services.Postgres() as postgres:
        earmark = Installation(tmp_path, DATABASE_URL=services.new_database(postgres.url))
        *_, invitation = run_together(
            earmark,
            ["import", write_benchmark(tmp_path / "in", 1), "--name=b"],
            ["study", "s", "--benchmark=b", "--kind=baseline", "--answers=1", "--set=listen=none"],
            ["invite", "s", "a"],
        )
        with earmark.serving():
            desk = Desk(visit(f"{earmark.url}/join/{invitation['token']}/"))
            desk.choose("right")
            with postgres.away():
                desk.press("Enter")
                expect(desk.alert).to_contain_text("Your answer is not saved yet. The server had a problem.")
                expect(desk.page.locator(".option:has(:checked)")).to_contain_text("right")
                other = desk.page.context.new_page()
                assert other.goto(desk.page.url).status == 503
                expect(other.locator("main")).to_contain_text("The database cannot be reached.")
            expect(desk.page.get_by_text("You have finished")).to_be_visible(timeout=60_000)
        assert earmark.query("SELECT count(*) FROM annotation_answer") == [(1,)]
