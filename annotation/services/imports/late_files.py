"""Keep models' outputs counting when an item's missing files arrive. The models had those files all along."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.db.models import OuterRef, Subquery

from annotation.domain.item import Content
from annotation.models import Item, Output, Revision
from annotation.services.db.batches import batches


def missing_paths(content: Content) -> set[str]:
    return {media.path for media in content.all_media() if media.asset is None}


def revisions_lacking_files(contents: Mapping[int, Content]) -> list[int]:
    """Return the revisions that ask what their item's new content asks, but lack files. `contents` is by item id."""
    revisions = Revision.objects.filter(item__in=list(contents)) if contents else ()
    return [each.pk for each in revisions if _lacks_only_files(each.content, contents[each.item_id])]


def move_outputs(revision_ids: Sequence[int]) -> None:
    """Move these revisions' outputs to their items' present revisions."""
    present = Subquery(Item.every.filter(pk=OuterRef("item")).values("revision"))
    for batch in batches(revision_ids):
        Output.every.filter(revision__in=batch).update(revision=present)


def _lacks_only_files(old: Content, new: Content) -> bool:
    missing = missing_paths(old)
    without = new.map_media(lambda media: replace(media, asset=None) if media.path in missing else media)
    return without != new and _as_asked(without) == _as_asked(old)


def _as_asked(content: Content) -> tuple[str, str, list[str]]:
    return content.question_hash(), content.illustrations_hash(), [option.id for option in content.options]
