from collections.abc import Iterator

from annotation.checks.translation.reading.rows import row_name, whole_row, written_rows
from annotation.checks.translation.reading.scripts import reading_length
from annotation.domain.text import gettext_noop as _
from annotation.domain.translations import Pairing, Remark, translation_check

RATIO = 2.2
# One word may well need several: short texts get this many letters of slack.
SLACK = 16


@translation_check(
    "odd-length", _("Much longer or shorter than the source"), _("Check that nothing was left out or added.")
)
def odd_length(pairing: Pairing) -> Iterator[Remark]:
    for row, source, text in written_rows(pairing):
        theirs, ours = reading_length(source), reading_length(text)
        if max(theirs, ours) > RATIO * min(theirs, ours) + SLACK:
            how = "longer" if ours > theirs else "shorter"
            yield Remark(f"{row_name(pairing, row)} is far {how} than its source.", [whole_row(pairing, row)])
