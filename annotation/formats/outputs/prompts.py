"""Read a prompt that a harness wrapped round a question: which question it holds, and how it listed the options."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

_START = 4
_LONGEST_SEARCHED = 20_000
# A prompt that was saved as Python prints it has a backslash and an n for each new line.
_LABEL = re.compile(r"(?:(?<![a-z0-9])|(?<=\\n))([a-z])(?:[.):\]、]| -) ?")


class QuestionIndex:
    """Finds known questions inside a text, in a time that does not grow with their number."""

    def __init__(self, questions: Collection[str]) -> None:
        self._questions = questions
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for question in questions:
            if len(question) >= _START:
                self._lengths[question[:_START]].add(len(question))

    def inside(self, prompt: str) -> list[str]:
        """Return the questions in a prompt, but not those that are only a part of a longer one there."""
        found, reached = {}, 0
        for start in range(min(len(prompt), _LONGEST_SEARCHED)):
            if not (lengths := self._lengths.get(prompt[start : start + _START])) or _is_in_a_word(prompt, start):
                continue
            ends = (start + length for length in lengths if reached < start + length <= len(prompt))
            fitting = [end for end in ends if prompt[start:end] in self._questions and not _is_in_a_word(prompt, end)]
            if fitting:
                reached = max(fitting)
                found[prompt[start:reached]] = True
        return list(found)


def listed_options(prompt: str, texts: Sequence[str]) -> list[int]:
    """Return the positions of the options that a prompt lists under the letters A, B and so on, in its order."""
    lists: list[list[int]] = [[]]
    for label in _LABEL.finditer(prompt):
        number, start = ord(label[1]) - ord("a"), label.end()
        earlier = lists[-1] if number else []
        fitting = [
            position
            for position, text in enumerate(texts)
            if text and position not in earlier and prompt.startswith(text, start)
            if not _is_in_a_word(prompt, start + len(text))
        ]
        if fitting and number == len(earlier):
            lists.append([*earlier, max(fitting, key=lambda position: len(texts[position]))])
    # A prompt's examples come before its question.
    return max(reversed(lists), key=len)


def _is_in_a_word(text: str, position: int) -> bool:
    pair = text[position - 1 : position + 1] if position else ""
    return len(pair) == 2 and pair.isascii() and pair.isalnum()
