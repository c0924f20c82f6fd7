"""Count and list benchmarks and their items."""

import json
from collections.abc import Mapping

from django.db import connection
from django.db.models import Count, F, QuerySet

from annotation.checks import all_checks, all_set_checks
from annotation.checks.translation import all_translation_checks
from annotation.domain.errors import Refusal
from annotation.domain.findings import Check, SetCheck
from annotation.domain.text import unstorable
from annotation.domain.translations import TranslationCheck
from annotation.models import Benchmark, Item, Job, Role, Status, Tag, Translation, TranslationState
from annotation.models.items import ItemQuerySet
from annotation.services.accounts.access import Actor
from annotation.services.db.django_internals import sql_of
from annotation.services.db.rows import run_sql
from annotation.services.items.findings import item_finding_counts, skews_of
from annotation.services.items.tag_pairs import one_of_each_pair

MAX_TAG_VALUES = 100
AnyCheck = Check | SetCheck | TranslationCheck


def benchmarks_of(actor: Actor) -> QuerySet[Benchmark]:
    staffed = [person.benchmark_id for person in actor.people if person.role != Role.ANNOTATOR]
    return (Benchmark.objects.all() if actor.is_admin else Benchmark.objects.filter(pk__in=staffed)).order_by("-pk")


def status_counts(items: ItemQuerySet) -> dict[Status, int]:
    counts = dict(items.present().order_by().with_status().values_list("status").annotate(Count("pk")))
    return {status: counts[status] for status in reversed(Status) if status in counts}


def status_of(item: Item) -> Status:
    return Status(Item.objects.with_status().get(pk=item.pk).status)


def finding_counts(benchmark: Benchmark) -> dict[str, int]:
    return item_finding_counts(benchmark) | {check.id: skew.items for check, skew in skews_of(benchmark)}


def described(counts: Mapping[str, int]) -> list[tuple[AnyCheck, int]]:
    known: dict[str, AnyCheck] = {**all_translation_checks(), **all_checks(), **all_set_checks()}
    return [(known[code], count) for code, count in counts.items()]


def require_tag(benchmark: Benchmark, name: str) -> None:
    if unstorable(name) or not Tag.objects.filter(item__benchmark=benchmark, name=name).exists():
        raise Refusal(f"No item has the tag {name!r}. The tags are: {', '.join(tag_names(benchmark)) or 'none'}.")


def tag_names(benchmark: Benchmark) -> dict[str, int]:
    """Return each tag with its number of values, in the file's order."""
    return {name: different for name, different, _ in _tags_in(benchmark)}


def _tags_in(benchmark: Benchmark) -> list[tuple[str, int, str | None]]:
    """Return each tag, its number of values and, unless they are too many, a JSON list of them."""
    sql, params = sql_of(one_of_each_pair(benchmark.pk).values("name", "value", earliest=F("pk")))
    listed = "json_group_array(value)" if connection.vendor == "sqlite" else "json_agg(value)::text"
    columns = f"name, count(*), CASE WHEN count(*) <= {MAX_TAG_VALUES} THEN {listed} END"
    return run_sql(f"SELECT {columns} FROM ({sql}) AS pairs GROUP BY name ORDER BY min(earliest)", params)


def breakdown_tags(benchmark: Benchmark) -> dict[str, int]:
    """Return the tags that have more than one value, and few enough for a table."""
    return {name: values for name, values in tag_names(benchmark).items() if 1 < values <= MAX_TAG_VALUES}


def default_tag(tags: Mapping[str, int], preferred: str) -> str:
    """Return the preferred tag, or else the one with the fewest values among those with more than two."""
    return preferred or min((tag for tag in tags if 2 < tags[tag] <= MAX_TAG_VALUES), key=tags.__getitem__, default="")


def tag_values(benchmark: Benchmark) -> dict[str, list[str]]:
    """Return the values of each tag that has few enough to be chosen from a list."""
    return {name: sorted(json.loads(values)) for name, _, values in _tags_in(benchmark) if values}


def languages_of(benchmark: Benchmark) -> list[str]:
    return sorted(benchmark.items.values_list("language", flat=True).distinct())


def translated_languages(benchmark: Benchmark) -> list[str]:
    present = Translation.objects.present().filter(item__benchmark=benchmark, item__is_removed=False)
    return sorted(present.values_list("language", flat=True).distinct())


def validated_translations(benchmark: Benchmark, items: ItemQuerySet | None = None) -> dict[str, int]:
    """Count, by language, the items that are validated in it through a translation."""
    if not (languages := translated_languages(benchmark)):
        return {}
    validated = (benchmark.items.all() if items is None else items).in_status(Status.VALIDATED)
    accepted = accepted_translations().filter(item__in=validated.values("pk"))
    counts = dict(accepted.values_list("language").annotate(Count("pk")))
    return {language: counts.get(language, 0) for language in languages}


def accepted_translations() -> QuerySet[Translation]:
    return Translation.objects.present().with_state().filter(state=TranslationState.ACCEPTED)


def unfinished_probe(benchmark: Benchmark) -> Job | None:
    if not benchmark.items.filter(awaits_probe=True).exists():
        return None
    return benchmark.jobs.filter(kind=Job.Kind.PROBE).order_by("created_at").last()
