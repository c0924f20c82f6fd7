"""Which option a reply names by its label. It never guesses.

Earmark copies this file into its bundles, so that a harness and Earmark give the same score. It must therefore import
nothing but the standard library.
"""

import re

_LABEL = r"(?:[A-Z]|[1-9][0-9]{1,2})"
_OPENING = r"[ \t*(\[（]{0,8}"
# It ends its line or is closed by a mark, unlike the first word of "A dog". "(A) or (B)" names neither.
_NAMED = (
    rf"{_OPENING}({_LABEL})(?=[ \t\r]{{0,8}}$|[*)\]）:：。]|\.(?!\w))"
    rf"(?![^\w\n]{{0,8}}(?:or|and|[/,])[^\w\n]{{0,8}}{_LABEL}(?!\w))"
)
_STATED = re.compile(rf"(?i:\banswer[ *]{{0,3}}(?:is:?|:))\s{{0,8}}{_NAMED}", re.MULTILINE)
_OPENS_A_LINE = re.compile(rf"^{_NAMED}", re.MULTILINE)
_THOUGHT = r"(?:think(?:ing)?|thoughts?|reasoning|analysis)[>\]▷]"
_THOUGHT_OPENS = re.compile(rf"<{_THOUGHT}|[\[◁]think[\]▷]", re.IGNORECASE)
_THOUGHT_CLOSES = re.compile(rf"[<\[◁]/{_THOUGHT}", re.IGNORECASE)
_RESPONSE = r"(?:(?:final[_ ]?)?answer|response|conclusion)>"
_RESPONSE_OPENS = re.compile(f"<{_RESPONSE}", re.IGNORECASE)
_RESPONSE_CLOSES = re.compile(f"</{_RESPONSE}", re.IGNORECASE)
# What lmms-eval and VLMEvalKit write in place of a reply.
FAILURE_MARKS = ("[LMMS_EVAL_REQUEST_FAILED", "[LMMS_EVAL_BUDGET_EXCEEDED", "Failed to obtain answer via API")


def is_failure(reply: str) -> bool:
    """Tell whether the text is a harness's note that the model gave no reply."""
    return reply.startswith(FAILURE_MARKS)


def without_thinking(reply: str) -> str:
    """Return what follows the model's thinking, or only the part that it tagged as its response."""
    *thoughts, said = _THOUGHT_CLOSES.split(reply)
    if thoughts and not said.strip():
        before, *thinking = _THOUGHT_OPENS.split(thoughts[0])
        said = before if thinking and _RESPONSE_CLOSES.search(before) else ""
    *untagged, last = _RESPONSE_OPENS.split(said)
    response, *after = _RESPONSE_CLOSES.split(last)
    if not (untagged and after) and _THOUGHT_OPENS.search(said):
        # It was cut off while thinking, and never gave its answer.
        return ""
    return response.strip() or "".join(after).strip()


def read_label(reply: str) -> str:
    """The label after the last "Answer:" or "answer is", or else the only one that opens a line. Empty if none."""
    said = without_thinking(reply)
    labels = set(_STATED.findall(said)[-1:] or _OPENS_A_LINE.findall(said))
    return labels.pop() if len(labels) == 1 else ""
