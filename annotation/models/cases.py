"""States that are derived on each read: a row is in the first whose condition it meets."""

from collections.abc import Mapping
from itertools import takewhile
from typing import NamedTuple

from django.db.models import Case, Exists, Q, Value, When
from django.db.models.lookups import Exact


class Cases(NamedTuple):
    conditions: Mapping[str, Q | Exists]
    otherwise: str

    def state(self) -> Case:
        whens = [When(condition, then=Value(str(state))) for state, condition in self.conditions.items()]
        return Case(*whens, default=Value(str(self.otherwise)))

    def is_in(self, state: str) -> Q:
        if state == self.otherwise or state not in self.conditions:
            return Q(Exact(self.state(), state))
        earlier = dict(takewhile(lambda case: case[0] != state, self.conditions.items()))
        # Its own condition goes first, since that spares most rows the others.
        return Q(self.conditions[state], Exact(Cases(earlier, state).state(), state))
