"""Questions with no options in the file, whose answer is yes or no."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

_PAIRS = "Yes/No True/False Ja/Nein Sí/No Oui/Non Sim/Não Ya/Tidak Да/Нет 是/否 是/不是 はい/いいえ 예/아니요 نعم/لا"


def likeliest_words(answers: Iterable[Any]) -> tuple[list[str], int]:
    """Return the words for yes and no that most answers use, and how many use them."""
    said = Counter(map(_word, answers))
    pairs = [pair.split("/") for pair in _PAIRS.split()]
    return max(((pair, sum(said[word.casefold()] for word in pair)) for pair in pairs), key=lambda each: each[1])


def side_of(answer: Any, words: Sequence[str]) -> int | None:
    """Return 0 for yes, 1 for no, and None for anything else."""
    return next((side for side, word in enumerate(words) if word.casefold() == _word(answer)), None)


def spelled_like(source: Any, word: str) -> Any:
    """Write yes or no as the cell that it replaces was written."""
    if isinstance(source, bool) and word in ("True", "False"):
        return word == "True"
    said = source.strip() if isinstance(source, str) else ""
    return (word.lower() if said.islower() else word.upper() if said.isupper() else word) + "." * said.endswith(".")


def _word(answer: Any) -> str:
    return str(answer).strip().rstrip(".!。").casefold()
