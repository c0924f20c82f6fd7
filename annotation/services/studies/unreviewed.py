"""What still needs review by people: questions, images and translations, and whether a study is asking them."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.domain.facets import ILLUSTRATIONS, Facet
from annotation.domain.item import Aspect
from annotation.kinds import kinds_reviewing
from annotation.kinds.base import Kind
from annotation.models import (
    Acceptance,
    Benchmark,
    Decision,
    Item,
    Purpose,
    Seat,
    Status,
    Study,
    Translation,
    TranslationState,
    Unit,
)
from annotation.models.status import item_statuses, translation_states
from annotation.services.items.browsing import translated_languages
from annotation.services.studies.selection import Candidate
from annotation.services.studies.workflows import workflow_of


def needs_review(facet: Facet) -> Q:
    """Return the condition that this facet of an item is ready for review, and is neither accepted nor disputed."""
    own = {"item": OuterRef("pk")}
    if facet.aspect == Aspect.TRANSLATION:
        # A reviewer can mend a translation that a finding blocks.
        waits = translation_states().is_in(TranslationState.NOT_REVIEWED)
        waits |= translation_states().is_in(TranslationState.BLOCKED)
        present = Translation.objects.present().filter(waits, **own, language=facet.language)
        return Q(Exists(present), ~Q(language=facet.language), is_dropped=False)
    is_unreviewed = item_statuses().is_in(Status.NOT_REVIEWED)
    if facet != ILLUSTRATIONS:
        return is_unreviewed
    images = {**own, "covers": OuterRef("revision__illustrations_hash"), **facet.fields}
    return Q(
        ~Q(revision__illustrations_hash=""),
        ~Exists(Acceptance.objects.filter(**images)),
        ~Exists(Decision.objects.filter(**images, ruling=Decision.Ruling.SEND_BACK)),
        is_unreviewed | item_statuses().is_in(Status.IMAGES_NOT_REVIEWED),
    )


def reviews_of(benchmark_id: int, facet: Facet) -> list[Study]:
    """Return the benchmark's studies whose answers can accept this facet, the newest first."""
    studies = Study.objects.filter(benchmark=benchmark_id, kind_name__in=kinds_reviewing(facet.aspect)).order_by("-pk")
    return [each for each in studies if workflow_of(each.kind).asks_items and not each.kind.alters_items(each.protocol)]


def is_being_asked(studies: list[Study], facet: Facet) -> Q:
    """Return the condition that one of these studies is not closed, and waits for answers about an item's facet."""
    running = [study.pk for study in studies if study.state != Study.State.CLOSED]
    units = Unit.every.filter(item=OuterRef("pk"), study__in=running, is_superseded=False, purpose=Purpose.RESULTS)
    units = units.filter(language=facet.language) if facet.language else units.filter(is_translated=False)
    open_seats = Seat.every.filter(unit=OuterRef("pk")).exclude(state=Seat.State.ANSWERED)
    # A unit gets its seats only when its media has been checked.
    return Q(Exists(units.filter(Q(Exists(open_seats)) | Q(is_askable=False))))


@dataclass(frozen=True)
class WhatIsLeft:
    by_language: Mapping[str, Set[int]]
    """The ids of the items that need review, by the language of their translation or else under an empty name."""

    @property
    def item_ids(self) -> set[int]:
        return set().union(*self.by_language.values())

    def among(self, queue: Sequence[Candidate]) -> list[Candidate]:
        ids = self.by_language
        return [each for each in queue if each.pk in ids.get("", ids.get(each.language, ()))]


def what_is_left(benchmark: Benchmark, kind: Kind, items: QuerySet[Item], languages: Sequence[str]) -> WhatIsLeft:
    """Find what this kind reviews of these items that needs review, and is not waiting for answers in a study."""
    found = {}
    for facet in workflow_of(kind).facets(languages):
        left = items.filter(needs_review(facet), ~is_being_asked(reviews_of(benchmark.pk, facet), facet))
        found[facet.language] = set(left.values_list("pk", flat=True))
    return WhatIsLeft(found)


def is_partly_reviewed(benchmark: Benchmark, kind: Kind) -> bool:
    """Return whether a study of this kind has accepted something, and other things are left for one to review."""
    if not Acceptance.objects.filter(unit__study__in=benchmark.studies.filter(kind_name=kind.name)).exists():
        return False
    return bool(what_is_left(benchmark, kind, benchmark.items.all(), translated_languages(benchmark)).item_ids)
