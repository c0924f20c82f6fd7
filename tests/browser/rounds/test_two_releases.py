"""From version 1, through a baseline and a new version in the middle of it, to release 2."""

import json

from playwright.sync_api import expect

from tests.browser.conftest import AnnotatorPage, new_name
from tests.support.files import mmau_record, write_benchmark, zip_of

REWORDED = "Question 1? Listen to the end."


def answer(annotator, words):
    """Answer until the study is finished, by the items' numbers. Return the questions that were asked."""
    asked = []
    while not annotator.page.get_by_text("You have finished").is_visible():
        asked.append(annotator.question)
        annotator.choose(words[int(annotator.question.split()[1].rstrip("?"))])
        annotator.send()
    return sorted(asked)


def release(admin, address, number):
    admin.goto(f"{address}/releases/")
    admin.get_by_role("button", name="Make the release").click()
    expect(admin.get_by_role("heading", name=f"Release {number}", level=1)).to_be_visible()


def test_only_what_changed_is_asked_again_and_every_figure_equals_a_count_by_hand(site, visit, tmp_path):
    name = new_name()
    site.run("import", write_benchmark(tmp_path / "one", 4), "--name", name)
    site.run("study", name, "--benchmark", name, "--kind=baseline", "--answers=2", "--set=listen=none")
    admin, address = visit(site.run("signin")["link"]), f"{site.url}/benchmarks/{name}"
    admin.on("dialog", lambda dialog: dialog.accept())

    def seated(person):
        return AnnotatorPage(visit(site.run("invite", name, person)["link"]))

    # Right answers: both on item 0, one on item 1, none on items 2 and 3. They agree on items 0 and 2.
    first, second = seated("a"), seated("b")
    answer(first, ["right", "right", "wrong", "odd"])
    answer(second, ["right", "wrong", "wrong", "silly"])
    release(admin, address, 1)

    # Version 2 rewords item 1, gives item 2 the key that both chose, removes item 3 and adds item 4.
    records = [mmau_record(0), mmau_record(1, question=REWORDED), mmau_record(2, answer="wrong 2"), mmau_record(4)]
    (tmp_path / "two.zip").write_bytes(zip_of(write_benchmark(tmp_path / "two", records).parent))
    admin.goto(f"{address}/")
    admin.get_by_role("link", name="New version").click()
    admin.locator("input[type=file]").first.set_input_files(tmp_path / "two.zip")
    admin.locator("main form button.primary").first.click()
    admin.get_by_role("button", name="Apply").click()
    admin.get_by_role("link", name="Open the benchmark").click()
    expect(admin.locator("#remaining")).to_contain_text(f"2 questions waiting for answers in {name}")
    expect(admin.get_by_text(f"{name} needs 2 more people")).to_be_visible()

    right = ["right"] * 5
    first.reload()
    assert answer(first, right) == ["Question 4?"]
    assert answer(seated("c"), right) == [REWORDED, "Question 4?"]
    assert answer(seated("d"), right) == [REWORDED]

    # As first asked: (1 + 1/2 + 0 + 0 + 1) / 5. They agree on items 0, 2 and 4. On the present items: 4 of 4.
    admin.goto(f"{site.url}/studies/{name}/")
    figures = admin.locator("#rounds dd")
    expect(figures).to_contain_text(["50.0%", "100.0%", "1 item", "1 item", "1 item"])
    expect(figures).to_contain_text(["n = 5", "n = 4"])
    expect(admin.get_by_text("12 of 12 answers")).to_be_visible()
    report = site.run("report", name)
    assert (report["units"], report["stages"]) == (4, {"accepted": 4, "dropped": 1})
    assert [report["agreement"]["observed"][each] for each in ("value", "n")] == [0.6, 5]
    assert (report["majority_accuracy"]["value"], report["chance"]) == (0.5, 0.25)
    assert [person["accuracy"]["value"] for person in report["annotators"]] == [0.6, 0.25, 1, 1]

    admin.goto(f"{site.url}/studies/{name}/paper/")
    for words in ("1 joined the study", "1 item was answered again", "was 50.0%", "it was 100.0%"):
        expect(admin.locator("main")).to_contain_text(words)

    release(admin, address, 2)
    for number, expected in ((1, records[:1]), (2, records)):
        reply = admin.request.get(f"{site.url}/api/v1/benchmarks/{name}/export/?release={number}")
        assert json.loads(reply.body()) == expected
