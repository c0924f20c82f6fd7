"""What a study's answers say of each person who gave them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from annotation.models import Enrolment, Purpose
from annotation.services.reporting.study_ratings import StudyRatings
from annotation.services.studies.quality.gold import accuracy_on
from annotation.stats import position_bias
from annotation.stats.arrays import Ints, Mask, rows_by, sums
from annotation.stats.conduct import Flag
from annotation.stats.estimate import Estimate
from annotation.stats.peers import ALONE
from annotation.stats.position_bias import ChiSquare
from annotation.stats.proportions import mean_share

_NO_ANSWERS = Estimate.undefined("They have no counted answer.")
_LATER_ROUNDS = Estimate.undefined("They answered only in later rounds, whose agreement is reported apart.")
_NO_LISTENING = Estimate.undefined("Their browser did not report any listening.")
_NO_GOLD = Estimate.undefined("They have not answered a gold item.")


@dataclass(frozen=True, eq=False)
class Crowd:
    """What all the annotators' figures share, worked out once."""

    ratings: StudyRatings

    @cached_property
    def numbers(self) -> dict[Hashable, int]:
        return {person: number for number, person in enumerate(self.ratings.main.raters)}

    @cached_property
    def gold(self) -> dict[int, Estimate]:
        return accuracy_on(self.ratings.study, Purpose.GOLD)

    @cached_property
    def enrolments(self) -> dict[int, Enrolment]:
        return {enrolment.person_id: enrolment for enrolment in self.ratings.study.enrolments.all()}

    @cached_property
    def is_shuffled(self) -> Mask:
        """For each answer, whether every option could be shown in any place."""
        shuffles = self.ratings.study.settings.get("shuffle") == "yes"
        return self.ratings.answers.having(lambda facts: shuffles and "is_pinned" not in facts)

    @cached_property
    def _rows(self) -> dict[int, Ints]:
        return rows_by(self.ratings.answers.person)

    def rows_of(self, person: int) -> Ints:
        """Return the row numbers of a person's answers among the study's."""
        return self._rows.get(person, np.empty(0, np.int64))


@dataclass(frozen=True, eq=False)
class Quality:
    """One person's figures. Each is worked out when it is asked for, since a page shows few of many people."""

    crowd: Crowd
    person: int

    @property
    def flags(self) -> Sequence[Flag]:
        return self.crowd.ratings.flags.get(self.person, [])

    @property
    def enrolment(self) -> Enrolment:
        return self.crowd.enrolments[self.person]

    @property
    def gold(self) -> Estimate:
        return self.crowd.gold.get(self.person, _NO_GOLD)

    @cached_property
    def heard(self) -> Estimate:
        shares = self.crowd.ratings.answers.heard[self.crowd.rows_of(self.person)]
        shares = shares[~np.isnan(shares)]
        return mean_share(shares, len(shares)) if len(shares) else _NO_LISTENING

    @cached_property
    def with_the_others(self) -> Estimate:
        number = self.crowd.numbers.get(self.person)
        if number is None:
            return _LATER_ROUNDS if self._has_later_rounds else ALONE
        return self.crowd.ratings.peers.with_the_others(number)

    @cached_property
    def study_without(self) -> Estimate:
        number = self.crowd.numbers.get(self.person)
        if number is None:
            return _LATER_ROUNDS if self._has_later_rounds else _NO_ANSWERS
        return self.crowd.ratings.peers.without(number)

    @property
    def _has_later_rounds(self) -> bool:
        return bool((self.crowd.ratings.answers.round[self.crowd.rows_of(self.person)] > 1).any())

    @cached_property
    def position_bias(self) -> ChiSquare | None:
        """A test of whether they favour some position. None if they chose no options."""
        efforts, own = self.crowd.ratings.efforts, self.crowd.rows_of(self.person)
        own = own[efforts.position[own] >= 0]
        if not len(own):
            return None
        # Where an option kept its place, choosing that place often may only mean that the key is there.
        free = own[self.crowd.is_shuffled[own]]
        if 2 * len(free) >= len(own):
            return position_bias.chosen_positions(efforts.position[free], efforts.options[free])
        keyed = own[efforts.key_position[own] >= 0]
        right, asked = sums(efforts.key_position[keyed], efforts.is_right[keyed]), sums(efforts.key_position[keyed])
        return position_bias.accuracy_by_position(right.tolist(), asked.tolist())

    def to_json(self) -> dict[str, Any]:
        return {
            "heard": self.heard.to_json(),
            "agreement": self.with_the_others.to_json(),
            "study_agreement_without": self.study_without.to_json(),
            "gold_accuracy": self.gold.to_json(),
            "position_bias": self.position_bias and self.position_bias.to_json(),
            "quality_flags": [{"flag": flag.sign.value, "evidence": flag.evidence} for flag in self.flags],
        }
