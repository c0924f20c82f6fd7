import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import AnnotatorPage
from tests.support.compose import compose_up
from tests.support.files import zip_bytes
from tests.support.installation import Installation
from tests.support.programs import wait_for


def jobs_ended_in(container):
    return {json.loads(line)["kind"] for line in container.log.read_text().splitlines() if '"Job ended"' in line}


@pytest.fixture(params=["laptop", "team"])
def site(request, tmp_path):
    if request.param == "laptop":
        earmark = Installation(tmp_path)
        with earmark.serving():
            yield earmark
        return
    with compose_up(tmp_path) as web:
        yield web
        assert web.containers["web"].service["command"][-1] == "--processes=2"
        assert list(web.containers["web"].root.glob("data/media")) == []
        # Each job ran in its queue's Celery worker, and none in a web process.
        wait_for(lambda: jobs_ended_in(web.containers["exports-worker"]), "the release's job to end")
        assert {name: kinds for name, each in web.containers.items() if (kinds := jobs_ended_in(each))} == {
            "media-worker": {"import", "probe"},
            "exports-worker": {"release"},
        }


def test_mmau_goes_from_upload_to_the_endpoint(site, visit, mmau, tmp_path):
    path, media = mmau
    records = json.loads(path.read_text())
    clips = {str(clip.relative_to(media)): clip.read_bytes() for clip in media.rglob("*.wav")}
    (tmp_path / "mmau.zip").write_bytes(zip_bytes({path.name: path.read_bytes(), **clips}))

    admin = visit(re.search(r"http\S+/sign-in/\S+", site.log.read_text())[0])
    admin.get_by_role("link", name="Import a benchmark").click()
    admin.get_by_label("Benchmark file").set_input_files(tmp_path / "mmau.zip")
    admin.get_by_role("button", name="Import").click()
    expect(admin.get_by_role("link", name="Duplicate options: 27 items")).to_be_visible(timeout=300_000)
    expect(admin.get_by_text("Checking the media")).to_have_count(0, timeout=300_000)

    admin.get_by_role("link", name="New study").click()
    admin.get_by_label("Sample size").fill("6")
    admin.locator("summary", has_text="Sampling").click()
    admin.get_by_label("Stratify the sample by").select_option("task")
    admin.get_by_role("button", name="Make the study").click()
    admin.get_by_role("link", name="Invite people").click()
    admin.get_by_label("Names").fill("Rater 1\nRater 2\nRater 3")
    admin.get_by_role("button", name="Make links").click()
    links = [admin.get_by_label(f"Rater {number}", exact=True).input_value() for number in (1, 2, 3)]

    sampled = {
        row[0]
        for row in site.query("SELECT source_id FROM annotation_item i JOIN annotation_unit u ON u.item_id = i.id")
    }
    sample = [record for record in records if record["id"] in sampled]
    assert sorted(record["task"] for record in sample) == ["music", "music", "sound", "sound", "speech", "speech"]
    sound = [record for record in sample if len(set(record["choices"])) == len(record["choices"])]
    contested = sound[0]
    new_key = next(choice for choice in contested["choices"] if choice != contested["answer"])

    for link in links:
        annotator = AnnotatorPage(visit(link))
        for _ in sample:
            shown = (annotator.question, sorted(annotator.options))
            [record] = [each for each in sample if (each["question"], sorted(each["choices"])) == shown]
            annotator.listen()
            assert annotator.media("ended")
            assert annotator.media("webkitAudioDecodedByteCount") > 0
            annotator.press(str(annotator.options.index(new_key if record is contested else record["answer"]) + 1))
            annotator.send()
        expect(annotator.page.get_by_text("You have finished")).to_be_visible()

    admin.goto(f"{site.url}/studies/mmau-baseline/")
    expect(admin.locator(".headline").first).to_contain_text("83.3%")
    admin.get_by_role("link", name="1 dispute", exact=True).click()
    admin.get_by_role("link", name="Start deciding").click()
    admin.get_by_role("button", name="Play", exact=True).click()
    expect(admin.locator("ear-player")).to_contain_class("is-heard")
    expect(admin.locator(".tally li", has_text="3 votes")).to_contain_text(new_key)
    admin.get_by_label("Change the key").check()
    admin.locator(f'[name="key"][value="o{contested["choices"].index(new_key)}"]').check()
    admin.get_by_label("Reason").fill("All three hear the other option")
    admin.get_by_role("button", name="Save").click()
    expect(admin.get_by_text("There are no disputes to decide")).to_be_visible()

    admin.get_by_role("link", name="Export", exact=True).click()
    admin.get_by_role("button", name="Make a token").click()
    token = admin.get_by_label("New token").input_value()
    endpoint = "/api/v1/benchmarks/mmau/export/?as=native"
    assert site.request(endpoint).status == 401
    reply = site.request(endpoint, token)
    expected = [record | {"answer": new_key} if record is contested else record for record in sound]
    assert [list(record.items()) for record in reply.json()] == [list(record.items()) for record in expected]
    with admin.expect_download() as download:
        admin.get_by_role("button", name="Download the data file").click()
    assert download.value.path().read_bytes() == reply.body

    # The exports queue has a worker of its own.
    admin.get_by_role("link", name="Make a release").first.click()
    admin.once("dialog", lambda dialog: dialog.accept())
    admin.get_by_role("button", name="Make the release").click()
    wait_for(lambda: site.request(f"{endpoint}&release=1", token).status == 200, "the release", 120)
    assert site.request(f"{endpoint}&release=1", token).json() == expected
