"""Set a tag on many items. Each gets a revision that differs in that tag alone, so its reviews still hold."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.db.models import F, QuerySet

from annotation.domain.errors import BadRecord, Refusal
from annotation.domain.item import Content
from annotation.domain.progress import Progress, no_progress
from annotation.domain.text import comparable, counted, require_storable, tidy
from annotation.formats.shapes import SourceRecord
from annotation.formats.values import is_blank
from annotation.models import Benchmark, Item, Revision, Role, Tag
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.columns import among
from annotation.services.db.locks import in_short_transactions
from annotation.services.db.rows import WORTH_ANALYSING, analyse, insert, insert_numbered, update_numbers
from annotation.services.items.announcements import ItemChange, ItemEvent, announce
from annotation.services.items.browsing import tag_names, tag_values
from annotation.services.items.revisions import Derived
from annotation.services.items.sources import sources_of

MAX_NAME_LENGTH, MAX_VALUE_LENGTH = 80, 200

TagValues = Mapping[str, Sequence[int]]
"""By value, the ids of the items that are to have it. An empty value takes the tag away."""


def clean_tag(benchmark: Benchmark, name: str, value: str) -> tuple[str, str]:
    """Return a tag and a value without stray spaces, and spelled as the benchmark has them if it does."""
    name, value = (tidy(require_storable(text, "The tag")) for text in (name, value))
    if not name or "=" in name:
        raise Refusal("Give the tag a name without the sign =, such as topic.")
    if len(name) > MAX_NAME_LENGTH or len(value) > MAX_VALUE_LENGTH:
        raise Refusal(f"A tag's name can have {MAX_NAME_LENGTH} characters at most, and its value {MAX_VALUE_LENGTH}.")
    name = _spelled_as(name, list(tag_names(benchmark)))
    return name, _spelled_as(value, tag_values(benchmark).get(name, []))


def _spelled_as(text: str, known: Sequence[str]) -> str:
    return text if text in known else next((each for each in known if comparable(each) == comparable(text)), text)


def plan_tag(actor: Actor, benchmark: Benchmark, items: QuerySet[Item], name: str, value: str) -> tuple[str, TagValues]:
    """Check that the items can take a tag, and return what `set_tag` needs."""
    require_role(actor, benchmark.pk, Role.OWNER)
    name, value = clean_tag(benchmark, name, value)
    values = {value: list(items.filter(is_removed=False).order_by("position").values_list("pk", flat=True))}
    require_room(benchmark, name, values)
    return name, values


def require_room(benchmark: Benchmark, name: str, values: TagValues) -> None:
    """Refuse a tag that would overwrite another field of the items' records, or that its own field cannot hold."""
    sources = sources_of(benchmark)
    for value, ids in values.items():
        tried = set()
        rows = (
            benchmark.items.present()
            .filter(pk__in=among(ids))
            .values_list("source_number", "source_file", "source", "source_data")
        )
        for number, file, text, data in rows.iterator():
            shape = sources[number - 1].shape
            is_in_file = name in dict(data["tags"]) or not is_blank(shape.layouts[file].parse(text).get(name))
            # The records of one file are alike, and trying each would take minutes.
            if is_in_file and (number, file) not in tried:
                tried.add((number, file))
                content = Content.from_json(data)
                record = SourceRecord(file, text, [option.id for option in content.options])
                try:
                    shape.require_expressible(replace(content, tags={name: value or "-"}), record)
                except BadRecord as error:
                    raise Refusal(
                        f"{file} already uses {name!r} in a way that cannot take the value {value!r}. "
                        "Choose another name for the tag."
                    ) from error


def set_tag(
    actor: Actor, benchmark: Benchmark, name: str, values: TagValues, reason: str = "", progress: Progress = no_progress
) -> int:
    """Set a tag in short transactions, passing over the items that have it so already. Return how many changed."""
    require_role(actor, benchmark.pk, Role.OWNER)
    wanted, changed, done = sorted((pk, value) for value, ids in values.items() for pk in ids), Counter[str](), 0
    reason = require_storable(reason, "The reason", "reason").strip() or f"Set the tag {name}"

    def change(batch: list[tuple[int, str]]) -> None:
        nonlocal done
        changed.update(_retag(actor, benchmark, name, dict(batch), reason))
        progress("Tagging items", done := done + len(batch), len(wanted))

    in_short_transactions(benchmark.pk, wanted, change, most=500)
    if changed.total() >= WORTH_ANALYSING:
        analyse(Tag, Revision)
    return changed.total()


def _retag(actor: Actor, benchmark: Benchmark, name: str, values: Mapping[int, str], reason: str) -> Counter[str]:
    """Write one batch's revisions by the set. Nothing that is derived from an item's texts or media changes."""
    revisions = Revision.objects.filter(pk__in=Item.objects.present().filter(pk__in=values).values("revision"))
    columns = ("item", "number", "data", F("item__source_data"), *Derived._fields)
    rows, uses, changed = [], [], {}
    for item, number, data, source_data, *derived in revisions.values_list(*columns):
        tags = dict(data["tags"])
        if tags.get(name, "") == values[item]:
            continue
        tags[name] = changed[item] = values[item]
        # A tag that the file gives is left blank, since a new version would bring back one that was missing.
        if not tags[name] and name not in dict(source_data["tags"]):
            del tags[name]
        uses.append(Content.from_json(data).assets())
        rows.append((item, number + 1, json.dumps(data | {"tags": list(tags.items())}), *derived))
    if not rows:
        return Counter()
    names, signature = ("item", "number", "data", *Derived._fields), actor.signature(benchmark.pk)
    ids = insert_numbered(Revision, names, rows, reason=reason, **signature)
    used = [(pk, asset) for pk, assets in zip(ids, uses, strict=True) for asset in assets]
    insert(Revision.assets.through, ("revision", "asset"), used)
    update_numbers(Item, ["revision"], list(zip(ids, changed, strict=True)))
    Tag.objects.filter(item__in=changed, name=name).delete()
    tagged = [(item, value, Tag.pair_of(name, value)) for item, value in changed.items() if value]
    insert(Tag, ("item", "value", "pair"), tagged, name=name, benchmark=benchmark)
    counts = Counter(changed.values())
    said = ", ".join(f"{value or '(none)'} on {counted(number, 'item')}" for value, number in counts.items())
    log.record(actor, log.Action.EDIT, benchmark, f"Set the tag {name}: {said}", reason=reason)
    announce(ItemChange(ItemEvent.RETAGGED, benchmark.pk, list(changed), actor, reason))
    return counts
