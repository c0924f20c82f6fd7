"""A simulated person acts at random in two tabs. After every action, what is stored is what they last meant.

The rules that the person relies on:
- What they send replaces an earlier answer only if their tab had been told of that answer, or sent it.
- What could not be sent is sent when a tab next loads, unless they have changed their choice since.
"""

import json
from collections import Counter
from dataclasses import dataclass
from itertools import count
from random import Random

import pytest

from tests.browser.conftest import AnnotatorPage
from tests.support.browsing import ANSWERS, ELSEWHERE, FAULTS, FREE

WORDS = ("right", "wrong", "odd", "silly")
SKIP = "skipped"
ACTIONS = 70
# The page's own retry would come at a time that the seed does not decide. "Send again" takes its place.
NO_TIMED_RETRY = "const wait = setTimeout; window.setTimeout = (work, ms) => wait(work, ms >= 5000 ? 2 ** 30 : ms)"
LOOK = """() => {
  const find = (selector) => document.querySelector(selector);
  const usable = (name) => !find(`[data-action=${name}]`).hidden && !find(`[data-action=${name}]`).disabled;
  return {
    item: "item-" + find(".turn p").textContent.match(/\\d+/)[0],
    chosen: find("[data-note]")?.value ?? find(".option:has(:checked) [data-text]")?.textContent.split(" ")[0],
    awaitsKey: Boolean(find(".none-right")),
    alert: find("#alert").textContent,
    back: usable("back"),
    cancel: usable("cancel"),
  };
}"""


@dataclass
class Tab:
    annotator: AnnotatorPage
    informed_at: int = 0
    """When it last had a reply from the server."""
    failed: "Intention | None" = None

    def look(self):
        return self.annotator.page.evaluate(LOOK)


@dataclass(eq=False)
class Intention:
    item: str
    said: str
    tab: Tab
    informed_at: int
    arrived_at: int = 0


class Person:
    def __init__(self, annotator, random):
        self.tabs, self.random, self.clock = [Tab(annotator), Tab(annotator.in_another_tab())], random, count(1)
        self.meant, self.waiting, self.happened, self.fault = {}, [], Counter(), None
        annotator.page.context.route(
            ANSWERS, lambda route: FAULTS[self.fault](route) if self.fault else route.continue_()
        )

    def act(self, tab):
        screen = tab.look()
        stored = self.meant.get(screen["item"])
        # Nobody goes back to send the same again.
        new = [each for each in (*WORDS, SKIP) if not stored or each != stored.said]
        actions = ["answer"] * 4 + ["choose", "reload"] * 2
        actions += ["skip"] * (SKIP in new and not (tab.failed and tab.failed.said == SKIP))
        actions += ["choose", "send again"] * 2 if tab.failed else ["submit"] * 4 * (screen["chosen"] in new)
        actions += ["back"] * 4 * screen["back"] + ["cancel"] * screen["cancel"]
        action = self.random.choice(actions)
        if action in ("answer", "choose"):
            screen["chosen"] = self.random.choice([each for each in new if each not in (SKIP, screen["chosen"])])
            self.choose(tab.annotator.page, screen["chosen"])
            self.withdraw(tab)
        if action in ("answer", "submit", "skip"):
            self.withdraw(tab)
            said = SKIP if action == "skip" else screen["chosen"]
            self.send(tab, Intention(screen["item"], said, tab, tab.informed_at), "s" if said == SKIP else "Enter")
        elif action == "send again":
            self.send(tab, tab.failed, "Enter")
        elif action == "reload":
            self.reload(tab)
        elif action in ("back", "cancel"):
            tab.annotator.press("Backspace" if action == "back" else "Escape")
        self.happened[action] += 1
        return f"tab {self.tabs.index(tab)}: {action} on {screen['item']}, with {screen['chosen']} chosen"

    def choose(self, page, word):
        page.locator(".option", has_text=word).click()

    def withdraw(self, tab):
        self.waiting = [each for each in self.waiting if each is not tab.failed]
        tab.failed = None

    def send(self, tab, intention, key):
        fault = self.fault = self.random.choice([None, None, None, *FAULTS])
        tab.annotator.press(key)
        tab.annotator.settle()
        self.fault = None
        is_taken = fault != "never arrives" and self.arrive(intention)
        alert = tab.look()["alert"]
        if fault:
            assert "not saved yet" in alert
            self.waiting += [] if tab.failed else [intention]
            tab.failed = intention
        else:
            assert (ELSEWHERE in alert) == (not is_taken)
            self.withdraw(tab)
            tab.informed_at = next(self.clock)
        self.happened[fault or ("sent" if is_taken else "stale")] += 1

    def reload(self, tab):
        tab.annotator.reload()
        while self.waiting:
            self.arrive(self.waiting.pop())
        tab.failed, tab.informed_at = None, next(self.clock)

    def arrive(self, intention):
        """Apply the first rule, and say whether the intention stands."""
        stored = self.meant.get(intention.item)
        is_known = stored is None or stored.arrived_at < intention.informed_at or stored.tab is intention.tab
        if is_known and not intention.arrived_at:
            self.meant[intention.item], intention.arrived_at = intention, next(self.clock)
        return self.meant[intention.item] is intention


class Reviewer(Person):
    """In an item review, they answer to see the key, and then accept the item with a comment of one word."""

    def act(self, tab):
        if not tab.look()["awaitsKey"]:
            return super().act(tab)
        tab.annotator.press("1", "Enter")
        tab.annotator.settle()
        tab.informed_at = next(self.clock)
        return f"tab {self.tabs.index(tab)}: show the key"

    def choose(self, page, word):
        page.get_by_label("Comment").fill(word)
        page.keyboard.press("Escape")
        page.keyboard.press("y")


def stored_answers(site, study):
    """By item, the comment or else the option of the answer that counts, or SKIP where none counts."""
    rows = site.query(
        f"""SELECT i.source_id, a.data, a.note FROM annotation_assignment h JOIN annotation_unit u ON u.id = h.unit_id
        JOIN annotation_item i ON i.id = u.item_id JOIN annotation_study s ON s.id = u.study_id
        LEFT JOIN annotation_seat p ON p.assignment_id = h.id LEFT JOIN annotation_answer a ON a.id = p.answer_id
        WHERE s.name = '{study}' AND h.answer_id IS NOT NULL"""
    )
    return {item: (note or WORDS[int(json.loads(data)["option"][1])]) if data else SKIP for item, data, note in rows}


@pytest.mark.parametrize(("kind", "seed"), [("baseline", 1), ("baseline", 2), ("item-review", 3)])
def test_the_stored_answers_are_the_persons_last_intentions(seated, site, kind, seed):
    first, random, history = seated(ACTIONS // 2, FREE, f"--kind={kind}", is_fresh=True), Random(seed), []
    first.page.context.add_init_script(NO_TIMED_RETRY)
    first.reload()
    person = (Person if kind == "baseline" else Reviewer)(first, random)
    for _ in range(ACTIONS):
        history.append(person.act(random.choice(person.tabs)))
        meant = {item: intention.said for item, intention in person.meant.items()}
        assert stored_answers(site, first.study) == meant, "\n".join(history)
    assert {"answer", "skip", "back", "reload", "stale", *FAULTS} <= set(person.happened)
