"""The directions of one instance stand or fall together. Callers hold the benchmark's lock."""

from typing import Any

from annotation.models import Acceptance, Item


def other_directions(item: Item) -> list[Item]:
    """None where they do not line up, since they may then be different questions."""
    if not item.direction or item.misalignment:
        return []
    members = Item.objects.present().filter(
        benchmark=item.benchmark_id, group_number=item.group_number, misalignment=""
    )
    return list(members.exclude(pk=item.pk).exclude(direction="").select_related("revision").order_by("position"))


def accept(item: Item, aspect: str, covers: str, **source: Any) -> None:
    """Each direction is accepted as it stands now, so that a later edit reopens that one."""
    rows = [Acceptance(item=item, aspect=aspect, covers=covers, **source)]
    others = other_directions(item)
    if others and covers == item.current.question_hash:
        # A direction that has come to have another key is no longer vouched for by this one.
        agreeing = (other for other in others if other.current.content.key == item.current.content.key)
        rows += [Acceptance(item=o, aspect=aspect, covers=o.current.question_hash, **source) for o in agreeing]
    Acceptance.objects.bulk_create(rows)
