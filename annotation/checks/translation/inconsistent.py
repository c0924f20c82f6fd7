from collections import Counter
from collections.abc import Iterator

from annotation.checks.translation.reading.folding import bare, is_blank
from annotation.checks.translation.reading.rows import quoted, row_name, whole_row, written_rows
from annotation.domain.text import gettext_noop as _
from annotation.domain.text import tidy
from annotation.domain.translations import Pairing, Remark, translation_check


@translation_check(
    "inconsistent",
    _("Translated differently elsewhere"),
    _("Translate the same text in the same way everywhere, unless it means something else here."),
)
def inconsistent(pairing: Pairing) -> Iterator[Remark]:
    earlier: dict[str, tuple[int, str]] = {}
    for row, source, text in written_rows(pairing):
        first_row, first = earlier.setdefault(tidy(source), (row, text))
        if bare(first) != bare(text):
            message = f"{row_name(pairing, row)} translates {quoted(source)} differently from {quoted(first)} above."
            yield Remark(message, [whole_row(pairing, first_row), whole_row(pairing, row)])
        elif rival := _rival(pairing, source, text):
            # No count: a dismissed warning comes back when its message changes.
            message = f"{row_name(pairing, row)} translates {quoted(source)}, which is {quoted(rival)} elsewhere."
            yield Remark(message, [whole_row(pairing, row)])


def _rival(pairing: Pairing, source: str, text: str) -> str:
    """Return another translation of the text that is at least as common. The usual one is not questioned."""
    renderings = pairing.renderings.get(tidy(source), {})
    counts: Counter[str] = Counter()
    for rendering, items in renderings.items():
        counts[bare(rendering)] += items
    own = counts.pop(bare(text), 0) + 1
    rivals = [(counts[bare(each)], items, each) for each, items in renderings.items() if not is_blank(each)]
    items, _exactly, rendering = max(rivals, default=(0, 0, ""))
    return rendering if items >= own else ""
