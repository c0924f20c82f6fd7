"""How many audits a claim needs, in general and for the runs at hand."""

from dataclasses import dataclass
from functools import cache

from annotation.domain.replies.scorers import RULES
from annotation.kinds.base import Protocol
from annotation.kinds.judge_audit import TARGET
from annotation.models import Benchmark, Role
from annotation.services.accounts.access import Actor, require_role
from annotation.services.audits.audit_sampling import is_equal, population_of, require_size
from annotation.services.studies.selection import StudyScope
from annotation.stats import audit_sample
from annotation.stats.audit_claim import rounded_down

TARGETS = (0.9, 0.95, 0.98, 0.99)
TRUTHS = (0.99, 0.97)


@dataclass(frozen=True)
class Outlook:
    judge: str
    target: float
    strata: list[tuple[str, int, int]]
    """For each stratum: its title, its number of outputs, and its places in the sample."""
    best_case: float
    """The agreement that the sample can show if people disagree with no verdict."""
    needed: int | None
    """The sample size that shows the target if people disagree with no verdict."""

    @property
    def bound_in_words(self) -> str:
        return rounded_down(self.best_case)

    @property
    def size(self) -> int:
        return sum(places for *_, places in self.strata)


@cache
def size_table() -> list[tuple[float, int, list[int | None]]]:
    """Return each target with the sample size that it needs: with no disagreement, and for each of TRUTHS."""
    return [
        (target, audit_sample.flawless_size(target), [audit_sample.likely_size(target, truth) for truth in TRUTHS])
        for target in TARGETS
    ]


def outlook(actor: Actor, benchmark: Benchmark, protocol: Protocol, wanted: StudyScope) -> Outlook:
    """Work out what a planned audit's sample could show. Nothing is stored."""
    require_role(actor, benchmark.pk, Role.OWNER)
    population, equally = population_of(benchmark, wanted), is_equal(protocol.settings)
    sizes, target = population.sizes, float(protocol.settings[TARGET.name])
    size = sizes.total() if wanted.sample is None else wanted.sample
    require_size(population, size)
    places = audit_sample.allocate(sizes, size, equally)
    return Outlook(
        judge=RULES.get(population.judge, population.judge),
        target=target,
        strata=[(audit_sample.STRATA[name], sizes[name], n) for name, n in places.items()],
        best_case=audit_sample.best_case(sizes, places),
        needed=audit_sample.flawless_size_for(sizes, target, equally),
    )
