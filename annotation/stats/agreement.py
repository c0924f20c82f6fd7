"""Choose the agreement coefficients that suit a scale, and the headline one. See docs/reference/statistics.md."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from annotation.stats import kappas
from annotation.stats.alpha import alpha
from annotation.stats.arrays import Floats, sums
from annotation.stats.ballots import Ballots, ballots_of
from annotation.stats.estimate import Estimate
from annotation.stats.ratings import Level, Scale
from annotation.stats.tally import NO_OVERLAP, Tally

RARE_CATEGORY_ITEMS = 20
SKEWED_SHARE = 0.85
RELIABLE, TENTATIVE = 0.8, 0.667
"""The customary bounds for alpha."""
_OWN_OPTIONS = "Alpha, kappa and AC1 need categories that all items share, but each item has its own options."
_ANY_NUMBER = "A fixed list of categories is needed, but a rating can be any number."
TITLES = {
    "observed": "Observed agreement",
    "brennan_prediger": "Brennan-Prediger",
    "brennan_prediger_quadratic": "Brennan-Prediger, quadratic weights",
    "fleiss": "Fleiss's kappa",
    "fleiss_quadratic": "Fleiss's kappa, quadratic weights",
    "ac1": "Gwet's AC1",
    "ac2": "Gwet's AC2, quadratic weights",
    "cohen": "Cohen's kappa",
    "cohen_linear": "Cohen's kappa, linear weights",
    "cohen_quadratic": "Cohen's kappa, quadratic weights",
    **{f"alpha_{level}": f"Krippendorff's alpha, {level}" for level in Level},
}


class CoefficientRow(NamedTuple):
    name: str
    title: str
    estimate: Estimate


class AgreementLevel(StrEnum):
    RELIABLE = "reliable"
    TENTATIVE = "tentative"
    UNSURE = "unsure"
    LOW = "low"
    UNANIMOUS = "unanimous"


@dataclass(frozen=True)
class Lead:
    name: str
    why: str


@dataclass(frozen=True)
class Agreement:
    observed: Estimate
    brennan_prediger: Estimate
    alpha: Estimate
    """Krippendorff's alpha at `level`. The other four coefficients count exact matches at every level."""
    fleiss: Estimate
    ac1: Estimate
    caution: str = ""
    more: Mapping[str, Estimate] = field(default_factory=dict)
    """Cohen's kappa, the weighted forms, and alpha at the lower levels."""
    level: Level = Level.NOMINAL
    lead: Lead = Lead("alpha", "")
    raters: int = 0

    @property
    def headline(self) -> Estimate:
        return self.estimates()[self.lead.name]

    @property
    def headline_title(self) -> str:
        return self.title_of(self.lead.name)

    @property
    def reading(self) -> AgreementLevel | None:
        """The verdict on the headline coefficient. It uses the whole interval, so that a lucky sample does not pass."""
        low, high = self.headline.low, self.headline.high
        if low is None or high is None:
            return AgreementLevel.UNANIMOUS if self.observed.value == 1 else None
        if low >= TENTATIVE:
            return AgreementLevel.RELIABLE if low >= RELIABLE else AgreementLevel.TENTATIVE
        return AgreementLevel.LOW if high < TENTATIVE else AgreementLevel.UNSURE

    @property
    def undefined(self) -> dict[str, list[str]]:
        """The titles of the coefficients that have no value, by reason."""
        found: dict[str, list[str]] = {}
        for row in self.rows():
            if row.estimate.value is None and row.name != "observed":
                found.setdefault(row.estimate.reason, []).append(row.title)
        return found

    def estimates(self) -> dict[str, Estimate]:
        return {**{name: value for name, value in vars(self).items() if isinstance(value, Estimate)}, **self.more}

    def to_json(self) -> dict[str, Any]:
        return {
            "agreement": {row.name: row.estimate.to_json() for row in self.rows()},
            "lead": {"name": self.lead.name, "title": self.headline_title, "why": self.lead.why},
            "caution": self.caution,
        }

    def title_of(self, name: str) -> str:
        title = TITLES[f"alpha_{self.level}" if name == "alpha" else name]
        return title.replace("kappa", "kappa (Conger's form)") if "cohen" in name and self.raters > 2 else title

    def rows(self) -> list[CoefficientRow]:
        """Return a row for each coefficient, with related coefficients next to each other."""
        rows = [CoefficientRow(name, self.title_of(name), estimate) for name, estimate in self.estimates().items()]
        families = ["ob", "al", "ac", "br", "fl", "co"]
        return sorted(rows, key=lambda row: families.index(row.name[:2]))


