"""Options that stand in the question's text: "Which animal is calling? (a) A bird (b) A frog"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from annotation.formats.parts.labels import Label, label_at

_START = re.compile(
    r"(?<![A-Za-z0-9(（\[.'’])(?=[(（\[]?(?:[A-Za-z]|\d\d?)[.):、．：）\] ])|(?<=[a-z][.])(?=[(（\[]|A\. )"
)
_LEAD_IN = re.compile(
    r"(?:(?<=[\n.?!？。])|\A)\s*"
    r"(?:(?:answer |the )?(?:options|choices|选项|選項)(?: are)? ?[:：]|(?:options|choices)(?=\s*\n))\s*\Z",
    re.IGNORECASE,
)
_JOINT = re.compile(r"[,;，；](?: or)?\Z")
_INSTRUCTION = re.compile(
    r"\s*(?:please |only |just )*(?:answer|reply|respond|output|return|your answer|the (?:best |correct )?answer is"
    r"|(?:choose|select|give|pick) (?:the |one |only )*(?:best|correct|right|letter|option|answer))",
    re.IGNORECASE,
)
_MAX_LENGTH = 20_000


class _Mark(NamedTuple):
    start: int
    label: Label
    starts_line: bool

    @property
    def style(self) -> tuple[str, str, bool, bool]:
        return self.label.opening, self.label.closing.strip(), self.label.mark.islower(), self.label.mark.isdecimal()


@dataclass(frozen=True)
class InlineOptions:
    stem: str
    gaps: tuple[str, ...]
    """The text before each option's label. The first may be a lead-in, such as "Options:"."""
    labels: tuple[Label, ...]
    texts: tuple[str, ...]
    ending: str
    """What follows the last option and says nothing about the item, such as "Answer with one letter."."""
    rest: str
    """The lines after the options that belong to the question."""

    @property
    def question(self) -> str:
        return self.stem + self.rest if self.stem else self.rest.strip()

    def rewritten(self, question: str, texts: Sequence[str]) -> str:
        """Return the whole text, with this question and these options in the old ones' places."""
        stem, rest = question, ""
        if self.rest and not self.stem:
            stem, rest = "", self.rest.replace(self.rest.strip(), question)
        elif self.rest and question.endswith(self.rest):
            stem, rest = question.removesuffix(self.rest), self.rest
        gaps = [self.gaps[0], *(self.gaps[min(n, len(self.gaps) - 2) or 1] for n in range(1, len(texts) - 1))]
        gaps.append(self.gaps[-1])
        labels = [self.labels[min(n, len(self.labels) - 1)].at(n) for n in range(len(texts))]
        lead = "\n" if stem and not self.stem and not gaps[0] else ""
        return stem + lead + "".join(map("".join, zip(gaps, labels, texts, strict=False))) + self.ending + rest


@lru_cache(maxsize=256)
def inline_options(text: str) -> InlineOptions | None:
    """Split a question's text into the question and its options. Return None if it lists none."""
    marks = _marks(text) if len(text) < _MAX_LENGTH else []
    run = _longest_run([mark for mark in marks if mark.starts_line])
    within_lines = _longest_run([mark for mark in marks if not mark.label.is_bare])
    # The first option may follow the question on its line, and a line may hold two.
    if len(within_lines) > len(run) and {mark.start for mark in run} <= {mark.start for mark in within_lines}:
        run = within_lines
    if not run:
        return None
    head = text[: run[0].start]
    lead_in = _LEAD_IN.search(head, max(len(head) - 40, 0))
    stem = head[: lead_in.start() if lead_in else len(head)].rstrip()
    gaps, texts, labels = [head[len(stem) :]], [], []
    for mark, end in zip(run, [*(each.start for each in run[1:]), len(text)], strict=True):
        body = text[mark.start + len(str(mark.label)) : end]
        padding = body[: len(body) - len(body.lstrip(" \t"))]
        labels.append(mark.label._replace(closing=mark.label.closing + padding))
        body = body[len(padding) :]
        if mark is not run[-1]:
            texts.append(_JOINT.sub("", body.rstrip()))
        else:
            is_sentence = bool(gaps[-1].strip())
            texts.append(re.split("[\r\n]", body)[0].rstrip().rstrip(".?。？" * is_sentence))
        gaps.append(body[len(texts[-1]) :])
    if not all(texts):
        return None
    tail = gaps.pop()
    lines = tail.lstrip(".?。？ \t")
    rest = "" if not lines.strip() or (stem and _INSTRUCTION.match(lines)) else lines
    return InlineOptions(stem, tuple(gaps), tuple(labels), tuple(texts), tail[: len(tail) - len(rest)], rest)


def _marks(text: str) -> list[_Mark]:
    marks = []
    for found in _START.finditer(text):
        start = found.start()
        if label := label_at(text, start):
            before = text[max(start - 20, 0) : start].rstrip(" \t")
            marks.append(_Mark(start, label, not before or before[-1] in "\r\n"))
    marks = [mark for mark in marks if mark.starts_line or not mark.label.is_bare]
    # In "A. Plan A. B. Plan B.", a letter that the next label follows at once is the end of an option.
    following = {mark.start: mark.style for mark in marks}
    return [m for m in marks if m.starts_line or following.get(m.start + len(str(m.label))) != m.style]


def _longest_run(marks: Sequence[_Mark]) -> list[_Mark]:
    """Return the longest run of labels in one style that counts up from the first. Of equal runs, return the last."""
    runs: dict[tuple[str, str, bool, bool], list[_Mark]] = {}
    best: list[_Mark] = []
    for mark in marks:
        run = runs.get(mark.style, [])
        if mark.label.position == len(run):
            runs[mark.style] = [*run, mark]
        elif mark.label.position == 0 and (len(run) == 1 or _is_followed(mark, marks)):
            runs[mark.style] = [mark]
        if len(runs.get(mark.style, ())) >= max(len(best), 2) and runs[mark.style][-1] is mark:
            best = runs[mark.style]
    return best


def _is_followed(first: _Mark, marks: Sequence[_Mark]) -> bool:
    """Tell whether the next label of this style is the second. If not, an option merely holds an "A."."""
    following = (mark for mark in marks if mark.start > first.start and mark.style == first.style)
    return next((mark.label.position == 1 for mark in following), False)
