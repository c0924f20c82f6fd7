"""Divide the entries' scores by tag, language, direction or number of options, and average and compare the parts."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from annotation.domain.text import ITEM_IN_A_LANGUAGE
from annotation.services.db.columns import Coded
from annotation.services.paper.results.choices import ANSWERED, SAME_FOR_ALL, Average
from annotation.services.paper.results.measures import Entry
from annotation.stats.arrays import Floats, Ints, grouped, renumbered, rows_by, sums
from annotation.stats.estimate import Estimate
from annotation.stats.results.item_scores import ItemScores, macro_average, micro_average
from annotation.stats.results.paired_tests import p_values_of_leads
from annotation.stats.scores.people import Span

Part = tuple[str, ...]
"""A value for each of the dimensions that divide the items."""
_NO_ROWS: Ints = np.empty(0, int)
_NOT_SHARED = Estimate.undefined("A figure is undefined where the rows have no answered item in common.")
_INCOMPLETE = Estimate.undefined("An average is undefined where one of its parts has no result.")
_NO_ONE_CHANCE = Estimate.undefined("Chance is undefined where the rows had different numbers of options.")


class ItemParts:
    """The scores that count for each entry in each part. `scores` has those of all entries, in their order."""

    def __init__(
        self, entries: Sequence[Entry], scores: ItemScores, columns: Sequence[Coded], asked: Ints, rule: str
    ) -> None:
        """`asked` is equal for the rows in which two entries met the same question."""
        self.scores, self._asked, self._rule = scores, asked, rule
        entry = np.repeat(np.arange(len(entries)), [len(each.scores) for each in entries])
        first, part = grouped(np.zeros(len(scores), int), *(column.codes for column in columns))
        parts: list[Part] = [tuple(each.values[each.codes[row]] for each in columns) for row in first.tolist()]
        self.parts, self._part = sorted(parts), part
        starts, block = grouped(entry, part)
        is_people = np.array([each.is_people for each in entries])[entry]
        must_share = ~is_people | (rule == SAME_FOR_ALL)
        needed = sums(part[starts], must_share[starts])
        self.is_counted = (sums(asked, must_share)[asked] == needed[part]) | (rule == ANSWERED)
        self.rows: Mapping[tuple[Entry, Part], Ints] = {
            (entries[entry[rows[0]]], parts[part[rows[0]]]): rows[self.is_counted[rows]]
            for rows in rows_by(block).values()
        }
        self._asked_of_models = {part for each, part in self.rows if not each.is_people}
        self._of_models = {part for (each, part), rows in self.rows.items() if len(rows) and not each.is_people}
        # An item is one item in these counts, however many versions or numbers of options it was asked in.
        items, item = grouped(scores.item, scores.language)
        by_models, by_people = (sums(item, self.is_counted & whose) > 0 for whose in (~is_people, is_people))
        main = by_models if self._asked_of_models and rule != ANSWERED else by_models | by_people
        self.counted, self.by_people = int(main.sum()), int((main & by_people).sum())
        self.by_people_alone = int((by_people & ~main).sum())
        self.left_out = len(items) - self.counted - self.by_people_alone
        self.noun = "item" if len(renumbered(scores.item)[0]) == len(items) else ITEM_IN_A_LANGUAGE

    def to_average(self, parts: Sequence[Part]) -> list[Part]:
        """Return the parts that an average covers. One that only humans answered would set theirs on other items."""
        return [part for part in parts if part in self._asked_of_models or self._rule == ANSWERED] or list(parts)

    def estimate(
        self, entry: Entry, parts: Sequence[Part], average: Average | None, span: Span | None
    ) -> Estimate | None:
        """Estimate an entry's average over some parts. Return None if it was asked nothing in them."""
        if not any((entry, part) in self.rows for part in parts):
            return None
        if not (found := self._filled(entry, parts)):
            return _NOT_SHARED
        # A model's average without a hard part would flatter it. Humans often answer a sample, and are not ranked.
        may_lack_parts = self._rule == ANSWERED or (entry.is_people and self._rule != SAME_FOR_ALL)
        needed = self._asked_of_models if average == Average.MACRO else set() if may_lack_parts else self._of_models
        if any(part in needed and part not in found for part in parts):
            return _INCOMPLETE
        if average == Average.MACRO:
            return macro_average([self.scores.at(rows) for rows in found.values()], span)
        return micro_average(self.scores.at(np.concatenate(list(found.values()))), span)

    def chance(self, entries: Sequence[Entry], parts: Sequence[Part], average: Average | None) -> Estimate | None:
        """Return the accuracy of guessing, on the items of the entry that has the most in each part."""
        if len({each.variant.options for each in entries}) > 1:
            return _NO_ONE_CHANCE
        fullest = (max((self.rows.get((each, part), _NO_ROWS) for each in entries), key=len) for part in parts)
        found = [self.scores.at(rows) for rows in fullest if len(rows)]
        if not any(each.options.any() for each in found):
            return None
        sizes = [len(each) for each in found]
        level = fmean([each.chance() for each in found], None if average == Average.MACRO else sizes)
        return Estimate(level, n=sum(sizes))

    def p_values(self, entries: Sequence[Entry], parts: Sequence[Part], average: Average | None) -> Floats:
        """Test each entry's lead over each other one, on the items that count for both."""
        own = [np.concatenate(list(self._filled(each, parts).values())) for each in entries]
        rows = np.concatenate(own)
        first, column = grouped(self._asked[rows])
        scores = np.full((len(entries), len(first)), np.nan)
        scores[np.repeat(np.arange(len(own)), list(map(len, own))), column] = self.scores.score[rows]
        weighted_by = self._part[rows[first]] if average == Average.MACRO else None
        return p_values_of_leads(scores, self.scores.group[rows[first]], weighted_by)

    def _filled(self, entry: Entry, parts: Sequence[Part]) -> dict[Part, Ints]:
        return {part: rows for part in parts if len(rows := self.rows.get((entry, part), _NO_ROWS))}
