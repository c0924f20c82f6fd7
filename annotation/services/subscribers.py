"""What happens when `items` announces a change: which events each subscriber takes, in the order in which they run."""

from collections.abc import Callable

from annotation.domain.facets import ILLUSTRATIONS
from annotation.models import Translation, Unit
from annotation.services.images.image_states import carry_over
from annotation.services.items.announcements import ItemChange, ItemEvent
from annotation.services.studies.planning.following import follow_items
from annotation.services.studies.planning.joining import join_open_studies
from annotation.services.studies.planning.overtaken import replace_overtaken_units
from annotation.services.studies.planning.rounds import return_to_review
from annotation.services.studies.quality.marking_again import lift_stops_for_dropped, mark_again
from annotation.services.studies.seats.surplus import count_surplus
from annotation.services.studies.seats.units import sync_units
from annotation.services.translations.translation_findings import refresh_translation_findings

SUBSCRIBERS: list[tuple[set[ItemEvent], Callable[[ItemChange], None]]] = [
    # Findings come before units, because they decide whether a unit can be asked.
    (
        {ItemEvent.EDITED},
        lambda c: refresh_translation_findings(c.benchmark_id, Translation.objects.filter(item__in=c.item_ids)),
    ),
    (
        {ItemEvent.EDITED, ItemEvent.REVIEWED},
        lambda c: None if c.is_from_review else follow_items(c.benchmark_id, c.item_ids),
    ),
    ({ItemEvent.REVIEWED}, lambda c: replace_overtaken_units(c.item_ids)),
    (
        {ItemEvent.RETAGGED, ItemEvent.RECHECKED, ItemEvent.RESTORED},
        lambda c: join_open_studies(c.benchmark_id, c.item_ids),
    ),
    (
        {
            ItemEvent.EDITED,
            ItemEvent.REVIEWED,
            ItemEvent.IMPORTED,
            ItemEvent.RETAGGED,
            ItemEvent.RECHECKED,
            ItemEvent.DROPPED,
            ItemEvent.RESTORED,
        },
        lambda c: sync_units(c.item_ids),
    ),
    # Surplus answers come after units, because they need the seats that were opened.
    ({ItemEvent.RESTORED}, lambda c: count_surplus(Unit.objects.filter(item__in=c.item_ids, is_askable=True))),
    ({ItemEvent.EDITED, ItemEvent.IMPORTED}, lambda c: mark_again(c.actor, c.benchmark_id, c.item_ids)),
    ({ItemEvent.DROPPED}, lambda c: lift_stops_for_dropped(c.actor, c.benchmark_id, c.item_ids)),
    ({ItemEvent.IMAGES_WILL_CHANGE}, lambda c: carry_over(c.item_ids, c.content_after)),
    (
        {ItemEvent.IMAGES_CHANGED},
        lambda c: return_to_review(c.actor, c.benchmark_id, c.item_ids, ILLUSTRATIONS, c.reason),
    ),
]
