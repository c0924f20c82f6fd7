"""Estimate a judge's accuracy from people's audit of a sample. docs/reference/judge-audit.md has the formulas."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from math import fsum
from statistics import fmean

from annotation.stats import strata
from annotation.stats.audit_sample import FAILED, NO_VERDICT, PASSED
from annotation.stats.estimate import Estimate, wilson
from annotation.stats.strata import Stratum

CANNOT_TELL = "cannot-tell"
SPLIT = 0.5
_UNAUDITED = {
    PASSED: "People have not yet decided any output that the judge passed.",
    FAILED: "People have not yet decided any output that the judge failed.",
}
_NO_ANSWERS = "People have not yet decided any output."
_NONE_CORRECT = "People have not marked any output as correct."
_NONE_INCORRECT = "People have not marked any output as incorrect."
_ONE_VERDICT = "The judge and people gave every output the same verdict, so chance cannot be corrected for."


@dataclass(frozen=True)
class Audited:
    """One output of the sample."""

    unit: int
    stratum: str
    truth: float | None
    """People's verdict on it, as `pooled` returns it."""
    is_finished: bool = True
    """All its answers are in."""

    @property
    def is_passed(self) -> bool:
        """Whether the judge passed it. A missing verdict counts as a fail, as it does in the judge's score."""
        return self.stratum == PASSED

    def agrees_with(self, passed: bool) -> float:
        """Return how far people agree with a verdict, from 0 to 1. It is 0 for an output that they did not decide."""
        return 0.0 if self.truth is None else self.truth if passed else 1 - self.truth


def pooled(votes: Collection[str]) -> float | None:
    """Combine people's votes: 1 or 0 by the majority of those who could tell, 0.5 for a tie, None if most could not."""
    tally = Counter(votes)
    if not votes or tally[CANNOT_TELL] * 2 > len(votes):
        return None
    return SPLIT if tally[PASSED] == tally[FAILED] else float(tally[PASSED] > tally[FAILED])


