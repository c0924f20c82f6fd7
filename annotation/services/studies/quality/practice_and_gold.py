"""Choose a study's practice and gold items. Nobody who sees one can answer its group, which leaves the queue."""

from collections.abc import Sequence

from django.db.models import Q

from annotation.domain.errors import Refusal
from annotation.domain.option_order import ties_of
from annotation.domain.text import clean_long_text, counted, require_storable
from annotation.models import Assignment, Dispute, Item, KnownItem, Purpose, Role, Safeguards, Seat, Study, Unit
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, found, require_role
from annotation.services.db.locks import lock_study
from annotation.services.studies.quality.marking_again import lift_stops_resting_on
from annotation.services.studies.quality.safeguards import MAX_TEXT_LENGTH, require_right_answers
from annotation.services.studies.seats import gold_scheduling
from annotation.services.studies.seats.units import rewind, sync_study
from annotation.stats.sampling import seeded_order

MAX_KNOWN = 1000


def add(actor: Actor, study: Study, purpose: str, ids: Sequence[str] = (), draw: int = 0) -> list[KnownItem]:
    """Make practice or gold items, all or none: those with these ids, and `draw` more drawn by the study's seed."""
    require_role(actor, study.benchmark_id, Role.OWNER)
    require_right_answers(study)
    ids = list(dict.fromkeys(filter(None, (require_storable(each, "An id", "ids").strip() for each in ids))))
    if purpose not in (Purpose.PRACTICE, Purpose.GOLD):
        raise Refusal("Choose practice or gold.", field="purpose")
    if draw < 0 or not (ids or draw):
        raise Refusal("Give the ids of items, or a number of items to choose at random.", field="ids")
    with lock_study(study):
        if study.known_items.count() + len(ids) + draw > MAX_KNOWN:
            raise Refusal(f"A study can have at most {MAX_KNOWN:,} practice and gold items.", field="ids")
        Safeguards.objects.get_or_create(study=study)
        added = [_add(study, _checked(study, each), purpose) for each in ids]
        added += [_add(study, item, purpose) for item in _drawn(study, draw)]
        if not study.units.exists():
            raise Refusal(
                "The study would have no ordinary item left to answer. Choose fewer practice and gold items.",
                field="ids",
            )
        changes = ((known.item, f"Made a {purpose} item") for known in added)
        log.record_for_items(actor, log.Action.EDIT, changes, "", study=study)
    return added


def explain(actor: Actor, study: Study, source_id: str, explanation: str) -> None:
    require_role(actor, study.benchmark_id, Role.OWNER)
    with lock_study(study):
        known = _known(study, source_id)
        if known.purpose != Purpose.PRACTICE:
            raise Refusal(f"{source_id!r} is a gold item. Only practice items give feedback.")
        known.save_with(explanation=clean_long_text(explanation, "An explanation", "explanation", MAX_TEXT_LENGTH))


def remove(actor: Actor, study: Study, source_id: str) -> bool:
    """Stop using a practice or gold item. Return False if someone has seen it: it is then retired, and stays out."""
    require_role(actor, study.benchmark_id, Role.OWNER)
    with lock_study(study):
        known = _known(study, source_id)
        what = f"No longer a {known.purpose} item"
        log.record_for_items(actor, log.Action.EDIT, [(known.item, what)], "", study=study)
        units = Unit.every.filter(study=study, item=known.item, purpose=known.purpose)
        if Assignment.every.filter(unit__in=units, shown_at__isnull=False).exists():
            known.save_with(is_retired=True)
            lift_stops_resting_on(actor, known)
            return False
        units.delete()
        known.delete()
        _return_to_queue(study, known.item.group_number)
    return True


def set_aside(study: Study) -> int:
    """Count the items that the study was made with, and no longer asks for its results."""
    return Unit.every.filter(study=study, purpose=Purpose.ASIDE).values("item").distinct().count()


def _known(study: Study, source_id: str) -> KnownItem:
    known = study.known_items.filter(item__source_id=require_storable(source_id, "The id"))
    return found(known, f"{source_id!r} is not a practice or gold item of {study.name}.")


def _checked(study: Study, source_id: str) -> Item:
    items = study.benchmark.items.filter(source_id=source_id)
    if (item := items.select_related("revision").first()) is None:
        raise Refusal(f"{study.benchmark.name} has no item with the id {source_id!r}.", field="ids")
    faults = (
        (
            not gold_scheduling.scorable(study).contains(item),
            "has no key, is dropped, has a blocking finding, or has media that is not checked yet",
        ),
        (not _suits(study, item), "cannot be asked under this study's protocol"),
        (
            items.filter(_group_is_known(study)).exists(),
            "is already a practice or gold item, or is in the same group as one",
        ),
        (
            items.filter(_group_was_shown(study)).exists(),
            "has already been shown in this study as an ordinary item, or another item of its group has",
        ),
    )
    for is_so, fault in faults:
        if is_so:
            raise Refusal(f"{source_id!r} {fault}. Choose another item.", field="ids")
    return item


def _drawn(study: Study, number: int) -> list[Item]:
    """Draw items, first from outside the study, which then loses nothing. A disputed item is never drawn."""
    if not number:
        return []
    items = gold_scheduling.scorable(study).filter(~_group_is_known(study), ~_group_was_shown(study))
    items = items.exclude(pk__in=Dispute.objects.filter(decision=None).values("item"))
    for language in study.languages_asked():
        items = items.filter(gold_scheduling.worded_in(study, [language]))
    asked = set(study.units.values_list("item__group_number", flat=True))
    is_asked = {name: group in asked for name, group in items.values_list("source_id", "group_number")}
    drawn: dict[int, Item] = {}
    for source_id in sorted(seeded_order(is_asked, study.seed, "known items"), key=is_asked.__getitem__):
        item = study.benchmark.items.select_related("revision").get(source_id=source_id)
        if _suits(study, item):
            drawn.setdefault(item.group_number, item)
        if len(drawn) == number:
            return list(drawn.values())
    raise Refusal(
        f"Only {counted(len(drawn), 'item')} can be chosen at random, so ask for fewer. Each needs a key "
        "that is not disputed, a text in every language of the study, and a group that the study has not "
        "shown yet.",
        field="draw",
    )


def _suits(study: Study, item: Item) -> bool:
    content, has_video = item.current.content, item.current.assets.filter(type="video").exists()
    return study.kind.suits(content, ties_of(content, item.language), has_video, study.protocol)


def _group_is_known(study: Study) -> Q:
    return Q(group_number__in=study.known_items.values("item__group_number"))


def _group_was_shown(study: Study) -> Q:
    shown = Assignment.objects.filter(enrolment__study=study, shown_at__isnull=False)
    return Q(group_number__in=shown.values("unit__item__group_number"))


def _add(study: Study, item: Item, purpose: str) -> KnownItem:
    units = list(study.units.filter(item__benchmark=item.benchmark_id, item__group_number=item.group_number))
    Seat.objects.filter(unit__in=units).delete()
    rewind(study.enrolments.filter(ahead__unit__in=units))
    Assignment.objects.filter(unit__in=units).delete()
    Unit.objects.filter(pk__in=[unit.pk for unit in units]).update(purpose=Purpose.ASIDE, is_askable=False)
    return study.known_items.create(item=item, purpose=purpose)


def _return_to_queue(study: Study, group_number: int) -> None:
    units = Unit.every.filter(study=study, purpose=Purpose.ASIDE, item__group_number=group_number)
    items = list(units.values_list("item", flat=True))
    units.update(purpose=Purpose.RESULTS)
    sync_study(study, items)
