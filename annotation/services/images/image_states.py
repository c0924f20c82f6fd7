"""Where each of a benchmark's illustrations stands. Like an item's status, it is derived on every read."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from django.db import models
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation.checks import all_checks
from annotation.checks.similar_images import similar_pairs
from annotation.domain.facets import ILLUSTRATIONS
from annotation.domain.findings import Subject
from annotation.domain.illustrations import Illustration, illustrations_of, new_since
from annotation.domain.item import Content
from annotation.domain.marks import REASONS, ImageMark, marks_in
from annotation.kinds import kinds_reviewing
from annotation.models import (
    Acceptance,
    Answer,
    Asset,
    Assignment,
    Benchmark,
    Dispute,
    Finding,
    Item,
    SentBack,
    Unit,
)
from annotation.services.db.batches import batches
from annotation.services.db.locks import require_lock
from annotation.services.items.assets import assets_of
from annotation.services.studies.seats.responses import responses_with

FINDINGS = ("blank-image", "tiny-image", "similar-images", "missing-media", "broken-media")


class ImageState(models.TextChoices):
    """The state of an illustration. An image has the first that applies."""

    ACCEPTED = "accepted", "Accepted"
    SENT_BACK = "sent-back", "Sent back"
    MARKED = "marked", "Marked as faulty"
    NEW = "new", "Changed after review"
    UNMARKED = "unmarked", "No fault marked"
    WAITING = "waiting", "Not reviewed"


@dataclass(frozen=True)
class ImageStanding:
    item: Item
    image: Illustration
    asset: Asset | None
    state: ImageState
    marks: Sequence[ImageMark]
    """The reviewers' marks that wait for a decision."""
    sent_back: SentBack | None
    findings: Sequence[str]

    @property
    def is_to_regenerate(self) -> bool:
        """Whether the image was marked or sent back, and has no replacement for the adjudicator to choose."""
        return bool(self.sent_back or self.marks) and not any(mark.replacement for mark in self.marks)

    @property
    def reasons(self) -> list[str]:
        given = {reason for each in (self.sent_back, *self.marks) if each for reason in each.reasons}
        return [reason for reason in REASONS if reason in given]

    @property
    def notes(self) -> list[str]:
        notes = [*(self.sent_back.notes if self.sent_back else ()), *(mark.note for mark in self.marks)]
        return list(dict.fromkeys(filter(None, notes)))

    @property
    def finding_titles(self) -> list[str]:
        return [all_checks()[code].title for code in self.findings]


def pictured(items: QuerySet[Item]) -> QuerySet[Item]:
    return items.filter(is_dropped=False).exclude(revision__illustrations_hash="")


def having_state() -> dict[str, Q]:
    """Return, for each state, a filter for the items that have an image in that state."""
    own, as_it_is = {"item": OuterRef("pk")}, {"covers": OuterRef("revision__illustrations_hash")}
    disputed = Q(Exists(Dispute.objects.filter(**own, **ILLUSTRATIONS.fields, decision=None)))
    accepted = Q(Exists(Acceptance.objects.filter(**own, **ILLUSTRATIONS.fields, **as_it_is))) & ~disputed
    sent_back = Q(Exists(SentBack.objects.filter(**own, **as_it_is))) & ~accepted
    returned = Q(Exists(_returned().filter(**own))) & ~accepted & ~disputed
    return {
        ImageState.ACCEPTED: accepted,
        ImageState.SENT_BACK: sent_back,
        ImageState.MARKED: disputed,
        ImageState.NEW: returned,
        ImageState.WAITING: ~accepted & ~disputed & ~sent_back & ~returned,
    }


def in_state(items: QuerySet[Item], state: str) -> QuerySet[Item]:
    """Return the illustrated items with an image in this state (any, if empty), ready for `standings_of`."""
    having = having_state().get(state, Q(pk=None)) if state else Q()
    return pictured(items.filter(having)).select_related("revision").defer("source", "source_data").order_by("position")


def standings_where(benchmark: Benchmark, wanted: Q) -> Iterator[ImageStanding]:
    items = in_state(benchmark.items.filter(wanted), "")
    return (each for batch in batches(items) for each in standings_of(batch))


def state_counts(benchmark: Benchmark) -> dict[ImageState, int]:
    """Count the items with an image in each state. An item can count in several. Empty if none has illustrations."""
    counts = {ImageState(state).name: Count("pk", filter=having) for state, having in having_state().items()}
    found = pictured(benchmark.items.all()).aggregate(**counts)
    return {ImageState[name]: count for name, count in found.items()} if any(found.values()) else {}


def finding_counts(benchmark: Benchmark) -> dict[str, int]:
    found = Finding.objects.filter(item__in=pictured(benchmark.items.all()), code__in=FINDINGS, is_dismissed=False)
    return dict(found.values_list("code").annotate(Count("pk")).order_by("code"))


def narrowed(standings: Sequence[ImageStanding], state: str, finding: str) -> list[ImageStanding]:
    """Keep the images that match the filter. Where none of an item's does, as for a clip's finding, keep them all."""
    fitting = [each for each in standings if state in ("", each.state) and finding in ("", *each.findings)]
    spoken_for, kept = {each.item for each in fitting}, set(map(id, fitting))
    return [each for each in standings if id(each) in kept or each.item not in spoken_for]


