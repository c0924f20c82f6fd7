"""What `earmark study` and `earmark report` print about an audit."""

from collections.abc import Iterator, Mapping
from typing import Any

from annotation.domain.figures import coefficient, percent
from annotation.services.audits.audit_sampling import LEFT_OUT
from annotation.services.reporting.labels import label_of
from annotation.services.reporting.wording import estimate_line

_SHARES = {
    "judges_score": "The judge's score",
    "corrected_score": "Corrected score",
    "agreement": "Agreement with people",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "false_passes": "False passes",
    "false_fails": "False fails",
}


def design_lines(result: Mapping[str, Any]) -> Iterator[str]:
    audit = result["audit"]
    yield f"The sample was drawn within each verdict of {audit['judge']}, with seed {audit['seed']}:"
    yield from (f"  {row['title']}: {row['drawn']:,} of {row['outputs']:,}" for row in audit["confusion"])
    yield from (f"  Left out, outputs {LEFT_OUT[reason]}: {outputs:,}" for reason, outputs in audit["left_out"].items())
    if audit["other_keys"]:
        yield f"  In the sample, with another key than the one that auditors see: {audit['other_keys']:,}"
    yield audit["claim"]["sentence"]
    yield from audit["cautions"]


def result_lines(result: Mapping[str, Any]) -> Iterator[str]:
    audit = result["audit"]
    yield from design_lines(result)
    if not audit["claim"]["shown"]:
        yield "Do not rely on the judge's score alone: report the corrected score too."
    yield from _shares(audit)
    for name in ("kappa", "ac1"):
        yield estimate_line(label_of(name), audit[name], coefficient)
    for row in audit["confusion"]:
        yield f"{row['title']}, and people said: " + ", ".join(
            f"{n:,} {said}" for said, n in row["people"].items() if n
        )
    for row in [*(audit["by_model"] if len(audit["by_model"]) > 1 else []), *audit["by_tag"], *audit["by_language"]]:
        yield row.get("run") or row["value"] or "(none)"
        yield from _shares(row, "  ")
    if audit["ranking"]:
        yield "Judges and scorers, ranked by their agreement with people:"
    for row in audit["ranking"]:
        yield estimate_line(f"{row['rank']}. {row['title']}", row["agreement"], percent)
    test = audit["alt_test"]
    yield (
        test.get("reason")
        or f"The judge {'passed' if test['passed'] else 'failed'} the alternative annotator test, "
        f"with a winning rate of {percent(test['winning_rate'])} "
        f"and an advantage probability of {percent(test['advantage_probability'])}."
    )
    yield "The agreement figures below compare the auditors with each other."


def _shares(row: dict[str, Any], indent: str = "") -> Iterator[str]:
    return (estimate_line(indent + title, row[name], percent) for name, title in _SHARES.items() if name in row)
