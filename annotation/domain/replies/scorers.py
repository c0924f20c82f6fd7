"""The rules by which a reply is marked."""

from annotation.domain.item import Content
from annotation.domain.outputs import Mark
from annotation.domain.replies.label_rule import read_label
from annotation.domain.replies.tolerant import read_choice
from annotation.domain.scoring import mmau_accepts
from annotation.domain.text import letter

MMAU = "mmau"
TOLERANT = "tolerant"
LABEL = "label"
"""The rule that bundles for harnesses carry."""
RULES = {MMAU: "MMAU's token rule", "letter": "Exact letter", LABEL: "Label rule", TOLERANT: "Tolerant scorer"}
BY_JUDGE = "judge"
"""The scorer of a run that is marked by its first judge."""
SCORERS = {**RULES, BY_JUDGE: "The run's first judge"}


def choice_of(reply: str | None, asked: Content, by_letter: bool) -> str:
    """Return the id of the option that the tolerant reader finds in a reply, or an empty string."""
    position = read_choice(reply, asked, by_letter) if reply and asked.options else None
    return "" if position is None else asked.options[position].id


def labelled_choice(reply: str | None, asked: Content) -> str:
    """Return the id of the option that the label rule finds in a reply, or an empty string."""
    by_label = {letter(position): option.id for position, option in enumerate(asked.options)}
    return by_label.get(read_label(reply or ""), "")


def marks_of(reply: str | None, choice: str, asked: Content) -> dict[str, Mark]:
    """Mark a reply by each rule. The result is empty if the item has no options, no key, or rival keys."""
    if not asked.options or asked.has_rival_keys or (asked.key is None and asked.stray_key is None):
        return {}
    if reply is None or not reply.strip():
        return dict.fromkeys(RULES, Mark.NULL)
    return {
        MMAU: _by_tokens(reply, asked),
        "letter": _by_letter(reply, asked),
        LABEL: _by_letter(read_label(reply), asked),
        TOLERANT: _by_choice(choice, asked),
    }


def _by_tokens(reply: str, asked: Content) -> Mark:
    texts = [option.text for option in asked.options]
    key = asked.key_option.text if asked.key_option else asked.stray_key or ""
    # An option without text has no token to miss, so the rule would pass any reply.
    if key.strip() and mmau_accepts(reply, key, texts):
        return Mark.RIGHT
    return Mark.WRONG if any(mmau_accepts(reply, text, texts) for text in texts if text.strip()) else Mark.UNREADABLE


def _by_letter(reply: str, asked: Content) -> Mark:
    letters = [letter(position) for position in range(len(asked.options))]
    if reply.strip() not in letters:
        return Mark.UNREADABLE
    return Mark.RIGHT if letters.index(reply.strip()) == asked.key_position else Mark.WRONG


def _by_choice(choice: str, asked: Content) -> Mark:
    if not choice:
        return Mark.UNREADABLE
    key = asked.key_option
    return Mark.RIGHT if key and asked.option(choice).meaning == key.meaning else Mark.WRONG
