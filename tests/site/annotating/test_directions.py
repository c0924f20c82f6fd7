from collections import Counter

import pytest

from annotation.models import Item, Seen, Unit
from tests.site.helpers.driving import Annotator, add_study, command, item, status
from tests.support.files import earmark_record

DIRECTIONS = ["audio-text", "audio-vision", "text-audio", "text-vision", "vision-audio", "vision-text"]


@pytest.fixture
def instances(imported):
    def make(count=1):
        imported([earmark_record(n, group=f"g{n // 6}") for n in range(6 * count)])
        for each in Item.objects.all():
            Item.objects.filter(pk=each.pk).update(direction=DIRECTIONS[each.position % 6])

    return make


def statuses():
    return Counter(status(n).value for n in range(6))


def asked():
    return Unit.objects.get(round=1).item.position


def test_everyone_gets_each_direction_equally_often_and_one_of_each_instance(instances):
    instances(12)
    assert add_study("s", 1)["people_needed"] == 6
    for name in "abcdef":
        assert len(Annotator(name).finish()) == 12
    assert set(Counter(Seen.objects.values_list("person", "item__direction")).values()) == {2}
    assert command("report", "s")["answers"] == 72


def test_one_seeded_direction_of_each_instance_needs_only_n_people(instances):
    instances(12)
    chosen = {}
    for name, seed in [("s", 1), ("same", 1), ("other", 2)]:
        made = add_study(name, 3, "--set=directions=one", f"--seed={seed}")
        assert (made["units"], made["people_needed"]) == (12, 3)
        chosen[name] = set(Unit.objects.filter(study__name=name).values_list("item__group", "item__direction"))
        assert Counter(direction for _, direction in chosen[name]) == dict.fromkeys(DIRECTIONS, 2)
        assert len(dict(chosen[name])) == 12
    assert chosen["s"] == chosen["same"] != chosen["other"]


def test_accepting_one_direction_accepts_the_instance_and_an_edit_reopens_its_own(instances, edit):
    instances()
    add_study("s", 1, "--set=directions=one")
    Annotator("a").answer("right")
    assert statuses() == {"validated": 6}
    edit({"turn-0": "Changed?"}, (asked() + 1) % 6)
    assert statuses() == {"validated": 5, "not-reviewed": 1}


def test_a_dispute_or_drop_holds_all_back_and_a_new_key_reaches_all(instances, decide, exported, admin):
    instances()
    admin.post("/benchmarks/b/trust/", {"sound": "yes"})
    add_study("s", 1, "--set=directions=one")
    Annotator("a").answer("wrong")
    assert statuses() == {"disputed": 1, "held-back": 5}
    decide("rekey", asked(), key="o1")
    assert [record["answer"] for record in exported()] == [1] * 6
    decide("drop", 3)
    assert statuses() == {"dropped": 1, "held-back": 5}


def test_directions_that_do_not_line_up_are_accepted_one_by_one(instances):
    instances()
    Item.objects.update(misalignment="Their keys differ.")
    add_study("s", 1, "--set=directions=one")
    Annotator("a").answer("right")
    assert statuses() == {"validated": 1, "not-reviewed": 5}


def test_a_group_without_directions_is_not_one_instance(study):
    study([earmark_record(n, group="same clip") for n in range(6)], 1)
    Annotator("a").answer("right")
    assert statuses() == {"validated": 1, "not-reviewed": 5}


def test_mending_an_option_accepts_that_direction_alone_and_the_others_can_then_be_decided(instances, decide):
    instances()
    add_study("s", 1, "--set=directions=one")
    Annotator("a").answer("right")
    decide("edit", asked(), **{"remove-o2": "on"})
    assert statuses() == {"validated": 1, "not-reviewed": 5}
    decide("edit", (asked() + 1) % 6, **{"remove-o2": "on"})
    assert statuses() == {"validated": 2, "not-reviewed": 4}


def test_a_direction_that_changed_during_the_study_is_not_accepted_with_the_rest(instances, edit):
    instances()
    add_study("s", 1, "--set=directions=one")
    edit({"turn-0": "Something else altogether?"}, (asked() + 1) % 6)
    Annotator("a").answer("right")
    assert statuses() == {"validated": 5, "not-reviewed": 1}


def test_a_new_key_goes_to_the_same_position_whatever_the_options_ids(instances, edit, decide, exported):
    instances()
    edit({"remove-o2": "on", "option-new": "another"}, 5)
    add_study("s", 1, "--sample=1", "--seed=2")
    Annotator("a").answer("wrong")
    decide("rekey", asked(), key=item(asked()).current.content.options[2].id)
    assert [record["answer"] for record in exported()] == [2] * 6


def test_a_reviewer_is_not_scored_on_a_key_that_another_direction_showed(instances):
    instances()
    add_study("r", 1, "--kind=item-review")
    expert = Annotator("a", "r")
    for choice in (1, 0, 0, 0, 0, 0):
        expert.answer(None, expert.step(expert.next(), choice=choice).json(), verdict="accept")
    accuracy = command("report", "r")["accuracy"]
    assert (accuracy["value"], accuracy["n"]) == (0, 1)
