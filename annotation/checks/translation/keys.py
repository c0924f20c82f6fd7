"""Checks that a translation keeps its source's answer key, and does not give it away."""

from collections.abc import Callable, Iterator

from annotation.checks.translation.reading.folding import fold, is_blank
from annotation.checks.translation.reading.rows import quoted, whole_row
from annotation.checks.translation.reading.scripts import LATIN, reading_length, scripts_in
from annotation.domain.text import gettext_noop as _
from annotation.domain.text import letter
from annotation.domain.translations import Pairing, Remark, translation_check

RATIO = 2.0
SLACK = 8
# A key that already leans this far in the source is not the translation's doing.
RATIO_IN_SOURCE = 1.3

_TRAITS: dict[str, Callable[[str], bool]] = {
    "in Latin letters": lambda text: scripts_in(text) == {LATIN},
    "in its script": lambda text: bool(scripts_in(text)) and LATIN not in scripts_in(text),
    "with brackets": lambda text: "(" in fold(text).text,
    "with a full stop": lambda text: fold(text).text.rstrip().endswith((".", "。")),
    "without a full stop": lambda text: not fold(text).text.rstrip().endswith((".", "。", "!", "?")),
}


@translation_check(
    "key-differs",
    _("The translated file has a different answer key"),
    _("Check that the options are in the same order as in the source. Only the source's answer key is used."),
)
def key_differs(pairing: Pairing) -> Iterator[Remark]:
    source, key = pairing.source, pairing.source.key_option
    if not pairing.file_key or key is None or source.key_position is None:
        return
    position = next((n for n, option in enumerate(source.options) if option.id == pairing.file_key), None)
    if position is None:
        yield Remark(f"The key in the translation's file, {quoted(pairing.file_key)}, is none of its options.")
    elif source.options[position].meaning != key.meaning:
        yield Remark(
            f"The translation's file gives option {letter(position)} as the key, "
            f"and the source gives {letter(source.key_position)}."
        )


@translation_check(
    "key-stands-out",
    _("The correct option looks different from the others"),
    _("Make the options similar in length and form, so that nobody can guess the answer without listening."),
)
def key_stands_out(pairing: Pairing) -> Iterator[Remark]:
    key, turns = pairing.source.key_position, len(pairing.source.turns)
    rows = pairing.rows[turns:]
    if key is None or len(rows) < 3 or any(is_blank(text) for row in rows for text in row):
        return
    if how := _stands_out([source for source, _text in rows], [text for _source, text in rows], key):
        yield Remark(f"The key, option {letter(key)}, has become {how}.", [whole_row(pairing, turns + key)])


def _stands_out(sources: list[str], texts: list[str], key: int) -> str:
    (was, others_were), (now, others) = _lengths(sources, key), _lengths(texts, key)
    if now > RATIO * max(others) + SLACK and was <= RATIO_IN_SOURCE * max(others_were):
        return "far longer than the others"
    if min(others) > RATIO * now + SLACK and min(others_were) <= RATIO_IN_SOURCE * was:
        return "far shorter than the others"
    for trait, has in _TRAITS.items():
        if _alone(has, texts, key) and not _alone(has, sources, key):
            return f"the only one {trait}"
    return ""


def _lengths(texts: list[str], key: int) -> tuple[float, list[float]]:
    lengths = [reading_length(text) for text in texts]
    return lengths.pop(key), lengths


def _alone(has: Callable[[str], bool], texts: list[str], key: int) -> bool:
    return has(texts[key]) and sum(map(has, texts)) == 1
