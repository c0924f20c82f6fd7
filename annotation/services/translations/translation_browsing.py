"""Where each language stands, the translations behind each count, and dismissing their warnings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, QuerySet

from annotation.checks.translation import all_translation_checks
from annotation.domain.errors import Refusal
from annotation.domain.item import Aspect
from annotation.domain.text import require_storable, searchable
from annotation.domain.translations import TranslationCheck
from annotation.models import Benchmark, Dispute, Item, Role, Translation, TranslationFinding, TranslationState
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.batches import dicts_by
from annotation.services.db.locks import lock_benchmark
from annotation.services.translations.translation_counts import open_findings

REJECTED = "rejected"
"""The state by which to filter for disputed translations that a reviewer rejected."""
ANY_FINDING, DISMISSED = "any", "dismissed"
STATES = (
    TranslationState.ACCEPTED,
    TranslationState.NOT_REVIEWED,
    TranslationState.DISPUTED,
    TranslationState.BLOCKED,
    TranslationState.SENT_BACK,
    TranslationState.STALE,
    TranslationState.MISSING,
)


@dataclass(frozen=True)
class TranslationFilter:
    language: str = ""
    state: str = ""
    finding: str = ""
    search: str = ""


@dataclass(frozen=True)
class GridRow:
    language: str
    states: Mapping[TranslationState, int]
    with_findings: int
    terms: int

    @property
    def total(self) -> int:
        return sum(self.states.values())


def grid_of(benchmark: Benchmark) -> list[GridRow]:
    """Count each language's translations by state, without dropped items. A language with only a glossary is listed."""
    written_in = dict(_items(benchmark).values_list("language").annotate(Count("pk")))
    counts = dicts_by(_present(benchmark).values_list("language", "state").annotate(Count("pk")))
    by_language = open_findings(benchmark).values_list("translation__language")
    doubtful = dict(by_language.annotate(Count("translation", distinct=True)))
    terms = dict(benchmark.glossary.values_list("language").annotate(Count("pk")))
    rows = []
    for language in sorted({*counts, *terms}):
        own = counts[language]
        own[TranslationState.MISSING] = sum(written_in.values()) - written_in.get(language, 0) - sum(own.values())
        states = {state: own.get(state, 0) for state in STATES}
        rows.append(GridRow(language, states, doubtful.get(language, 0), terms.get(language, 0)))
    return rows


def finding_counts(benchmark: Benchmark, language: str = "") -> list[tuple[TranslationCheck, int]]:
    """Count the translations that have each finding, blocking findings first."""
    findings = open_findings(benchmark)
    findings = findings.filter(translation__language=language) if language else findings
    counts = dict(findings.values_list("code").annotate(Count("pk")))
    return [(check, counts[code]) for code, check in all_translation_checks().items() if code in counts]


def filter_translations(actor: Actor, benchmark: Benchmark, wanted: TranslationFilter) -> QuerySet[Any]:
    require_role(actor, benchmark.pk, Role.ADJUDICATOR)
    require_storable("".join(vars(wanted).values()), "The filter")
    rows = _present(benchmark).order_by("item__position", "language")
    if wanted.language:
        rows = rows.filter(language=wanted.language)
    if wanted.state == REJECTED:
        own = {"item": OuterRef("item"), "aspect": Aspect.TRANSLATION, "language": OuterRef("language")}
        rejections = Dispute.objects.filter(**own, decision=None, reason=REJECTED)
        rows = rows.filter(Exists(rejections), state=TranslationState.DISPUTED)
    elif wanted.state:
        rows = rows.filter(state=wanted.state)
    if wanted.finding:
        is_dismissed = wanted.finding == DISMISSED
        findings = TranslationFinding.objects.filter(translation=OuterRef("pk"), is_dismissed=is_dismissed)
        findings = findings if wanted.finding in (ANY_FINDING, DISMISSED) else findings.filter(code=wanted.finding)
        rows = rows.filter(Exists(findings)).exclude(state=TranslationState.STALE)
    for word in _words(wanted):
        rows = rows.filter(item__search_text__contains=word)
    return rows


def untranslated_items(actor: Actor, benchmark: Benchmark, wanted: TranslationFilter) -> QuerySet[Item]:
    require_role(actor, benchmark.pk, Role.ADJUDICATOR)
    require_storable("".join(vars(wanted).values()), "The filter")
    translated = Translation.objects.present().filter(item=OuterRef("pk"), language=wanted.language)
    items = _items(benchmark).filter(~Exists(translated)).exclude(language=wanted.language).order_by("position")
    for word in _words(wanted):
        items = items.filter(search_text__contains=word)
    return items.none() if wanted.finding else items


def set_dismissed(
    actor: Actor, benchmark: Benchmark, translations: QuerySet[Any], code: str, is_dismissed: bool
) -> int:
    """Dismiss or restore the warning with this code, or with ANY_FINDING every warning. Return how many changed."""
    require_role(actor, benchmark.pk, Role.OWNER)
    warnings = [check.id for check in all_translation_checks().values() if not check.blocks_validation]
    if code not in (*warnings, ANY_FINDING):
        raise Refusal("Only a warning can be dismissed. Correct the translation, or upload a new one.")
    with lock_benchmark(benchmark.pk):
        chosen = TranslationFinding.objects.filter(
            translation__item__benchmark=benchmark,
            translation__in=translations.values("pk"),
            code__in=warnings if code == ANY_FINDING else [code],
        )
        count = chosen.exclude(is_dismissed=is_dismissed).update(is_dismissed=is_dismissed)
        log.record_dismissal(actor, benchmark, code, count, "translation", is_dismissed=is_dismissed)
    return count


def _words(wanted: TranslationFilter) -> Sequence[str]:
    return searchable(wanted.search).split()[:20]


def _items(benchmark: Benchmark) -> QuerySet[Item]:
    return benchmark.items.filter(is_dropped=False)


def _present(benchmark: Benchmark) -> QuerySet[Any]:
    present = Translation.objects.present().filter(item__benchmark=benchmark, item__is_dropped=False)
    return present.exclude(language=F("item__language")).with_state()
