from collections.abc import Iterator

from annotation.checks.translation.reading.length import reading_length
from annotation.checks.translation.reading.rows import row_name, whole_row, written_rows
from annotation.domain.text import gettext_noop as _
from annotation.domain.translations import Pairing, Remark, TranslationCheck

RATIO = 2.2
# One word may well need several: short texts get this many letters of slack.
SLACK = 16


def notice(pairing: Pairing) -> Iterator[Remark]:
    for row, source, text in written_rows(pairing):
        theirs, ours = reading_length(source), reading_length(text)
        if max(theirs, ours) > RATIO * min(theirs, ours) + SLACK:
            how = "longer" if ours > theirs else "shorter"
            yield Remark(f"{row_name(pairing, row)} is far {how} than its source.", [whole_row(pairing, row)])


CHECK = TranslationCheck(
    "odd-length", _("Much longer or shorter than the source"), _("Check that nothing was left out or added."), notice
)