def of_scale(scale: Scale) -> Agreement:
    """Compute every coefficient that the scale allows. Things of one unit count as one cluster in the intervals."""
    return of_ballots(ballots_of(scale))


def of_ballots(ballots: Ballots) -> Agreement:
    tally, level, values = ballots.tally, ballots.scale.level, ballots.values
    if ballots.has_own_options:
        return _of_own_options(tally)
    more = {f"alpha_{lower}": alpha(tally, lower, values) for lower in list(Level)[: list(Level).index(level)]}
    if ballots.is_ordered and not ballots.scale.categories:
        unsuited = Estimate.undefined(_ANY_NUMBER, tally.n)
        found = Agreement(kappas.observed(tally), unsuited, alpha(tally, level, values), kappas.fleiss(tally), unsuited)
    else:
        found = _of_shared_categories(tally, level, values, ballots.scale.noun)
        more["cohen"] = kappas.cohen(tally, ballots.cell, ballots.rater)
        if ballots.is_ordered:
            linear, quadratic = (kappas.weight_matrix(values, power) for power in (1, 2))
            more |= {
                "ac2": kappas.gwet(tally, quadratic),
                "brennan_prediger_quadratic": kappas.brennan_prediger(tally, quadratic),
                "fleiss_quadratic": kappas.fleiss(tally, quadratic),
                "cohen_linear": kappas.cohen(tally, ballots.cell, ballots.rater, linear),
                "cohen_quadratic": kappas.cohen(tally, ballots.cell, ballots.rater, quadratic),
            }
    raters = int(np.count_nonzero(sums(ballots.rater)))
    return replace(found, more=more, level=level, lead=lead_of(ballots), raters=raters)


def lead_of(ballots: Ballots) -> Lead:
    if ballots.has_own_options:
        return _BY_OWN_CHANCE
    if ballots.is_ordered:
        return Lead(
            "alpha", "Alpha suits these ratings because they have an order: a near miss counts as less than a far one."
        )
    return _nominal_lead(ballots.tally)


def lead_measure(ballots: Ballots) -> Callable[[Tally], Estimate]:
    """Return the function that computes these ballots' headline coefficient, for use on parts of them."""
    name = lead_of(ballots).name
    if name == "alpha":
        return lambda tally: alpha(tally, ballots.scale.level, ballots.values)
    return kappas.gwet if name == "ac1" else kappas.brennan_prediger


_BY_OWN_CHANCE = Lead(
    "brennan_prediger", "This coefficient suits multiple-choice items, where each item has its own options."
)


def _nominal_lead(tally: Tally) -> Lead:
    commonest = float(tally.prevalence.max(initial=0))
    if commonest < SKEWED_SHARE or tally.width < 2:
        return Lead("alpha", "Alpha suits these ratings because all items share the same categories.")
    why = f"AC1 is used because {commonest:.0%} of the ratings are in one category, which can make alpha and kappa low."
    return Lead("ac1", why)


def _of_shared_categories(tally: Tally, level: Level, values: Floats, noun: str) -> Agreement:
    is_rare = tally.n and sums(tally.label, size=tally.width).min() < RARE_CATEGORY_ITEMS
    caution = f"One category was used on fewer than {RARE_CATEGORY_ITEMS} {noun}s, so the intervals may be too narrow."
    return Agreement(
        observed=kappas.observed(tally),
        brennan_prediger=kappas.brennan_prediger(tally),
        alpha=alpha(tally, level, values),
        fleiss=kappas.fleiss(tally),
        ac1=kappas.gwet(tally),
        caution=caution if is_rare else "",
    )


def _of_own_options(tally: Tally) -> Agreement:
    unsuited = Estimate.undefined(_OWN_OPTIONS if tally.n else NO_OVERLAP, tally.n)
    corrected = kappas.brennan_prediger(tally)
    return Agreement(kappas.observed(tally), corrected, unsuited, unsuited, unsuited, lead=_BY_OWN_CHANCE)
