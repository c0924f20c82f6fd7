from collections.abc import Iterator

from annotation.checks.translation.reading.folding import is_blank
from annotation.domain.text import counted
from annotation.domain.text import gettext_noop as _
from annotation.domain.translations import Pairing, Remark, TranslationCheck


def notice(pairing: Pairing) -> Iterator[Remark]:
    source, texts = pairing.source, pairing.texts
    has_nothing_to_translate = not texts.options and all(is_blank(option.text) for option in source.options)
    if len(texts.options) != len(source.options) and not has_nothing_to_translate:
        yield Remark(
            f"The translation has {counted(len(texts.options), 'option')}, and the source has {len(source.options)}."
        )
    if len(texts.turns) > len(source.turns):
        yield Remark(
            f"The translation has {counted(len(texts.turns), 'turn')}, and the source has {len(source.turns)}."
        )


CHECK = TranslationCheck(
    "option-count",
    _("Different number of options"),
    _("Translate each option of the source once, in the same order."),
    notice,
    blocks_validation=True,
)
