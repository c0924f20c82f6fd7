"""The database side of a judge audit."""

from django.db.models import QuerySet

from annotation.domain.errors import Refusal
from annotation.domain.languages import clean_language
from annotation.kinds.base import Protocol
from annotation.kinds.judge_audit import ALLOCATION
from annotation.models import Benchmark, Item
from annotation.services.audits.audit_sampling import AuditSample, is_equal, population_of, require_size
from annotation.services.items.browsing import languages_of, translated_languages
from annotation.services.studies.planning.idle_settings import no_effect
from annotation.services.studies.selection import StudyScope
from annotation.services.studies.workflows import Workflow
from annotation.stats.audit_sample import draw


class AuditWorkflow(Workflow):
    asks_items = False

    def draw(self, benchmark: Benchmark, protocol: Protocol, wanted: StudyScope) -> AuditSample:
        if wanted.stratify:
            raise Refusal("An audit is stratified by the judge's verdict, and not by a tag.", field="stratify")
        population = population_of(benchmark, wanted)
        size = len(population.strata) if wanted.sample is None else wanted.sample
        require_size(population, size)
        if is_equal(protocol.settings) and size == len(population.strata):
            raise no_effect(ALLOCATION, "equal", "the sample takes every output")
        if is_equal(protocol.settings) and len(population.sizes) == 1:
            raise no_effect(ALLOCATION, "equal", "the judge gave every output the same verdict")
        present = {candidate.language for candidate in population.candidates.values()}
        if absent := sorted(set(map(clean_language, wanted.languages)) - present):
            raise Refusal(f"These runs have no output in {absent[0]}. Leave that language out.", field="languages")
        drawn = draw(population.strata, size, protocol.seed, is_equal(protocol.settings))
        return AuditSample([population.candidates[each.name] for each in drawn], population=population, drawn=drawn)

    def languages(self, benchmark: Benchmark) -> tuple[list[str], list[str]]:
        """Offer every language as written, since an output is asked in whichever language it has."""
        return sorted({*languages_of(benchmark), *translated_languages(benchmark)}), []

    def askable_items(self, items: QuerySet[Item]) -> QuerySet[Item]:
        # A judge reads and does not listen, and a flaw must not take an output out of a drawn sample.
        return items.filter(is_dropped=False)
