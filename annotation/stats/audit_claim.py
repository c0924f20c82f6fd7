"""Say in one sentence whether an audit shows that the judge reaches its target."""

from collections import Counter
from dataclasses import dataclass
from math import floor

from annotation.domain.text import counted
from annotation.stats.audit import Audit
from annotation.stats.audit_sample import best_case


@dataclass(frozen=True)
class Claim:
    target: float
    shown: bool
    lower_bound: float
    """The one-sided 95% lower bound of agreement, with undecided and unfinished outputs counted against the judge."""
    sentence: str
    advice: str
    """What to do next. It is for the page, so it is not in the sentence that papers quote."""


def claim_of(audit: Audit, target: float) -> Claim:
    bound = audit.safe_bound() or 0.0
    claim = f"that the judge agrees with people on more than {target:.0%} of outputs"
    measured = f"the one-sided 95% lower bound is {rounded_down(bound)}"
    if bound > target:
        return Claim(
            target, True, bound, f"The audit shows {claim}: {measured}.", "You can report this with the judge's score."
        )
    unfinished = sum(not output.is_finished for output in audit.sample)
    undecided, size = len(audit.sample) - audit.n, counted(len(audit.sample), "output")
    advice = "Report the corrected score, or try another judge."
    if best_case(audit.population, Counter(output.stratum for output in audit.sample)) <= target:
        sentence = f"The audit cannot show {claim}: a sample of {size} is too small, even with no disagreement."
        advice = "Make an audit with a larger sample or a lower target."
    elif unfinished and (audit.hopeful_bound() or 0.0) <= target:
        sentence = f"The audit does not show {claim}, and the answers that are still missing cannot change that."
    elif unfinished:
        sentence = f"The audit does not yet show {claim}: answers are still missing for {unfinished:,} of its {size}."
        advice = "Wait until the auditors have finished, or invite more."
    elif undecided:
        against = f"counting against the judge the {counted(undecided, 'output')} that people could not decide"
        sentence = f"The audit does not show {claim}: {measured}, {against}."
    else:
        sentence = f"The audit does not show {claim}: {measured}."
    return Claim(target, False, bound, sentence, advice)


def rounded_down(bound: float) -> str:
    """Format a bound as a percentage, rounded down so that one just under a target is never printed as the target."""
    return f"{floor(bound * 10_000) / 100:.2f}%"
