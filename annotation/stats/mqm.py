"""MQM scores: penalties for the errors marked in a translation. Lower is better, and 0 is faultless."""

from collections.abc import Iterable
from math import fsum

PENALTIES = {"major": 5.0, "minor": 1.0, "neutral": 0.0, "no-error": 0.0}
MINOR_PUNCTUATION = 0.1
NON_TRANSLATION = 25.0


def penalty(category: str, severity: str) -> float:
    category, severity = category.strip().lower(), severity.strip().lower()
    if category.rstrip("!") == "non-translation":
        return NON_TRANSLATION
    if severity not in PENALTIES:
        raise ValueError(f"{severity!r} is not an MQM severity.")
    return MINOR_PUNCTUATION if (category, severity) == ("fluency/punctuation", "minor") else PENALTIES[severity]


def score(errors: Iterable[tuple[str, str]]) -> float:
    """Return one rater's MQM score for one unit, from each error's category and severity."""
    return fsum(penalty(category, severity) for category, severity in errors)
