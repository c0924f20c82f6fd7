from collections.abc import Iterator

from annotation.checks.translation.reading.folding import is_blank
from annotation.checks.translation.reading.rows import row_name, whole_row
from annotation.domain.text import gettext_noop as _
from annotation.domain.translations import Pairing, Remark, TranslationCheck


def notice(pairing: Pairing) -> Iterator[Remark]:
    options, turns = pairing.source.options, len(pairing.source.turns)
    is_miscounted = len(pairing.texts.options) != len(options)
    for row, (source, text) in enumerate(pairing.rows):
        if row >= turns and is_miscounted and options[row - turns].id not in pairing.texts.options:
            continue  # option-count says so
        if is_blank(text) and not is_blank(source):
            yield Remark(f"{row_name(pairing, row)} is empty.", [whole_row(pairing, row, in_source=True)])


CHECK = TranslationCheck(
    "empty-option",
    _("An option or the question is empty"),
    _("Write the missing translation."),
    notice,
    blocks_validation=True,
)
