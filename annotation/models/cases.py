"""States that are derived on each read: a row is in the first whose condition it meets."""

from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import NamedTuple

from django.db.models import BooleanField, Case, Exists, Q, Value, When


class Cases(NamedTuple):
    conditions: Mapping[str, Q | Exists]
    otherwise: str

    def state(self) -> Case:
        whens = [When(condition, then=Value(str(state))) for state, condition in self.conditions.items()]
        return Case(*whens, default=Value(str(self.otherwise)))

    def is_in(self, state: str) -> Q:
        ways = self._is_first(state) if state in self.conditions else Q()
        return (ways | _none_of(self.conditions.values()) if state == self.otherwise else ways) or Q(pk=None)

    def _is_first(self, state: str) -> Q:
        earlier = takewhile(lambda each: each != state, self.conditions)
        # Its own condition goes first, since that spares most rows the others.
        return Q(self.conditions[state], _none_of(self.conditions[each] for each in earlier))


def _none_of(conditions: Iterable[Q | Exists]) -> Q:
    """Return a condition that is true where none of these is.

    Unlike NOT, it treats null as false. Unlike comparing the state, it leads PostgreSQL to expect many rows.
    """
    whens = [When(condition, then=False) for condition in conditions]
    return Q(Case(*whens, default=True, output_field=BooleanField()))
