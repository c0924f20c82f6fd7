"""A major error stays with an item's translation, through new versions and other studies, until it is mended."""

from typing import Any

from django.db.models import Max, QuerySet

from annotation.domain.facets import translation_into
from annotation.domain.item import Aspect, Content, Texts
from annotation.kinds import kinds_reviewing
from annotation.kinds.marked_errors import Error, major_errors_left
from annotation.models import Answer, Assignment, Decision, Translation
from annotation.models.prepared import prepared


def major_errors_in(item_id: int, language: str, source: Content, texts: Texts) -> list[Error]:
    """Return the major errors whose marked text is still in `texts`.

    A reviewer's later review takes the place of their earlier one, and an adjudicator who accepted the translation
    has overruled the marks made until then.
    """
    latest = {person: review for person, *review in _reviews(item_id, language)}
    marking = [
        (answer, shown, data["form"]["errors"])
        for answer, shown, data in latest.values()
        if any(error["severity"] == "major" for error in data["form"]["errors"])
    ]
    if not marking:
        return []
    rulings = Decision.objects.filter(item=item_id, ruling__in=Decision.ACCEPTING, **translation_into(language).fields)
    overruled = rulings.aggregate(last=Max("last_answer"))["last"] or 0
    # What was wrong for another source text may be right for this one.
    versions = Translation.every.filter(item=item_id, language=language, source_hash=source.text_hash()).in_bulk()
    return [
        error
        for answer, shown, errors in marking
        if answer > overruled and shown in versions
        for error in major_errors_left(errors, versions[shown].texts.rows(source), texts.rows(source))
    ]


@prepared
def _reviews(item: int, language: str) -> QuerySet[Assignment, tuple[Any, ...]]:
    """Return the reviews of a translation, surplus ones included: an objection needs no seat."""
    given = Assignment.objects.filter(
        unit__item=item, unit__language=language, answer__outcome=Answer.Outcome.ANSWERED, enrolment__excluded_at=None
    )
    reviews = given.filter(unit__study__kind_name__in=kinds_reviewing(Aspect.TRANSLATION)).order_by("answer")
    return reviews.values_list("enrolment__person", "answer", "translation", "answer__data")