class Audit:
    """Estimates for all of a judge's outputs, from the sample that people audited.

    Weights come from the outputs decided so far. The queue is shuffled, so they too are a random sample.
    """

    def __init__(self, population: Mapping[str, int], sample: Sequence[Audited]) -> None:
        self.population = {name: size for name, size in population.items() if size}
        self.outputs = sum(self.population.values())
        self.sample = sample
        self.decided = [output for output in sample if output.truth is not None]
        self._by_unit = {output.unit: output for output in self.decided}
        self.n = len(self.decided)
        self._sizes, self._members = _grouped(self.population, self.decided)
        unaudited = [name for name in self._sizes if not self._members[name]]
        self.gap = _NO_ANSWERS if not self.n else _UNAUDITED[unaudited[0]] if unaudited else ""
        """Why nothing can be said of the population yet."""

    def weights(self) -> dict[int, float]:
        """Return, by unit, how many outputs each decided one stands for. The result is empty while `gap` is set."""
        members = {} if self.gap else self._members
        return {output.unit: self._sizes[name] / len(own) for name, own in members.items() for output in own}

    def corrected_score(self) -> Estimate:
        return self.share(lambda output: output.truth or 0.0)

    def score_range(self) -> tuple[float, float] | None:
        """Return the corrected score if all outputs that people could not decide were incorrect, and if correct."""
        undecided = {output.unit for output in self.sample if output.is_finished and output.truth is None}
        low, high = (
            Audit(self.population, [replace(o, truth=truth) if o.unit in undecided else o for o in self.sample])
            .corrected_score()
            .value
            for truth in (0.0, 1.0)
        )
        return (low, high) if undecided and low is not None and high is not None else None

    def agreement(self) -> Estimate:
        return self.share(lambda output: output.agrees_with(output.is_passed))

    def share(self, mark: Callable[[Audited], float]) -> Estimate:
        return self._undefined() if self.gap else strata.weighted_share(self._strata(mark))

    def lead(self, one: Callable[[Audited], float], other: Callable[[Audited], float]) -> Estimate:
        """Estimate the paired difference between two shares."""
        if self.gap:
            return self._undefined()
        gains = self._strata(lambda output: max(one(output) - other(output), 0))
        return strata.difference(gains, self._strata(lambda output: max(other(output) - one(output), 0)))

    def sensitivity(self) -> Estimate:
        return self._of_table(lambda t: t.true_pass / (t.true_pass + t.false_fail), _NONE_CORRECT)

    def specificity(self) -> Estimate:
        return self._of_table(lambda t: t.true_fail / (t.true_fail + t.false_pass), _NONE_INCORRECT)

    def kappa(self) -> Estimate:
        return self._of_table(_kappa, _ONE_VERDICT, floor=-1.0)

    def ac1(self) -> Estimate:
        return self._of_table(_ac1, _ONE_VERDICT, floor=-1.0)

    def agreement_bound(self) -> float | None:
        """Return the one-sided lower bound of the judge's agreement with people, over the decided outputs."""
        return None if self.gap else strata.lower_bound(self._strata(lambda o: o.agrees_with(o.is_passed)))

    def safe_bound(self) -> float | None:
        """Return `agreement_bound` with every unfinished or undecided output counted against the judge.

        It can only rise as answers come in, so looking early cannot show a target by luck.
        """
        return self._bound_if(unfinished_agree=False)

    def hopeful_bound(self) -> float | None:
        """Return what `safe_bound` would be if people agreed with the judge on every unfinished output."""
        return self._bound_if(unfinished_agree=True)

    def _bound_if(self, unfinished_agree: bool) -> float | None:
        def settled(output: Audited) -> Audited:
            if output.is_finished and output.truth is not None:
                return output
            return replace(output, truth=float(output.is_passed == (unfinished_agree and not output.is_finished)))

        return Audit(self.population, list(map(settled, self.sample))).agreement_bound()

    def error_rate(self, passed: bool, units: Collection[int] | None = None) -> Estimate:
        """Estimate how often people disagree with the judge, among the outputs that it passed or among the others."""
        names = [name for name in self._sizes if (name == PASSED) == passed]
        return self._within(names, units, lambda output: 1 - output.agrees_with(passed))

    def agreement_within(self, units: Collection[int]) -> Estimate:
        if len(units) >= self.n and self._by_unit.keys() <= set(units):
            return self.agreement()
        return self._within(self._sizes, units, lambda output: output.agrees_with(output.is_passed))

    def _within(
        self, names: Collection[str], units: Collection[int] | None, mark: Callable[[Audited], float]
    ) -> Estimate:
        """Estimate a share in a subpopulation of unknown size, with a Wilson interval on Kish's effective size."""
        if unaudited := [name for name in names if not self._members[name]]:
            return Estimate.undefined(_UNAUDITED[unaudited[0]])
        part = self.decided if units is None else [self._by_unit[unit] for unit in units if unit in self._by_unit]
        weights = {name: self._sizes[name] / len(self._members[name]) for name in names}
        marks = [(weights[output.stratum], mark(output)) for output in part if output.stratum in weights]
        if not marks:
            return Estimate.undefined("People have not yet decided any output of this kind.")
        total = fsum(weight for weight, _ in marks)
        share = fsum(weight * value for weight, value in marks) / total
        return Estimate(share, *wilson(share, total**2 / fsum(weight**2 for weight, _ in marks)), len(marks))

    def _strata(self, mark: Callable[[Audited], float]) -> list[Stratum]:
        return [
            Stratum(size / self.outputs, len(self._members[name]), fmean(map(mark, self._members[name])))
            for name, size in self._sizes.items()
        ]

    def _of_table(self, figure: Callable[["_Table"], float], reason: str, floor: float = 0.0) -> Estimate:
        if self.gap:
            return self._undefined()

        def of_shares(shares: Sequence[float]) -> float:
            cells = [0.0] * 4
            for (name, size), share in zip(self._sizes.items(), shares, strict=True):
                row = 0 if name == PASSED else 2
                cells[row] += size * share
                cells[row + 1] += size * (1 - share)
            return figure(_Table(*(cell / self.outputs for cell in cells)))

        try:
            return strata.combined(self._strata(lambda output: output.truth or 0.0), of_shares, floor)
        except ZeroDivisionError:
            return Estimate.undefined(reason, self.n)

    def _undefined(self) -> Estimate:
        return Estimate.undefined(self.gap, self.n)


def _grouped(
    population: Mapping[str, int], decided: Sequence[Audited]
) -> tuple[dict[str, int], dict[str, list[Audited]]]:
    """Return each stratum's size and decided outputs. Outputs with no verdict join the fails until one is decided."""
    members = defaultdict(list)
    for output in decided:
        members[output.stratum].append(output)
    sizes = dict(population)
    if NO_VERDICT in sizes and not members[NO_VERDICT]:
        sizes[FAILED] = sizes.get(FAILED, 0) + sizes.pop(NO_VERDICT)
    return sizes, members


@dataclass(frozen=True)
class _Table:
    """The confusion table of the judge against people, as shares of all outputs."""

    true_pass: float
    false_pass: float
    false_fail: float
    true_fail: float

    @property
    def pass_rates(self) -> tuple[float, float]:
        return self.true_pass + self.false_pass, self.true_pass + self.false_fail

    def beyond(self, chance: float) -> float:
        return (self.true_pass + self.true_fail - chance) / (1 - chance)


def _kappa(table: _Table) -> float:
    judge, people = table.pass_rates
    return table.beyond(judge * people + (1 - judge) * (1 - people))


def _ac1(table: _Table) -> float:
    prevalence = fmean(table.pass_rates)
    return table.beyond(2 * prevalence * (1 - prevalence))
