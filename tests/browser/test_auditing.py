from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP, AnnotatorPage
from tests.support.browsing import LONG, OUTPUTS, SCRIPT, verdict_file
from tests.support.files import write_benchmark


def test_from_a_verdict_file_to_the_report(site, visit, tmp_path):
    site.run("import", write_benchmark(tmp_path / "b", len(OUTPUTS)), "--name=judged")
    admin = visit(site.run("signin")["link"])
    admin.goto(f"{site.url}/benchmarks/judged/models/add/")
    admin.get_by_label("Outputs or verdicts").set_input_files(verdict_file(tmp_path / "llm_judge_results.json"))
    admin.get_by_label("Name of the run").fill("Zephyr")
    admin.get_by_role("button", name="Import and score").click()
    admin.get_by_role("link", name="Audit the scoring").click()
    expect(admin.locator("#outlook")).to_contain_text("Judge said correct: 2 of 2")
    admin.get_by_label("Sample size", exact=True).fill("6")
    expect(admin.locator("#outlook")).to_contain_text("only 5 outputs")
    admin.get_by_label("Sample size", exact=True).fill("5")
    admin.get_by_role("button", name="Draw the sample").click()
    expect(admin.locator("h1")).to_contain_text("judged-judge-audit")

    annotator = AnnotatorPage(visit(site.run("invite", "judged-judge-audit", "a")["link"]))
    page, reply, shown = annotator.page, annotator.page.locator(".reply-text"), []
    annotator.press("Enter")
    expect(annotator.alert).to_contain_text("First choose")
    for _ in OUTPUTS:
        shown.append(reply.text_content())
        expect(page.locator(".option.is-key")).to_contain_text("right")
        assert not any(secret in page.content() for secret in ("Zephyr", "Because"))
        assert reply.locator("*").count() == 0
        assert page.evaluate("document.documentElement.scrollHeight") <= LAPTOP["height"]
        if shown[-1] == LONG:
            expect(page.get_by_text("The reply continues below")).to_be_visible()
            annotator.press(*["ArrowDown"] * 12)
            expect(page.get_by_text("The reply continues below")).to_be_hidden()
        if shown[-1] == SCRIPT:
            page.get_by_role("button", name="Cannot tell").dblclick()
            expect(reply.filter(has_text=SCRIPT)).to_have_count(0)
            expect(page.locator("#annotator-page")).to_have_attribute("aria-busy", "false")
            expect(page.locator("[data-done]")).to_have_text(str(len(shown)))
            annotator.press("Backspace")
            expect(page.get_by_role("button", name="Cannot tell")).to_have_attribute("aria-pressed", "true")
        annotator.send("1" if shown[-1].startswith("right") else "2")
    assert {SCRIPT, LONG, "The model gave no reply."} < set(shown)
    expect(page.get_by_text("You have finished")).to_be_visible()

    admin.reload()
    expect(admin.locator(".headline b").first).to_have_text("60.0%")
    expect(admin.locator(".headline b").nth(1)).to_have_text("40.0%")
    expect(admin.locator(".claim")).to_contain_text("cannot show")
    admin.get_by_role("link", name="judge and people disagree").click()
    expect(admin.locator(".audit-case")).to_have_count(2)
    case = admin.locator(".audit-case", has_text="Question 0?")
    expect(case.locator(".reply-text")).to_have_text(SCRIPT)
    expect(case.locator("blockquote")).to_have_text("<b>Because</b> of 0")


def test_a_broken_clip_does_not_stop_an_auditor(site, visit, tmp_path):
    path = write_benchmark(tmp_path / "b", len(OUTPUTS))
    for clip in path.parent.glob("clips/*"):
        clip.write_bytes(b"not a clip " + clip.name.encode())
    site.run("import", path, "--name=broken")
    site.run("outputs", "broken", verdict_file(tmp_path / "verdicts.json"), "--name=m")
    site.run("study", "broken", "--benchmark=broken", "--kind=judge-audit", "--run=m")
    annotator = AnnotatorPage(visit(site.run("invite", "broken", "a")["link"]))
    expect(annotator.page.locator("ear-player .error")).to_be_visible()
    annotator.send("1")
