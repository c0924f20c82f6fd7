"""From the open link to the completion code, by keyboard."""

import json
import re

from playwright.sync_api import expect

from annotation.media.headphone_check import right_answer
from tests.browser.conftest import LAPTOP, AnnotatorPage
from tests.support.files import write_benchmark

ID = "5f8a1c2b3d4e5f6a7b8c9d0e"
# The check's sounds last 35 s in all.
FAST = "document.addEventListener('play', (e) => e.target.closest('#check') && (e.target.playbackRate = 16), true)"


def test_a_participant_goes_from_the_open_link_to_the_code(site, chromium, visit, tmp_path):
    (consent := tmp_path / "consent.md").write_text(
        "We store your **answers** and their timing.\n\n- You can stop at any time."
    )
    site.run("import", write_benchmark(tmp_path / "b", 8), "--name=listening")
    site.run("study", "listening", "--benchmark=listening", "--kind=baseline")
    rules = ["--headphone-attempts=2", "--pass-mark=50", "--cap=2", "--gold-every=2", f"--consent={consent}"]
    items = ["--practice=item-0", "--practice=item-1", "--gold=item-2", "--explain=item-0=Listen for the **low** tone."]
    site.run("safeguards", "listening", *rules, *items)

    owner = visit(site.run("signin")["link"])
    pages = f"{owner.url}studies/listening"
    owner.goto(f"{pages}/crowd/")
    owner.get_by_label("Completion code").fill("C1A2B3C4")
    owner.get_by_role("button", name="Make the link").click()
    link = owner.locator(".secret input").input_value().replace("{{%PROLIFIC_PID%}}", ID)

    with chromium.new_context(viewport=LAPTOP) as context:
        context.add_init_script(FAST)
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(f"{link}&STUDY_ID=1&SESSION_ID=2")
        page.keyboard.press("Enter")
        expect(page.get_by_text("You can stop at any time")).to_be_visible()
        page.keyboard.press("y")
        expect(page.get_by_text("Attempt 1 of 2")).to_be_visible()
        [(trials,)] = site.query("SELECT trials FROM annotation_headphoneattempt")
        page.keyboard.press("Enter")
        for number, trial in enumerate(json.loads(trials), 1):
            page.wait_for_function("() => document.querySelector('[data-part]:not([hidden]) audio').ended")
            if number == 1:
                page.keyboard.press("Enter")
                expect(page.get_by_text("Choose an option first")).to_be_visible()
            page.keyboard.press(str(right_answer(trial) + 1))
            page.keyboard.press("Enter")

        annotator, feedback = AnnotatorPage(page), page.locator("#feedback")
        expect(page.locator("#practice")).to_contain_text("Practice item 1 of 2")
        for word, verdict in (("wrong", "That is not the right answer"), ("right", "That is right")):
            annotator.listen()
            annotator.choose(word)
            annotator.press("Enter")
            expect(feedback.get_by_text(verdict)).to_be_visible()
            expect(feedback.locator(".option", has_text="Right answer")).to_contain_text(re.compile(r"right \d"))
            if word == "wrong":
                expect(feedback).to_contain_text("Listen for the low tone.")
            annotator.press("Enter")
            expect(page.locator("#item-view")).to_be_focused()
        expect(page.locator("#practice")).to_be_hidden()
        for done in range(3):
            expect(page.locator("#progress")).to_contain_text(f"{done} done, up to {3 - done} left")
            assert "C1A2B3C4" not in page.content()
            annotator.listen()
            annotator.choose("right")
            annotator.press("Enter")
        expect(page.locator("#code")).to_have_text("C1A2B3C4")
        back = page.get_by_role("link", name="Return to Prolific")
        expect(back).to_have_attribute("href", "https://app.prolific.com/submissions/complete?cc=C1A2B3C4")
        page.goto(link)
        expect(page.locator("#code")).to_have_text("C1A2B3C4")
        assert errors == []

    report = site.run("report", "listening")
    assert (report["answers"], report["accuracy"]["value"]) == (2, 1)
