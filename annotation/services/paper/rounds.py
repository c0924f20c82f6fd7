"""What the methods paragraph says of the items that were added, changed and asked again while a study ran."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from annotation.domain.text import counted
from annotation.services.reporting.reports import Report
from annotation.services.reporting.wording import listed, quoted, were


def answers_by_unit(report: Report) -> Counter[int]:
    """Count the answers that the main figures have for each current unit. For a question, those of its first round."""
    study, answers = report.study, report.ratings.answers
    is_question = study.kind.asks_the_question
    units, counts = np.unique((answers.in_round(1) if is_question else answers).unit, return_counts=True)
    found = Counter(dict(zip(units.tolist(), counts.tolist(), strict=True)))
    if is_question and report.progress.replaced:
        replaced = study.units.filter(is_superseded=True)
        current = study.units.filter(item__in=replaced.values("item"), is_superseded=False)
        successors = {(item, language): pk for pk, item, language in current.values_list("pk", "item", "language")}
        for pk, item, language in replaced.values_list("pk", "item", "language"):
            found[successors[item, language]] += found.pop(pk, 0)
    return found


def sentences(report: Report) -> Iterator[str]:
    study, changes, figures = report.study, report.changes, report.figures
    if changes.joined and not study.sample_size:
        yield f"Of the items, {changes.joined:,} joined the study after it had begun."
    fates = {
        "changed in text, options or media": changes.reworded,
        "given another key and not reworded": changes.rekeyed,
        "dropped or removed": changes.dropped,
    }
    if said := [f"{were(number, study.unit_noun)} {fate}" for fate, number in fates.items() if number]:
        yield f"After being answered, {listed(said)}."
    if changes.begun_again and not study.kind.asks_the_question:
        yield f"After a change, {were(changes.begun_again, 'review')} begun again."
    if not figures.has_later_rounds:
        return
    if study.kind.asks_the_question:
        sizes = "; ".join(f"{each.title.lower()}: {counted(each.verdicts, 'answer')}" for each in figures.rounds)
        yield (
            f"In all, {were(changes.asked_again, study.unit_noun)} answered again in a new form ({sizes}). "
            "Unless stated otherwise, figures count each item once, as it was first asked."
        )
    else:
        sizes = "; ".join(f"{each.title.lower()}: {counted(each.verdicts, 'verdict')}" for each in figures.rounds)
        yield (
            f"Rounds are reported apart ({sizes}). The main scores cover only the first round, without anything "
            "that had been edited or replaced before its review. Agreement is over all rounds."
        )


def present_accuracy(report: Report) -> Iterator[str]:
    present = report.figures.extras.get("accuracy_on_present_items")
    if report.changes.affect_accuracy and present and present.value is not None:
        yield (
            "That is for the items as they were first asked. On the present items, with the present keys and without "
            f"those that were dropped or not answered in their present form, it was {quoted(present, is_share=True)}, "
            f"with n = {present.n:,}."
        )
