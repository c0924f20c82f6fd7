"""Record the changes to a study's settings and texts, and read back what held at any time."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from itertools import pairwise
from typing import Any

from django.db.models import Count, Q

from annotation.domain.markdown import as_html
from annotation.models import LogEntry, Seat, Study
from annotation.services.db.batches import batches

# Stored entries are read back by these words. If you change one, add the earlier word to _EARLIER_WORDS.
_WORDS = {
    "answers_wanted": "Answers wanted",
    "first_answers_wanted": "Answers wanted at first",
    "routes": "Routes",
    "headphone_attempts": "Headphone attempts",
    "pass_mark": "Pass mark",
    "gold_every": "One gold item in every",
    "gold_threshold": "Pause below",
    "gold_minimum": "Gold answers before a pause",
    "cap": "Item limit",
}
_EARLIER_WORDS = {"Qualifying score": "Pass mark", "Cap per person": "Item limit"}
Values = tuple[int, ...]


def in_words(name: str, value: int) -> str:
    """Describe a setting's new value for the log. One entry may hold several, with "; " between them."""
    return f"{_WORDS[name]}: {value:,}"


def set_text(versions: Any, markdown: str, signature: Mapping[str, Any]) -> Any:
    """Return the latest of a study's instructions or consent texts. If `markdown` differs, add it as the latest."""
    latest = versions.order_by("version").last()
    if latest and latest.markdown == markdown:
        return latest
    return versions.create(
        version=latest.version + 1 if latest else 1, markdown=markdown, html=as_html(markdown), **signature
    )


class History:
    """The values that some of a study's settings have had together, from its start until now."""

    def __init__(self, study: Study, initial: Mapping[str, int]) -> None:
        self._study = study
        self.times: list[datetime] = []
        self.values: list[Values] = [tuple(initial.values())]
        """Each set of values in turn. The first held from the start, and the others from their `times`."""
        # A deleted study may have had the same name.
        own = {"benchmark_number": study.benchmark_id, "study": study.name, "at__gte": study.created_at}
        entries = LogEntry.objects.filter(**own, action=LogEntry.Action.EDIT, item="")
        for at, what in entries.order_by("pk").values_list("at", "what"):
            pairs = re.findall(r"(?:^|; )([^:;]+): ([\d,]+)(?=;|$)", what)
            said = {_EARLIER_WORDS.get(words, words): number for words, number in pairs}
            before = zip(initial, self.values[-1], strict=True)
            now = tuple(int(said.get(_WORDS[name], str(value)).replace(",", "")) for name, value in before)
            if now != self.values[-1]:
                self.times.append(at)
                self.values.append(now)

    def at(self, time: datetime) -> Values:
        return self.values[bisect_right(self.times, time)]

    def answers_by_values(self) -> Counter[Values]:
        """Count the study's counted answers by what held when their items were shown, the earliest values first."""
        seats, found = self._study.seats.filter(state=Seat.State.ANSWERED), Counter[Values]()
        periods = zip(self.values, pairwise([None, *self.times, None]), strict=True)
        for batch in batches(periods, 100):
            counts = seats.aggregate(**{f"n{n}": Count("pk", _shown_in(*span)) for n, (_, span) in enumerate(batch)})
            for n, (values, _) in enumerate(batch):
                found[values] += counts[f"n{n}"]
        return +found


def _shown_in(start: datetime | None, end: datetime | None) -> Q | None:
    given = {"assignment__shown_at__gte": start, "assignment__shown_at__lt": end}
    bounds = {name: time for name, time in given.items() if time}
    return Q(**bounds) if bounds else None
