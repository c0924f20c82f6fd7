"""Checks of an item's answer key: that there is exactly one, and that a scorer can tell it from the other options."""

from collections.abc import Iterator

from annotation.domain.findings import RequiredPart, Severity, Subject, item_check
from annotation.domain.scoring import mmau_accepts
from annotation.domain.text import letter


@item_check(
    "blank-key",
    "Answer key is missing",
    "Edit the item, and choose the correct option as its key.",
    Severity.UNSCORABLE,
)
def blank_key(subject: Subject) -> Iterator[str]:
    if subject.lacks(RequiredPart.KEY):
        yield "The key is blank, though other items in the file have one."


@item_check(
    "key-not-in-options",
    "Key is not an option",
    "Edit the item. Choose the correct option as its key, or add that option.",
    Severity.UNSCORABLE,
)
def key_not_in_options(subject: Subject) -> Iterator[str]:
    content = subject.content
    if content.stray_key is not None and not content.has_rival_keys:
        yield f"The key, “{content.stray_key}”, is not one of the options."


@item_check(
    "keys-disagree",
    "Two different keys",
    "Edit the item, and choose the correct option as its key.",
    Severity.UNSCORABLE,
)
def keys_disagree(subject: Subject) -> Iterator[str]:
    if subject.content.has_two_keys:
        yield f"The file gives {subject.content.stray_key}."


@item_check(
    "several-keys",
    "Several right options",
    "Edit the item so that one option is right, and choose it as the key.",
    Severity.UNSCORABLE,
)
def several_keys(subject: Subject) -> Iterator[str]:
    if subject.content.has_several_keys:
        yield f"The file gives {subject.content.stray_key}. An item can be scored only if one option is right."


@item_check(
    "scorer-ambiguous",
    "The scorer would accept a wrong option",
    "Reword that option or the correct one, so that they do not contain the same words.",
    Severity.WARNING,
)
def scorer_ambiguous(subject: Subject) -> Iterator[str]:
    key, options = subject.content.key_option, subject.content.options
    if subject.scorer != "mmau" or key is None:
        return
    meaning, texts = key.meaning, [each.text for each in options]
    for position, option in enumerate(options):
        if option is not key and mmau_accepts(option.text, key.text, texts) and option.meaning != meaning:
            yield f"The benchmark's scorer would count option {letter(position)} as right: it has the key's words."
