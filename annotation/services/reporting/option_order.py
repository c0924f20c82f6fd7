"""How far the options of a study's answers were really shuffled."""

from dataclasses import asdict, dataclass
from typing import Self

from annotation.domain.text import counted
from annotation.kinds.answers import AnswerColumns

_SENTENCES = {
    "shuffled": "Options were shuffled freely for {}.",
    "pinned": "For {}, some options were not moved, because they refer to other options (“None of the above”) "
    "or begin with their own letter (“A. Piano”).",
    "unknown_language": "For {}, the options were not shuffled, because Earmark cannot recognise options such as "
    "“None of the above” in that language.",
    "displaced": "For {}, an option seems to refer to others, and it or one of them was moved or removed.",
}


@dataclass(frozen=True)
class OptionOrder:
    """How many counted answers were shuffled freely, and how many not. Each is in exactly one of the counts."""

    shuffled: int
    pinned: int
    unknown_language: int
    displaced: int
    """Shown in an order that changed an option's meaning. Only answers stored by an earlier version can be."""

    @classmethod
    def of(cls, answers: AnswerColumns) -> Self:
        def having(fact: str) -> int:
            return int(answers.having(lambda facts: fact in facts).sum())

        pinned, unknown, displaced = map(having, ("is_pinned", "is_unknown_language", "is_displaced"))
        return cls(len(answers) - pinned - displaced, pinned - unknown, unknown, displaced)

    @property
    def has_exceptions(self) -> bool:
        return bool(self.pinned or self.unknown_language or self.displaced)

    def in_words(self) -> str:
        if not self.has_exceptions:
            return "Options were shuffled for each answer."
        counts = asdict(self)
        return " ".join(_SENTENCES[name].format(counted(number, "answer")) for name, number in counts.items() if number)
