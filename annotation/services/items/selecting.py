"""Find the items of a selection."""

from collections.abc import Collection, Iterable
from functools import reduce
from operator import or_

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.checks import all_checks, all_set_checks
from annotation.domain.errors import Refusal
from annotation.domain.selection import Selection
from annotation.domain.text import counted, require_storable, searchable
from annotation.models import Benchmark, Item, Role, Status, Tag
from annotation.models.items import ItemQuerySet
from annotation.models.status import item_statuses
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.columns import among_texts
from annotation.services.items.browsing import accepted_translations, require_tag, tag_values
from annotation.services.items.findings import having_finding
from annotation.services.items.sources import source_named

MAX_CONDITIONS = 200
_MOST_NAMED = 5


def selected(benchmark: Benchmark, selection: Selection) -> ItemQuerySet:
    """Return the items that fit the selection now. Removed items are among them only if it names that status."""
    _require_usable(selection)
    items = benchmark.items.all()
    if selection.ids is not None:
        items = items.filter(source_id__in=among_texts(selection.ids))
    for word in searchable(selection.search).split()[:20]:
        items = items.filter(search_text__contains=word)
    if selection.statuses:
        items = items.filter(_any_of(map(item_statuses().is_in, dict.fromkeys(selection.statuses))))
    else:
        items = items.filter(is_removed=False)
    if selection.sources:
        items = items.filter(source_number__in=[source_named(benchmark, name).number for name in selection.sources])
    if selection.group:
        items = items.filter(group=selection.group)
    if selection.accepted_in:
        items = items.filter(
            Exists(accepted_translations().filter(item=OuterRef("pk"), language=selection.accepted_in))
        )
    if selection.findings:
        items = items.filter(_any_of(having_finding(benchmark, code) for code in dict.fromkeys(selection.findings)))
    for name, values in selection.values_by_tag().items():
        tags = Tag.objects.filter(item=OuterRef("pk"), name=name)
        has_value = Exists(tags.filter(value__in=[value for value in values if value is not None]))
        items = items.filter(has_value | ~Exists(tags.exclude(value="")) if None in values else has_value)
    return items


def listed_items(actor: Actor, benchmark: Benchmark, selection: Selection) -> ItemQuerySet:
    require_role(actor, benchmark.pk, Role.ADJUDICATOR)
    return selected(benchmark, selection).order_by("position")


def by_ids(items: QuerySet[Item]) -> Selection:
    return Selection(ids=tuple(dict.fromkeys(items.order_by("position").values_list("source_id", flat=True))))


def require_known(benchmark: Benchmark, selection: Selection) -> None:
    """Refuse a selection that names a tag, value, id, status or finding that does not exist, or that fits no item."""
    if not selection:
        return
    items = selected(benchmark, selection)
    for name, value in selection.tags:
        if value is None:
            require_tag(benchmark, name)
        elif not Tag.objects.filter(benchmark=benchmark, pair=Tag.pair_of(name, value)).exists():
            require_tag(benchmark, name)
            raise unknown_value(name, value, tag_values(benchmark).get(name, []))
    choices = {"status": Status.values, "finding": sorted({*all_checks(), *all_set_checks()})}
    for (what, known), given in zip(choices.items(), (selection.statuses, selection.findings), strict=True):
        if unknown := [each for each in given if each not in known]:
            raise Refusal(f"There is no {what} {unknown[0]!r}. Choose from: {', '.join(known)}.")
    if selection.ids is not None:
        named = benchmark.items.filter(source_id__in=among_texts(selection.ids))
        require_ids(selection.ids, set(named.values_list("source_id", flat=True)), benchmark.name)
    if not items.exists():
        raise Refusal(f"{benchmark.name} has no {selection.in_words()}. Choose other items.")


def unknown_value(name: str, value: str | None, known: Collection[str]) -> Refusal:
    values = f" Its values are: {', '.join(known)}." if known else ""
    return Refusal(f"No item has the tag {name} with the value {value!r}.{values}", field="only")


def require_ids(ids: Iterable[str], known: Collection[str], place: str) -> None:
    if unknown := [each for each in dict.fromkeys(ids) if each not in known]:
        named = ", ".join(repr(each[:100]) for each in unknown[:_MOST_NAMED])
        more = f" (and {counted(len(unknown) - _MOST_NAMED, 'other')})" * (len(unknown) > _MOST_NAMED)
        raise Refusal(
            f"{place} has no item with the id {named}{more}. "
            "Give one id on each line, exactly as the benchmark writes it, with no heading and no other column.",
            field="ids",
        )


def _require_usable(selection: Selection) -> None:
    listed = [
        *selection.statuses,
        *selection.findings,
        *selection.sources,
        *(f"{name}{value}" for name, value in selection.tags),
    ]
    if len(listed) > MAX_CONDITIONS:
        raise Refusal(f"A selection can name at most {MAX_CONDITIONS} tags, statuses and findings. List ids instead.")
    texts = [*listed, *(selection.ids or ()), selection.search, selection.group, selection.accepted_in]
    require_storable("".join(texts), "The search")


def _any_of(conditions: Iterable[Q]) -> Q:
    return reduce(or_, conditions, Q())
