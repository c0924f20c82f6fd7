import json

from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP
from tests.support.files import mmau_record


def test_an_expert_accepts_edits_and_rejects_by_keyboard_and_the_owner_acts_on_it(desk, site, visit):
    desk = desk(3, "--kind=item-review", seconds=1)
    order = []

    def reveal(*keys):
        order.append(int(desk.question[-2]))
        desk.listen()
        desk.press(*keys)
        expect(desk.page.get_by_text("Key", exact=True)).to_have_count(0)
        desk.send()
        expect(desk.page.locator(".option.is-key")).to_contain_text("right")

    reveal("1")
    desk.press("Enter")
    expect(desk.alert).to_contain_text("Accept the item")
    desk.press("y")
    desk.send()

    reveal("2")
    desk.press("e", "Control+a")
    desk.page.keyboard.type("Say yes, exactly 1 time?")
    desk.press("Escape")
    assert desk.page.evaluate("document.documentElement.scrollHeight") <= LAPTOP["height"]
    desk.page.get_by_text("Tags", exact=True).click()
    desk.page.get_by_label("task", exact=True).fill("noise")
    desk.press("Escape")
    desk.send()

    reveal("x")
    desk.press("x", "3", "6", *["ArrowLeft"] * 5, "ArrowRight", "[", "ArrowRight", "ArrowRight", "]", "c")
    desk.page.keyboard.type("It crackles")
    desk.press("Enter")
    desk.send()
    desk.press("Backspace")
    expect(desk.page.get_by_label("Bad audio")).to_be_checked()
    expect(desk.page.locator(".track .span")).to_be_visible()

    owner = visit(site.run("signin")["link"])
    export = f"{site.url}/api/v1/benchmarks/{desk.study}/export/"
    expected = {
        order[0]: mmau_record(order[0]),
        order[1]: mmau_record(order[1], question="Say yes, exactly 1 time?", task="noise"),
    }
    assert json.loads(owner.request.get(export).text()) == [expected[number] for number in sorted(expected)]
    owner.goto(f"{site.url}/benchmarks/{desk.study}/disputes/")
    owner.get_by_role("link", name="Start deciding").click()
    for text in ("No right option · Bad audio", "It crackles", "Marked 0.20 s to 0.60 s"):
        expect(owner.get_by_text(text)).to_be_visible()

    owner.goto(f"{site.url}/benchmarks/{desk.study}/items/")
    owner.get_by_label("Select all 3").check()
    owner.get_by_label("Reason").fill("The licence does not allow it")
    owner.get_by_role("button", name="Drop").click()
    expect(owner.get_by_text("Dropped 3 items.")).to_be_visible()
