"""A study's agreement, and the items and pairs of people behind its figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from annotation.domain.errors import NotFound
from annotation.http.actors import actor_of
from annotation.http.tags import parse_tag, tag_pair
from annotation.models import Person, Role, Study
from annotation.services.accounts.access import study_for
from annotation.services.items import browsing
from annotation.services.paper.methods import agreement_sentence
from annotation.services.reporting import breakdowns
from annotation.services.reporting.breakdowns import AgreementGroup, ThingFilter
from annotation.services.reporting.study_ratings import StudyRatings, ratings_of, stamp_of, stamp_on
from annotation.stats import agreement
from annotation.stats.ballots import Ballots
from annotation.stats.confusion import Classes, Confusion
from annotation.stats.heat_map import heat_map
from annotation.stats.peers import Peers
from annotation.web.common.deferred_reports import one_at_a_time, reads_every_answer
from annotation.web.common.pages import page_of, study_frame

_TOP_ITEMS = 8
_SHADES = 3


@dataclass(frozen=True)
class RatedQuestion:
    """One of a study's questions, and the links into its items."""

    ratings: StudyRatings
    ballots: Ballots

    @cached_property
    def _items_path(self) -> str:
        return reverse("agreement-items", args=[self.ratings.study.name])

    def link(self, **query: Any) -> str:
        return f"{self._items_path}?{urlencode({'question': self.ballots.scale.name, **query}, doseq=True)}"

    def person(self, rater: int) -> Person:
        return self.ratings.people[self.ballots.raters[rater]]

    def matrix(self, classes: Classes, counts: Sequence[Sequence[int | None]], **query: Any) -> dict[str, Any]:
        most = max([1, *(count or 0 for cells in counts for count in cells)])
        rows = [
            (
                classes.titles[row],
                [
                    (count, self.link(**query, cell=[row, column]), _shade((count or 0) / most, row == column))
                    for column, count in enumerate(cells)
                ],
            )
            for row, cells in enumerate(counts)
        ]
        return {"titles": classes.titles, "rows": rows}

    def page(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        shared = {"ratings": self.ratings, "ballots": self.ballots, "section": "agreement"}
        return study_frame(request, f"agreement/{template}", self.ratings.study, **shared, **context)


def _shade(share: float, is_diagonal: bool) -> str:
    return f"{'above' if is_diagonal else 'below'}-{ceil(share * _SHADES)}"


def _question(request: HttpRequest, study: Study) -> RatedQuestion:
    ratings = ratings_of(actor_of(request), study)
    return RatedQuestion(ratings, ratings.ballots(request.GET.get("question", "")))


@require_safe
def agreement_page(request: HttpRequest, name: str) -> HttpResponse:
    study = study_for(actor_of(request), name, Role.ADJUDICATOR)
    if (seen := request.headers.get("X-Earmark-Seen")) and seen == stamp_of(study):
        return HttpResponse(status=204)
    return one_at_a_time(request, study, lambda: _overview(request, study))


def _overview(request: HttpRequest, study: Study) -> HttpResponse:
    question = _question(request, study)
    ratings, ballots = question.ratings, question.ballots
    found, classes = agreement.of_ballots(ballots), Classes.of(ballots)
    tags = browsing.breakdown_tags(study.benchmark)
    tag = request.GET.get("by", browsing.default_tag(tags, study.stratified_by))
    split = breakdowns.ranking(ratings, ballots, ThingFilter(is_split=True))
    by_tag, by_language = (
        breakdowns.by_tag(ratings, ballots, tag) if tag else [],
        breakdowns.by_language(ratings, ballots),
    )
    parts = {
        "language": [(part, question.link(language=part.value)) for part in by_language],
        "tag": [(part, question.link(tag=tag_pair(tag, part.value))) for part in by_tag],
        "time": [(part, question.link(period=part.value)) for part in breakdowns.by_time(ratings, ballots)],
    }
    return question.page(
        request,
        "page.html",
        stamp=stamp_on(ratings.answers),
        found=found,
        sentence=agreement_sentence(ballots.scale, found),
        flagged=sorted(((ratings.people[pk], flags) for pk, flags in ratings.flags.items()), key=lambda f: f[0].name),
        weak=_clearly_below([*parts["language"], *parts["tag"], *parts["time"]], found),
        tags=tags,
        tag=tag,
        parts=parts,
        heat=_heat(question),
        matrix=question.matrix(classes, Confusion(ballots, classes).pairs()),
        all_link=question.link(),
        split_link=question.link(split=1),
        split_count=len(split),
        rows=split[:_TOP_ITEMS],
    )


def _clearly_below(
    parts: Sequence[tuple[AgreementGroup, str]], whole: agreement.Agreement
) -> list[tuple[AgreementGroup, str]]:
    low = whole.headline.low
    below = [each for each in parts if low is not None and each[0].lead.high is not None and each[0].lead.high < low]
    return sorted(below, key=lambda each: each[0].lead.value or 0)[:3]


def _heat(question: RatedQuestion) -> dict[str, Any] | None:
    peers = question.ratings.peers_on(question.ballots)
    found = heat_map(peers)
    if found is None:
        return None
    people = [question.person(rater) for rater in found.raters]
    rows = [
        (
            person,
            peers.with_the_others(rater),
            question.link(person=person.pk),
            [
                (other, cell, cell and question.link(person=[person.pk, other.pk]))
                for other, cell in zip(people, cells, strict=True)
            ],
        )
        for rater, person, cells in zip(found.raters, people, found.cells, strict=True)
    ]
    return {"people": people, "rows": rows, "mean": found.mean, "left_out": found.left_out}


@require_safe
@reads_every_answer(study_for, Role.ADJUDICATOR, "agreement/items.html")
def agreement_items(request: HttpRequest, study: Study) -> HttpResponse:
    question, query = _question(request, study), request.GET
    people, cell = list(dict.fromkeys(_numbers(query.getlist("person")))), _numbers(query.getlist("cell"))
    wanted = ThingFilter(
        people,
        (cell[0], cell[1]) if len(cell) == 2 else None,
        query.get("language", ""),
        query.get("period", ""),
        *parse_tag(query.get("tag", "")),
        is_split="split" in query,
    )
    ranked, classes = breakdowns.ranking(question.ratings, question.ballots, wanted), Classes.of(question.ballots)
    context: dict[str, Any] = {"cell": [classes.titles[side] for side in wanted.cell or ()]}
    if len(people) == 2:
        one, other = (breakdowns.rater_number(question.ballots, person) for person in people)
        context["matrix"] = question.matrix(
            classes, Confusion(ranked.ballots, classes).between(one, other).tolist(), person=people
        )
        context["found"] = agreement.of_ballots(ranked.ballots)
    return question.page(
        request,
        "items.html",
        page=page_of(request, ranked),
        wanted=wanted,
        is_filtered=wanted != ThingFilter([]),
        people=[question.ratings.people[person] for person in people],
        all_link=question.link(),
        **context,
    )


def _numbers(texts: Sequence[str]) -> list[int]:
    if len(texts) > 2 or not all(text.isascii() and text.isdigit() and len(text) < 19 for text in texts):
        raise NotFound("There is no such page.")
    return list(map(int, texts))


@require_safe
@reads_every_answer(study_for, Role.ADJUDICATOR, "agreement/pairs.html")
def agreement_pairs(request: HttpRequest, study: Study) -> HttpResponse:
    question = _question(request, study)
    peers = Peers(question.ballots)
    pairs = peers.pairs
    page = page_of(request, pairs.surest_disagreement_first())
    rows = []
    for pair in page:
        one, other = question.person(pairs.first[pair]), question.person(pairs.second[pair])
        rows.append((one, other, peers.of_pair(pair), question.link(person=[one.pk, other.pk])))
    return question.page(request, "pairs.html", page=page, rows=rows)
