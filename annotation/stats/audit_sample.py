"""Drawing an audit's sample, and how large it must be."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, log

from annotation.domain.errors import Refusal
from annotation.stats.sampling import seeded_order
from annotation.stats.strata import RISK, Stratum, lower_bound

PASSED, FAILED, NO_VERDICT = "correct", "incorrect", "none"
STRATA = {PASSED: "Judge said correct", FAILED: "Judge said incorrect", NO_VERDICT: "Judge gave no verdict"}
POWER = 0.8
MAX_AUDITS = 100_000
RARE_VERDICT_PLACES = 5


@dataclass(frozen=True)
class Drawn:
    name: str
    stratum: str
    probability: float


def stratum_of(verdict: bool | None) -> str:
    return NO_VERDICT if verdict is None else PASSED if verdict else FAILED


def allocate(population: Mapping[str, int], size: int, equally: bool = False) -> dict[str, int]:
    """Divide the sample among strata: in proportion, with a minimum for rare ones, or as equally as sizes allow."""
    strata = sorted(name for name, members in population.items() if members)
    size = min(size, sum(population.values()))
    if size < len(strata):
        raise Refusal(f"The sample needs at least {len(strata)} outputs, one for each verdict.", field="sample")
    least = max(1, min(RARE_VERDICT_PLACES, size // 20))
    places = {name: min(least, population[name]) for name in strata}
    # Sainte-Laguë's rule, under which a larger sample never takes a place from a stratum.
    for _ in range(size - sum(places.values())):
        unfilled = (name for name in strata if places[name] < population[name])
        places[max(unfilled, key=lambda name: (1 if equally else population[name]) / (places[name] + 0.5))] += 1
    return places


def draw(strata: Mapping[str, str], size: int, seed: int, equally: bool = False) -> list[Drawn]:
    """Draw a sample from a mapping of name to stratum, and return it in the order in which to ask.

    That order is a second shuffle. In the first, a thinly sampled stratum's members would all come early.
    """
    population = Counter(strata.values())
    places = allocate(population, size, equally)
    left, chosen = dict(places), []
    for name in seeded_order(strata, seed, "audit"):
        if left[strata[name]]:
            left[strata[name]] -= 1
            chosen.append(name)
    probability = {stratum: places[stratum] / population[stratum] for stratum in places}
    return [Drawn(name, strata[name], probability[strata[name]]) for name in seeded_order(chosen, seed, "queue")]


def flawless_size(target: float) -> int:
    """Return how many outputs must be audited to show agreement above the target, if people agree with all."""
    return ceil(log(RISK) / log(target))


def likely_size(target: float, truth: float) -> int | None:
    """Return the smallest sample with an 80% chance to show the target if agreement is `truth` (exact, one-sided)."""
    from scipy.special import bdtr

    if truth <= target:
        return None
    allowed = 0
    for size in range(flawless_size(target), MAX_AUDITS):
        while bdtr(allowed + 1, size, 1 - target) <= RISK:
            allowed += 1
        if bdtr(allowed, size, 1 - truth) >= POWER:
            return size
    return None


def best_case(population: Mapping[str, int], places: Mapping[str, int]) -> float:
    """Return the lower bound of agreement that this sample gives if people agree with the judge on all of it."""
    total = sum(population.values())
    return lower_bound([Stratum(population[name] / total, n, 1.0) for name, n in places.items()])


def flawless_size_for(population: Mapping[str, int], target: float, equally: bool = False) -> int | None:
    """Return `flawless_size` for a sample divided among these strata, or None if there are too few outputs."""
    sizes = range(flawless_size(target), min(sum(population.values()), 4 * flawless_size(target)) + 1)
    found = bisect_left(sizes, True, key=lambda n: best_case(population, allocate(population, n, equally)) > target)
    return sizes[found] if found < len(sizes) else None
