"""Keep text from being run as a formula by a spreadsheet, in a way that can be undone.

An apostrophe goes before the text, and any inside it are doubled. So a quotation such as '-ing' is never mistaken for
guarded text: its closing apostrophe stands alone.
"""

import re

# A spreadsheet drops a cell's opening quotation mark even where the file was written without quoting.
_FORMULA = re.compile(r'[\s"]*[=+\-@＝＋－＠]|[\t\r\n]')
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?")
_PAIRED = re.compile(r"'(?:[^']|'')*+")


def is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _PLAIN_NUMBER.fullmatch(text)


def guarded(text: str) -> str:
    """Return the cell that holds this text safely."""
    return "'" + text.replace("'", "''") if _needs_guard(text) else text


def unguarded(cell: str) -> str:
    """Return the text that a cell holds. This is the reverse of `guarded`."""
    if _PAIRED.fullmatch(cell) and _needs_guard(text := cell[1:].replace("''", "'")):
        return text
    return cell


def _needs_guard(text: str) -> bool:
    """Tell whether the text is a formula, or would itself be read as guarded."""
    return is_formula(text) or unguarded(text) != text
