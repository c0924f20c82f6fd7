import json

from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP
from tests.support.files import mmau_record


def test_an_expert_accepts_edits_and_rejects_by_keyboard_and_the_owner_acts_on_it(seated, site, visit):
    annotator = seated(3, "--kind=item-review", seconds=1)
    order = []

    def reveal(*keys):
        order.append(int(annotator.question[-2]))
        annotator.listen()
        annotator.press(*keys)
        expect(annotator.page.get_by_text("Answer key", exact=True)).to_have_count(0)
        annotator.send()
        expect(annotator.page.locator(".option.is-key")).to_contain_text("right")

    reveal("1")
    annotator.press("Enter")
    expect(annotator.alert).to_contain_text("Accept the item")
    annotator.press("y")
    annotator.send()

    reveal("2")
    annotator.press("e", "Control+a")
    annotator.page.keyboard.type("Say yes, exactly 1 time?")
    annotator.press("Escape")
    assert annotator.page.evaluate("document.documentElement.scrollHeight") <= LAPTOP["height"]
    annotator.page.get_by_text("Tags", exact=True).click()
    annotator.page.get_by_label("task", exact=True).fill("noise")
    annotator.press("Escape")
    annotator.send()

    reveal("x")
    annotator.press("x", "3", "6", *["ArrowLeft"] * 5, "ArrowRight", "[", "ArrowRight", "ArrowRight", "]", "c")
    annotator.page.keyboard.type("It crackles")
    annotator.press("Enter")
    annotator.send()
    annotator.press("Backspace")
    expect(annotator.page.get_by_label("Bad audio")).to_be_checked()
    expect(annotator.page.locator(".track .span")).to_be_visible()

    owner = visit(site.run("signin")["link"])
    export = f"{site.url}/api/v1/benchmarks/{annotator.study}/export/"
    expected = {
        order[0]: mmau_record(order[0]),
        order[1]: mmau_record(order[1], question="Say yes, exactly 1 time?", task="noise"),
    }
    assert json.loads(owner.request.get(export).text()) == [expected[number] for number in sorted(expected)]
    owner.goto(f"{site.url}/benchmarks/{annotator.study}/disputes/")
    owner.get_by_role("link", name="Start deciding").click()
    for text in ("No right option · Bad audio", "It crackles", "Marked 0.20 s to 0.60 s"):
        expect(owner.get_by_text(text)).to_be_visible()

    owner.goto(f"{site.url}/benchmarks/{annotator.study}/items/")
    owner.get_by_role("button", name="Drop").click()
    owner.get_by_label("Reason").fill("The licence does not allow it")
    owner.get_by_role("button", name="Drop 3 items").click()
    expect(owner.get_by_text("Dropped 3 items.")).to_be_visible()
