"""The whole answers behind some rated things, for showing each vote in words."""

from collections import defaultdict
from collections.abc import Hashable, Mapping

from annotation.domain.item import Option
from annotation.domain.text import letter
from annotation.kinds.choosing import meaning_chosen
from annotation.kinds.responses import Response
from annotation.stats.ratings import Rated, Scale


class Sources:
    def __init__(self, responses: Mapping[int, Response]) -> None:
        """Index the responses, which must be by answer id in rising order."""
        self.responses = responses
        self._by_unit: dict[int, dict[Hashable, int]] = defaultdict(dict)
        self._first: dict[tuple[int, str, Hashable], int] = {}
        for answer, response in responses.items():
            self._by_unit[response.unit][response.person] = answer
            self._first.setdefault((response.item, response.language, response.person), answer)

    def answer_behind(self, thing: Rated, person: Hashable) -> int:
        """Return the id of the answer behind a person's vote on a thing."""
        # A thing that stood in several rounds is filed under the first, where this person may have had no seat.
        own = self._by_unit[thing.unit]
        if person in own:
            return own[person]
        first = self.responses[next(iter(own.values()))]
        return self._first[first.item, first.language, person]

    def option_chosen(self, thing: Rated, person: Hashable) -> tuple[str, Option] | None:
        """Return a person's chosen option and its letter in the benchmark's order. None if the vote is no option."""
        if not thing.options:
            return None
        response = self.responses[self.answer_behind(thing, person)]
        # An answer that matches several images has no one chosen option, and its votes are meanings.
        meaning = meaning_chosen(response) if "option" in response.data else thing.votes[person]
        return next(((letter(n), o) for n, o in enumerate(response.content.options) if o.meaning == meaning), None)

    def vote_title(self, scale: Scale, thing: Rated, person: Hashable) -> str:
        if chosen := self.option_chosen(thing, person):
            return f"{chosen[0]}. {chosen[1].text}".strip()
        return scale.categories.get(thing.votes[person], thing.votes[person])