def standings_of(items: Sequence[Item]) -> list[ImageStanding]:
    """Return the standing of every image in one batch of items, whose revisions must be loaded."""
    accepted = set(Item.objects.filter(having_state()[ImageState.ACCEPTED], pk__in=[i.pk for i in items]).only("pk"))
    disputes = Dispute.objects.filter(item__in=items, decision=None, **ILLUSTRATIONS.fields)
    disputed, marks = set(disputes.values_list("item", flat=True)), _marks_in(disputes)
    sent = {(row.item_id, row.covers, row.spot): row for row in SentBack.objects.filter(item__in=items)}
    earlier = {unit.item_id: unit.earlier for unit in _returned().filter(item__in=items).select_related("earlier")}
    open_findings = Finding.objects.filter(item__in=items, code__in=FINDINGS, is_dismissed=False)
    findings, assets = set(open_findings.values_list("item", "code")), assets_of(i.current.content for i in items)
    standings = []
    for item in items:
        content, before = item.current.content, earlier.get(item.pk)
        images = illustrations_of(content)
        returned = {image.spot: sent.get((item.pk, item.current.illustrations_hash, image.spot)) for image in images}
        new = new_since(before.content if before else None, content) if item.pk not in disputed else set()
        noticed = set(_noticed(item, assets, (item.pk, "similar-images") in findings))
        for image in images:
            sent_back, against = None if item in accepted else returned[image.spot], marks[item.pk, image.identity]
            conditions = {
                ImageState.ACCEPTED: item in accepted,
                ImageState.SENT_BACK: sent_back,
                ImageState.MARKED: against,
                ImageState.NEW: image.spot in new,
                ImageState.UNMARKED: item.pk in disputed or any(returned.values()) or before,
            }
            state = next((state for state, assignments in conditions.items() if assignments), ImageState.WAITING)
            codes = [code for code in FINDINGS if (image.spot, code) in noticed and (item.pk, code) in findings]
            standings.append(
                ImageStanding(item, image, assets.get(image.media.identity), state, against, sent_back, codes)
            )
    return standings


def note_sent_back(item: Item, content: Content, wanted: Sequence[ImageStanding], notes: Mapping[str, str]) -> None:
    """Record these, and no others, as the item's images to regenerate."""
    require_lock(item.benchmark_id)
    item.sent_back.all().delete()
    SentBack.objects.bulk_create(
        SentBack(
            item=item,
            covers=content.illustrations_hash(),
            spot=each.image.spot,
            reasons=each.reasons,
            notes=list(dict.fromkeys(filter(None, [notes.get(each.image.spot), *each.notes]))),
        )
        for each in wanted
    )


def carry_over(item_ids: Sequence[int], content_after: Callable[[Item], Content]) -> None:
    """Keep marked or sent-back images that a coming revision keeps as sent back, since its round ends their dispute."""
    own = {"item": OuterRef("pk")}
    is_disputed = Exists(Dispute.objects.filter(**own, decision=None, **ILLUSTRATIONS.fields))
    contested = Item.objects.filter(is_disputed | Exists(SentBack.objects.filter(**own))).select_related("revision")
    for items in filter(None, (list(contested.filter(pk__in=batch)) for batch in batches(item_ids))):
        wanted = [each for each in standings_of(items) if each.sent_back or each.marks]
        for item in items:
            content = content_after(item)
            staying = {(image.spot, image.media.identity) for image in illustrations_of(content)}
            kept = [e for e in wanted if e.item is item and (e.image.spot, e.image.media.identity) in staying]
            note_sent_back(item, content, kept, {})


def _returned() -> QuerySet[Unit]:
    reviews = kinds_reviewing(ILLUSTRATIONS.aspect)
    return Unit.objects.filter(study__kind_name__in=reviews, is_superseded=False, round__gt=1)


def _marks_in(disputes: QuerySet[Dispute]) -> Mapping[tuple[int, object], list[ImageMark]]:
    """Return the marks behind these disputes, by item and the image's identity."""
    found: dict[tuple[int, object], list[ImageMark]] = defaultdict(list)
    # Surplus answers too, since their marks open disputes.
    reviews = Assignment.objects.filter(
        unit__in=disputes.values("unit"), answer__outcome=Answer.Outcome.ANSWERED, enrolment__excluded_at=None
    )
    for response in responses_with(reviews.values_list("answer", flat=True)).values():
        marks = marks_in(response.data)
        for image in illustrations_of(response.content):
            found[response.item, image.identity] += [marks[image.spot]] if image.spot in marks else []
    return found


def _noticed(item: Item, assets: Mapping[str, Asset], has_similar: bool) -> Iterator[tuple[str, str]]:
    """Yield (spot, code) for each image that a finding could be about. A stored finding names only its item."""
    content = item.current.content
    likenesses = {pk: bytes(assets[pk].likeness) for pk in content.assets()} if has_similar else {}
    pairs = similar_pairs(Subject(content, likenesses=likenesses)) if has_similar else ()
    alike = {(n, content.options[n].media[m]) for one, other, _ in pairs for n, m in (one, other)}
    for image in illustrations_of(content):
        asset = assets.get(image.media.identity)
        faults = ["missing-media"] if asset is None else ["broken-media"] if asset.fault else list(asset.warnings)
        for code in faults + ["similar-images"] * ((image.position, image.media) in alike):
            yield image.spot, code
