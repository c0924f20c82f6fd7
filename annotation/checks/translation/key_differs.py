from collections.abc import Iterator

from annotation.checks.translation.reading.rows import quoted
from annotation.domain.text import gettext_noop as _
from annotation.domain.text import letter
from annotation.domain.translations import Pairing, Remark, TranslationCheck


def notice(pairing: Pairing) -> Iterator[Remark]:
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


CHECK = TranslationCheck(
    "key-differs",
    _("The translated file has a different answer key"),
    _("Check that the options are in the same order as in the source. Only the source's answer key is used."),
    notice,
)
