"""What has happened to a study's items since it began."""

from dataclasses import dataclass
from operator import itemgetter
from typing import Self

import numpy as np

from annotation.models import Revision, Seat
from annotation.services.reporting.study_ratings import StudyRatings
from annotation.stats.arrays import SMALL, Mask


@dataclass(frozen=True)
class ItemChanges:
    """Counts of items, or of items in a language. Each is at most one of reworded, rekeyed and dropped."""

    joined: int = 0
    begun_again: int = 0
    """The answered units that a later round has replaced."""
    asked_again: int = 0
    """The questions that have answers in a later round."""
    reworded: int = 0
    rekeyed: int = 0
    dropped: int = 0
    awaited: int = 0
    """The reworded questions that nobody has answered in their present form."""

    @property
    def affect_accuracy(self) -> bool:
        return bool(self.reworded or self.rekeyed or self.dropped or self.asked_again)

    @classmethod
    def of(cls, ratings: StudyRatings) -> Self:
        study, answers = ratings.study, ratings.answers
        later = Revision.objects.filter(item__benchmark=study.benchmark_id, created_at__gt=study.created_at)
        joined = study.units.filter(round=1, initial_revision__in=later.values("pk")).values("item").distinct().count()
        begun_again = study.units.filter(is_superseded=True, seats__state=Seat.State.ANSWERED).distinct().count()
        if not answers.has_changed_items:
            return cls(joined, begun_again)

        def subjects(rows: Mask) -> set[int]:
            return set(answers.subject[rows].tolist())

        gone = list(study.benchmark.items.filter(is_dropped=True).values_list("pk", flat=True))
        dropped = subjects(np.isin(ratings.units.item[ratings.units.places(answers.unit)], gone))
        reworded = subjects(~answers.is_present) - dropped
        has_other_key = answers.numbers(itemgetter("key"), SMALL) != answers.present_key
        return cls(
            joined,
            begun_again,
            asked_again=len(subjects(answers.round > 1)),
            reworded=len(reworded),
            rekeyed=len(subjects(has_other_key) - reworded - dropped),
            dropped=len(dropped),
            awaited=len(reworded - subjects(answers.is_present)),
        )
