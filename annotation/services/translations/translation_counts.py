"""How many items have each finding, their translations' included: as stored, or as a dry run expects."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from django.db.models import Count, QuerySet

from annotation.domain.translations import Pairing
from annotation.models import Benchmark, Finding, Translation, TranslationFinding
from annotation.services.items.browsing import finding_counts
from annotation.services.translations import translation_memory
from annotation.services.translations.translation_findings import found_in, glossary_of
from annotation.services.translations.translations import NewTranslation

Expected = dict[tuple[str, str], Pairing]
"""The translations that there would be, by the item's id in its file and the language."""


def open_findings(benchmark: Benchmark) -> QuerySet[TranslationFinding]:
    """Return the undismissed findings of fresh translations. Those of a stale one are about another text."""
    fresh = Translation.objects.fresh().filter(item__benchmark=benchmark, item__is_dropped=False)
    return TranslationFinding.objects.filter(translation__in=fresh, is_dismissed=False)


def items_with_findings(benchmark: Benchmark, languages: Collection[str] | None = None) -> dict[str, int]:
    findings = open_findings(benchmark)
    findings = findings if languages is None else findings.filter(translation__language__in=languages)
    return dict(findings.values_list("code").annotate(Count("translation__item", distinct=True)).order_by("code"))


def all_finding_counts(benchmark: Benchmark) -> dict[str, int]:
    own, counts = finding_counts(benchmark), items_with_findings(benchmark)
    for code in own.keys() & counts.keys():
        translated = open_findings(benchmark).filter(code=code).values("translation__item")
        both = Finding.objects.filter(code=code, is_dismissed=False, item__in=translated)
        counts[code] += own[code] - both.count()
    return own | counts


def after_upload(
    benchmark: Benchmark, languages: Collection[str], news: Mapping[str, Sequence[NewTranslation]]
) -> dict[str, int]:
    present = Translation.objects.fresh().filter(item__benchmark=benchmark, item__is_dropped=False)
    rows = present.filter(language__in=languages).select_related("item__revision")
    expected: Expected = {}
    for t in rows.defer("item__source", "item__source_data"):
        pairing = Pairing(t.item.current.content, t.texts, t.item.language, t.language, file_key=t.file_key)
        expected[t.item.source_id, t.language] = pairing
    replaced = set()
    for language, each in ((language, each) for language, same in news.items() for each in same):
        item = each.item
        if not item.is_dropped and each.made_from.text_hash() == item.current.text_hash:
            expected[item.source_id, language] = Pairing(
                each.made_from, each.texts, item.language, language, file_key=each.file_key
            )
            replaced.add((item.source_id, language))
    return {code: len(ids) for code, ids in sorted(expected_findings(benchmark, expected, replaced).items())}


def expected_findings(
    benchmark: Benchmark | None, expected: Expected, replaced: Collection[tuple[str, str]]
) -> dict[str, set[str]]:
    """Return, for each finding, the ids of the items that would have it."""
    warnings = TranslationFinding.objects.filter(translation__item__benchmark=benchmark, translation__is_present=True)
    columns = ("translation__item__source_id", "translation__language", "code", "message")
    dismissed = set(warnings.filter(is_dismissed=True).values_list(*columns)) if benchmark else set()
    having = defaultdict(set)
    for (source_id, language), pairing in _completed(benchmark, expected):
        for code, message in found_in(pairing).items():
            if (source_id, language) in replaced or (source_id, language, code, message) not in dismissed:
                having[code].add(source_id)
    return having


def _completed(benchmark: Benchmark | None, expected: Expected) -> Iterator[tuple[tuple[str, str], Pairing]]:
    """Yield each pairing with the glossary, and with how the other items translate the same strings."""
    glossaries = cache(lambda language: glossary_of(benchmark.pk, language) if benchmark else [])
    strings = {place: list(translation_memory.strings_of(each.source, each.texts)) for place, each in expected.items()}
    used: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for (_, language), pairs in strings.items():
        for string, text in pairs:
            used[language, string][text] += 1
    for place, pairing in expected.items():
        others: dict[str, Counter[str]] = {}
        for string, text in strings[place]:
            others[string] = others.get(string, used[pairing.language, string]) - Counter([text])
        yield place, replace(pairing, glossary=glossaries(pairing.language), renderings=others)
