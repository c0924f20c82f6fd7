"""Read and write the fields in which a record gives its key a second time, such as a letter beside a text."""

from collections.abc import Mapping, Sequence
from typing import Any

from annotation.domain.item import TWO_KEYS, Content, Option
from annotation.formats.choices import Choices, KeyStyle, key_text

SecondKeys = Mapping[str, str]
"""The KeyStyle of each field that repeats the key."""


def contradiction(
    seconds: SecondKeys,
    record: Mapping[str, Any],
    first: str,
    key: str | None,
    choices: Choices,
    options: Sequence[Option],
) -> str:
    """Return the stray key of a record in which a second field contradicts the field `first`, and otherwise nothing."""
    for name, style in seconds.items():
        second = key_text(record.get(name), repr(name))
        other, _ = choices.read_key(second, KeyStyle(style), "")
        other = other or choices.read_key(second.rstrip(".。 "), KeyStyle(style), "")[0]
        meanings = {option.meaning for option in options if option.id in (key, other)}
        if second.strip() and not (key and other and len(meanings) == 1):
            answer = key_text(record.get(first), repr(first))
            said = f"“{answer}”" if answer.strip() else "a blank cell"
            return f"{TWO_KEYS}{said} in {first!r} and “{second}” in {name!r}"
    return ""


def key_fields(styles: SecondKeys, content: Content, record: Mapping[str, Any], choices: Choices) -> dict[str, Any]:
    """Write the key in each field. Fields that disagree stay as they are until someone chooses the key."""
    if content.has_two_keys:
        return {name: record.get(name) for name in styles}
    return {name: choices.write_key(content, KeyStyle(style), record.get(name)) for name, style in styles.items()}
