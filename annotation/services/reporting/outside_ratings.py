"""Agreement among ratings that were collected elsewhere. Nothing is stored."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annotation.domain.errors import BadFile, Refusal
from annotation.domain.text import counted, tidy
from annotation.files.data_files import open_data_file
from annotation.files.rating_files import Rating, RatingFile, lookalikes, read_ratings
from annotation.services.accounts.access import Actor, require_admin
from annotation.stats import agreement
from annotation.stats.agreement import Agreement
from annotation.stats.alt_test import DEFAULT_EPSILON, AltTest, alt_test
from annotation.stats.ballots import Ballots, ballots_of, number_in
from annotation.stats.ratings import Level, Rated, Scale

MAX_CATEGORIES = 1_000
MAX_POINTS = 21
"""Numbers with more different values than this are measures, not the points of a rating scale."""
_LARGEST = 1e100
Votes = dict[str, dict[Hashable, str]]


@dataclass(frozen=True)
class RatingsChoices:
    level: Level = Level.NOMINAL
    categories: Sequence[str] = ()
    """The categories, in order. If empty, the labels that were used are taken."""
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    epsilon: float = DEFAULT_EPSILON
    encoding: str = ""
    sheet: str = ""


@dataclass(frozen=True)
class OutsideRatings:
    name: str
    ballots: Ballots
    agreement: Agreement
    alt_test: AltTest | None
    notes: Sequence[str]

    def to_json(self) -> dict[str, Any]:
        return {
            "items": len(self.ballots.things),
            "raters": len(self.ballots.raters),
            "ratings": len(self.ballots.rater),
            "level": self.ballots.scale.level.value,
            "categories": list(self.ballots.scale.categories),
            **self.agreement.to_json(),
            **({"alt_test": self.alt_test.to_json()} if self.alt_test else {}),
            "notes": list(self.notes),
        }


def analyse(actor: Actor, path: Path, reading: RatingsChoices, judge_path: Path | None = None) -> OutsideRatings:
    require_admin(actor)
    declared = [tidy(category) for category in reading.categories]
    if len(set(declared)) < len(declared) or not all(declared) or len(declared) > MAX_CATEGORIES:
        raise Refusal(
            f"The categories must differ, not be empty, and be at most {MAX_CATEGORIES:,}.", field="categories"
        )
    if reading.level in (Level.INTERVAL, Level.RATIO) and not all(_is_measure(number_in(c)) for c in declared):
        raise Refusal(f"At the {reading.level} level every category must be a number.", field="categories")
    file = _read(path, reading, reading.columns, reading.sheet, declared)
    votes = _votes(file, reading.level, declared)
    _require_declared(file, votes, declared)
    ballots = ballots_of(_scale(file, votes, reading.level, declared))
    notes, test = file.notes + _cautions(ballots.scale, declared), None
    if judge_path:
        judge = _read(judge_path, reading, {}, "", declared)
        verdicts = _verdicts(judge, votes, reading.level, declared)
        test = alt_test(votes, verdicts, reading.level, reading.epsilon)
        notes += judge.notes + _judge_cautions(verdicts, votes, reading.level)
    return OutsideRatings(file.name, ballots, agreement.of_ballots(ballots), test, notes)


def _read(
    path: Path, reading: RatingsChoices, columns: Mapping[str, Sequence[str]], sheet: str, declared: Sequence[str]
) -> RatingFile:
    table = open_data_file(path, path.name, lambda embedded: {}, reading.encoding, sheet, is_sparse=True)
    return read_ratings(table, path.name, columns, declared)


def _is_measure(number: float | None) -> bool:
    return number is not None and abs(number) < _LARGEST


def _votes(file: RatingFile, level: Level, declared: Sequence[str]) -> Votes:
    are_words = level is Level.NOMINAL or any(number_in(category) is None for category in declared)
    spelled = {number_in(category): category for category in declared}
    votes: Votes = defaultdict(dict)
    for rating in file.ratings:
        label = rating.label
        if not are_words:
            number = _number(file, rating, level)
            label = spelled.get(number, f"{number + 0.0:.15g}")
        votes[rating.item][rating.rater] = label
    return dict(votes)


def _number(file: RatingFile, rating: Rating, level: Level) -> float:
    text = rating.label.replace("−", "-")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise file.refusal(rating.line, f"the comma in {text!r} could mark decimals or thousands. Remove the comma.")
    number = number_in(text.replace(",", "."))
    if number is None or not _is_measure(number):
        remedy = (
            "Give the labels in order (--category)." if level is Level.ORDINAL else "Correct it, or change the level."
        )
        raise file.refusal(
            rating.line, f"{rating.label[:60]!r} is not a number, which the {level} level needs. {remedy}"
        )
    if number < 0 and level is Level.RATIO:
        raise file.refusal(rating.line, f"{text} is negative, which a ratio cannot be. Use the interval level.")
    return number


def _require_declared(file: RatingFile, votes: Votes, declared: Sequence[str]) -> None:
    known = set(declared)
    for rating in file.ratings if known else ():
        if votes[rating.item][rating.rater] not in known:
            raise file.refusal(rating.line, f"{rating.label[:60]!r} is not among the categories that you gave.")


def _scale(file: RatingFile, votes: Votes, level: Level, declared: Sequence[str]) -> Scale:
    if file.option_counts:
        if level is not Level.NOMINAL or declared:
            raise BadFile(file.name, "its items have their own options, so they have no level or shared categories.")
        return Scale("label", "Label", [_with_options(file, n, item, votes[item]) for n, item in enumerate(votes)])
    used = {label for given in votes.values() for label in given.values()}
    if level is Level.NOMINAL and len(used) > MAX_CATEGORIES:
        raise BadFile(file.name, f"it has {len(used):,} different labels. If they are measures, choose another level.")
    points = sorted(used) if level is Level.NOMINAL else sorted(used, key=float) if not declared else []
    categories = declared or (points if level is Level.NOMINAL or len(points) <= MAX_POINTS else [])
    rated = [Rated(number, given) for number, given in enumerate(votes.values())]
    return Scale("label", "Label", rated, level, {label: label for label in categories})


def _with_options(file: RatingFile, number: int, item: str, votes: Mapping[Hashable, str]) -> Rated:
    chosen, count = sorted(set(votes.values())), file.option_counts[item]
    if len(chosen) > count:
        raise BadFile(file.name, f"item {item!r} has {counted(count, 'option')}, but {len(chosen)} different labels.")
    return Rated(number, votes, chosen + [f"\0{unchosen}" for unchosen in range(count - len(chosen))])


def _cautions(scale: Scale, declared: Sequence[str]) -> list[str]:
    if declared or not scale.categories:
        return []
    return [
        f"The categories are the {counted(len(scale.categories), 'label')} used. If more were on offer, declare them: "
        "AC1 and Brennan-Prediger depend on their number.",
        *lookalikes(scale.categories, "labels"),
    ]


def _verdicts(judge: RatingFile, people: Votes, level: Level, declared: Sequence[str]) -> dict[str, str]:
    if len(raters := {rating.rater for rating in judge.ratings}) > 1:
        raise BadFile(judge.name, f"a judge's file must have one rater, and it has {len(raters):,}.")
    verdicts = {item: next(iter(given.values())) for item, given in _votes(judge, level, declared).items()}
    if not verdicts.keys() & people.keys():
        raise BadFile(judge.name, f"none of its items, such as {next(iter(verdicts))!r}, is among the people's.")
    return verdicts


def _judge_cautions(verdicts: Mapping[str, str], people: Votes, level: Level) -> list[str]:
    unknown = len(verdicts.keys() - people.keys())
    foreign = sorted(set(verdicts.values()) - {label for given in people.values() for label in given.values()})
    notes = [f"{counted(unknown, 'item')} of the judge's had no rating from a person."] * bool(unknown)
    if foreign and level in (Level.NOMINAL, Level.ORDINAL):
        notes.append(f"The judge used labels that no person did, such as {foreign[0]!r}. They match nobody.")
    return notes
