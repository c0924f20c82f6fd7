"""The directions of one instance stand or fall together. Callers hold the benchmark's lock."""

from dataclasses import replace
from typing import Any

from annotation.domain.item import Content
from annotation.models import Acceptance, Item
from annotation.services.access import Actor
from annotation.services.revisions import add_revision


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


def revise(actor: Actor, item: Item, content: Content, reason: str) -> None:
    """For a change that a review arrived at. Where the key was wrong, it was so in the other directions too."""
    old_key = item.current.content.key
    for other in other_directions(item) if content.key != old_key else ():
        theirs = other.current.content
        if theirs.key == old_key and any(option.id == content.key for option in theirs.options):
            rekeyed = replace(theirs, key=content.key, stray_key=None)
            add_revision(actor, other, rekeyed, f"With {item.source_id}: {reason}")
    add_revision(actor, item, content, reason)
