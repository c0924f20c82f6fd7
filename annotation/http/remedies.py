"""Reword a refusal for a page, so that it names the form's field in place of a command's flag."""

import re

_FLAG = re.compile(r" \((--[a-z-]+)(?: [\w-]+=[^()]*|(?<=--records) [^()]+)?\)")
_LABELS = {
    "--category": "Categories",
    "--field": "Replies' column",
    "--language": "Language",
    "--pass-mark": "Pass mark",
    "--sheet": "Sheet",
}


def for_a_page(message: str) -> str:
    return _FLAG.sub(_as_field, message)


def _as_field(flag: re.Match[str]) -> str:
    if flag[1] in ("--map", "--records", "--encoding", "--zip-encoding", "--confirm"):
        # Each form has its own way to name columns and to confirm, and encodings are offered below the message.
        return ""
    return f" (the form's “{_LABELS[flag[1]]}”)" if flag[1] in _LABELS else flag[0]
