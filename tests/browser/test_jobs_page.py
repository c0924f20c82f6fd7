from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.conftest import PHONE
from tests.support.files import write_benchmark, zip_of
from tests.support.installation import Installation


def test_an_admin_sees_that_no_worker_is_alive_and_retries_a_failed_job(tmp_path, visit):
    # With Redis named, `serve` starts no worker. Nothing listens there.
    site, local = Installation(tmp_path, REDIS_URL=f"redis+socket://{tmp_path}/none"), Installation(tmp_path)
    write_benchmark(tmp_path / "in", 2)
    (tmp_path / "sounds.zip").write_bytes(zip_of(tmp_path / "in"))
    with site.serving():
        page = visit(site.run("signin")["link"])
        page.goto(f"{site.url}/import/")
        page.locator("[name=data_file]").set_input_files(tmp_path / "sounds.zip")
        page.locator("[name=name]").fill("sounds")
        page.locator("main form button.primary").click()
        expect(page.locator(".job")).to_contain_text("No worker is running for the media queue")
        page.get_by_role("link", name="Jobs").click()
        row = page.locator(".job-row", has_text="sounds.zip")
        expect(row).to_contain_text("Waiting in the media queue")

        uploads = (site.home / "media/uploads").rename(tmp_path / "away")
        with local.background(tmp_path / "worker.log", "worker", "--queue=media"):
            expect(row).to_contain_text("A stored file is missing", timeout=60_000)
            expect(page.locator("#results")).not_to_contain_text("running for the media queue")
            page.get_by_label("State").select_option("failed")
            expect(page.get_by_role("link", name="Clear the filters")).to_be_visible()
            for scheme in ("light", "dark"):
                page.emulate_media(color_scheme=scheme)
                assert [each["id"] for each in Axe().run(page).response["violations"]] == []
                assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
                page.set_viewport_size(PHONE)
            uploads.rename(site.home / "media/uploads")
            row.get_by_role("button", name="Retry").press("Enter")
            page.wait_for_url("**/benchmarks/sounds/", timeout=60_000)
    assert site.query("SELECT COUNT(*) FROM annotation_item") == [(2,)]
