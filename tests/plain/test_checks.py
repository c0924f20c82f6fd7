import pytest

from annotation.checks import all_checks, run_checks
from annotation.domain.findings import Subject
from annotation.domain.item import Content, Media, Option, Turn


def subject(*texts, asset="sound", faults=None, **fields):
    options = tuple(Option(f"o{n}", text) for n, text in enumerate(texts or ("dog", "cat")))
    return Subject(
        Content((Turn("What is it?", (Media("a.wav", asset),)),), options, **({"key": "o0"} | fields)), faults or {}
    )


def found(subject):
    return [noticed.check.id for noticed in run_checks(subject)]


PLANTED = {
    "duplicate-options": subject("dog", "a  cat", "A cat "),
    "empty-option": subject("dog", "cat", " ", ""),
    "too-few-options": subject("dog"),
    "key-not-in-options": subject(key=None, stray_key="cow"),
    "missing-media": subject(asset=None),
    "broken-media": subject(faults={"sound": "it is empty"}),
}


@pytest.mark.parametrize("code", all_checks())
def test_each_check_finds_its_own_fault_and_says_so_in_a_sentence(code):
    [noticed] = run_checks(PLANTED[code])
    assert noticed.check.id == code
    assert noticed.message.endswith(".")
    assert noticed.check.advice.endswith(".")


@pytest.mark.parametrize("sound", [subject(), subject(key=None), subject("CM7", "Cm7"), subject("I IV V", "i iv V")])
def test_a_sound_item_has_no_findings(sound):
    assert found(sound) == []
