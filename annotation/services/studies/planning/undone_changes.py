"""When an earlier translation or set of images comes back, its reviews count again and nobody is asked twice."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from annotation.domain.facets import Facet
from annotation.models import Acceptance, Assignment, Decision, Item, Study, Translation, Unit
from annotation.services.db.batches import lists_by
from annotation.services.db.columns import among
from annotation.services.studies.seats import outcomes
from annotation.services.studies.seats.surplus import count_surplus
from annotation.services.studies.seats.units import sync_some


class _Review(NamedTuple):
    unit: int
    item: int
    shown: str
    """The hash of the version that the reviewer was shown."""
    applied: str | None
    """The hash of their own edit, if it was applied."""


def resume_reviews(studies: Mapping[int, Study], item_ids: Sequence[int], facet: Facet) -> set[int]:
    """Make each earlier round that reviewed the items' present version the current one. Return those units' ids."""
    units = Unit.objects.filter(item__in=item_ids, **({"language": facet.language} if facet.language else {}))
    if not units.filter(is_superseded=True).exists():
        return set()
    rounds = {unit.pk: unit for unit in units.order_by("round") if unit.study_id in studies}
    present, reviews = _present_hashes(item_ids, facet), _reviews(rounds, facet)
    fitting = {
        (rounds[pk].study_id, rounds[pk].item_id): rounds[pk]
        for pk, own in sorted(lists_by((each.unit, each) for each in reviews).items())
        if rounds[pk].is_superseded and all((each.applied or each.shown) == present.get(each.item) for each in own)
    }
    about = {"item__in": [item for _, item in fitting], **facet.fields}
    rulings = Decision.objects.filter(**about, ruling__in=(*Decision.ACCEPTING, Decision.Ruling.SEND_BACK))
    accepted = Acceptance.objects.filter(**about).values_list("item", "covers")
    sent_back = rulings.filter(ruling=Decision.Ruling.SEND_BACK).values_list("item", "covers")
    settled = {item for item, covers in [*accepted, *sent_back] if covers == present[item]}
    # Old votes must not accept what someone has since corrected, nor overturn what an adjudicator has decided.
    doubtful = {each.item for each in reviews if each.shown == present.get(each.item) and each.applied}
    doubtful -= {each.item for each in reviews if each.applied == present.get(each.item)}
    doubtful |= _edited_since(present, facet) | set(rulings.values_list("item", flat=True))
    current = {(unit.study_id, unit.item_id): unit for unit in rounds.values() if not unit.is_superseded}
    resumed = {
        place: unit for place, unit in fitting.items() if unit.item_id in settled or unit.item_id not in doubtful
    }
    for study, pairs in lists_by((place[0], (current[place], unit)) for place, unit in resumed.items()).items():
        go_back(studies[study], dict(pairs))
    _judge_again(studies, [unit for unit in resumed.values() if unit.item_id not in settled], facet)
    return {unit.pk for unit in resumed.values()}


def go_back(study: Study, earlier: Mapping[Unit, Unit]) -> None:
    """Put an earlier round in the place of each current unit. A round that nobody was shown is deleted."""
    for current, unit in earlier.items():
        current.is_superseded, unit.is_superseded = True, False
    ended, resumed = [unit.pk for unit in earlier], [unit.pk for unit in earlier.values()]
    Unit.objects.filter(pk__in=ended).update(is_superseded=True)
    Unit.objects.filter(pk__in=resumed).update(is_superseded=False)
    sync_some(study, ended + resumed)
    count_surplus(Unit.objects.filter(pk__in=resumed, is_askable=True))
    Unit.objects.filter(pk__in=ended, assignments=None).delete()


def _judge_again(studies: Mapping[int, Study], units: Sequence[Unit], facet: Facet) -> None:
    """Give the units the outcome that their answers call for. A dispute that the replacement ended opens again."""
    replaced = Decision.objects.filter(ruling=Decision.Ruling.REPLACED, **facet.fields)
    disputed = set(replaced.filter(disputes__unit__in=among(unit.pk for unit in units)).values_list("item", flat=True))
    # No adjudicator has weighed these answers.
    replaced.filter(item__in=disputed).update(last_answer=0)
    for unit in units:
        outcomes.judge_unit(studies[unit.study_id], unit, answers_changed=True)


def _present_hashes(item_ids: Sequence[int], facet: Facet) -> dict[int, str]:
    if facet.language:
        translations = Translation.objects.present().filter(item__in=item_ids, language=facet.language)
        return dict(translations.values_list("item", "covers"))
    return dict(Item.objects.filter(pk__in=item_ids).values_list("pk", "revision__illustrations_hash"))


def _reviews(unit_ids: Collection[int], facet: Facet) -> list[_Review]:
    hashes = (
        ("translation__covers", "applied_translation__covers")
        if facet.language
        else ("revision__illustrations_hash", "applied__illustrations_hash")
    )
    shown = Assignment.objects.filter(unit__in=among(unit_ids), shown_at__isnull=False)
    return list(map(_Review._make, shown.values_list("unit", "unit__item", *hashes)))


def _edited_since(present: Mapping[int, str], facet: Facet) -> set[int]:
    """Return the items whose present translation was once corrected by an edit in Earmark."""
    versions = Translation.objects.filter(item__in=list(present), language=facet.language).order_by("number")
    existed, edited = set(), set()
    for item, covers, is_edit in versions.values_list("item", "covers", "is_edit"):
        if covers == present[item]:
            existed.add(item)
        elif is_edit and item in existed:
            edited.add(item)
    return edited
