"""The ready-made questions of a questionnaire, and reading an owner's own from text."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from annotation.domain.errors import Refusal
from annotation.domain.text import gettext_noop as _
from annotation.domain.text import require_storable, tidy

MAX_QUESTIONS, MAX_OPTIONS, MAX_LENGTH = 10, 30, 300
NO_REPLY = _("Prefer not to say")
_BULLET = re.compile(r"[-*\N{EN DASH}\N{EM DASH}] |[•◦○☐□] ?")
_QUESTION_MARKS = ("?", "\N{FULLWIDTH QUESTION MARK}", "\N{ARABIC QUESTION MARK}")


class Asked(NamedTuple):
    text: str
    options: tuple[str, ...]


PRESETS = {
    "first-language": Asked(
        _("Is the language of this task your first language?"),
        (_("Yes, it is my first language"), _("No, I learned it later")),
    ),
    "hearing": Asked(
        _("Do you have any hearing loss?"),
        (_("None that I know of"), _("Yes, and I use a hearing aid or an implant"), _("Yes, and I use no hearing aid")),
    ),
    "equipment": Asked(
        _("What will you listen with?"),
        (_("Headphones on or over the ears"), _("Earphones in the ears"), _("Loudspeakers")),
    ),
    "musical-training": Asked(
        _("How much musical training have you had?"), (_("Less than 1 year"), _("1 to 5 years"), _("More than 5 years"))
    ),
}


def questions_from(presets: Iterable[str], text: str) -> list[Asked]:
    """Return the named presets, then the questions in a text. Each is a line, followed by a line for each option."""
    blocks: list[tuple[int, str, list[str]]] = []
    numbered = enumerate(map(tidy, require_storable(text, "The text", "own").splitlines()), 1)
    lines = {number: line for number, line in numbered if line}
    for (number, line), following in zip_longest(lines.items(), list(lines.values())[1:]):
        bullet = _BULLET.match(line)
        # Without bullets, a gap may also stand between the options of one question.
        follows_a_gap = bool(blocks) and number - 1 not in lines and len(blocks[-1][2]) > 1
        begins = line.endswith(_QUESTION_MARKS) or _BULLET.match(following or "") or follows_a_gap
        if not blocks or (begins and not bullet):
            blocks.append((number, line, []))
        elif (option := line[bullet.end() :] if bullet else line).casefold().rstrip(".") != NO_REPLY.casefold():
            blocks[-1][2].append(option)
    named = set(presets)
    return [*(each for name, each in PRESETS.items() if name in named), *(_checked(*block) for block in blocks)]


def as_text(questions: Iterable[Asked]) -> str:
    """Write the questions that are no presets in the form that `questions_from` reads."""
    own = (each for each in questions if each not in PRESETS.values())
    return "\n\n".join("\n- ".join([each.text, *each.options]) for each in own)


def require_short(questions: Sequence[Asked]) -> None:
    if len(questions) > MAX_QUESTIONS:
        raise Refusal(
            f"A questionnaire can have {MAX_QUESTIONS} questions, and this has {len(questions)}.", field="own"
        )
    texts = [each.text.casefold() for each in questions]
    for each in questions:
        if texts.count(each.text.casefold()) > 1:
            raise Refusal(f"The question “{each.text}” is there twice. Remove one.", field="own")


def _checked(line: int, text: str, options: list[str]) -> Asked:
    problem = ""
    if max(map(len, [text, *options])) > MAX_LENGTH:
        problem = f"or one of its options has more than {MAX_LENGTH} characters. Shorten it"
    elif not 2 <= len(options) <= MAX_OPTIONS:
        problem = f"needs from 2 to {MAX_OPTIONS} options, and has {len(options)}. Write each on its own line below it"
    elif len({option.casefold() for option in options}) < len(options):
        problem = "has the same option twice. Remove one, or put an empty line before each question"
    if problem:
        raise Refusal(f"The question on line {line}, “{text[:60]}”, {problem}.", field="own")
    return Asked(text, tuple(options))
