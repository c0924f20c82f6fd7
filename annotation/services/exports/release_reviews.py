"""Which reviews each item has passed, and what the studies found, for a release to freeze."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from sys import intern
from typing import Any

from annotation.domain.facets import ILLUSTRATIONS, QUESTION, Facet, translation_into
from annotation.domain.item import Texts
from annotation.domain.languages import language_name
from annotation.kinds import all_kinds
from annotation.kinds.base import Figures
from annotation.models import Acceptance, Benchmark, Dispute
from annotation.services.accounts.access import COMMAND
from annotation.services.exports.snapshots import SnapshotRow
from annotation.services.reporting.naming import Naming
from annotation.services.reporting.reports import report_on
from annotation.services.studies.planning.idle_settings import settings_in_force
from annotation.services.studies.quality import questionnaires
from annotation.stats.estimate import Estimate

Review = dict[str, str]
LEAST_REPLIES = 5
"""A release has a question's totals only if so many people replied, since nobody can take them out of it later."""


class Reviews:
    """A benchmark's acceptances, read once."""

    def __init__(self, benchmark: Benchmark) -> None:
        self._is_sound = benchmark.source_is_sound
        settled = defaultdict(set)
        disputes = Dispute.objects.filter(item__benchmark=benchmark, decision__isnull=False)
        for decision, *study in disputes.values_list("decision", "unit__study__kind_name", "unit__study__name"):
            settled[decision].add(tuple(study))
        self._passed: dict[int, list[tuple[Any, ...]]] = defaultdict(list)
        columns = ("item", "aspect", "language", "covers", "decision", "decision__item", "unit__item")
        rows = Acceptance.objects.filter(item__benchmark=benchmark).values_list(
            *columns, "unit__study__kind_name", "unit__study__name"
        )
        for item, aspect, language, covers, decision, decided, voted, *study in rows.iterator():
            by = "decision" if decision else "votes"
            for source in (settled[decision] or {("", "")}) if decision else [study]:
                self._passed[item].append((*map(intern, (aspect, language, covers, *source)), by, decided or voted))

    def take(self, row: SnapshotRow, item_ids: Mapping[int, str]) -> list[Review]:
        """Return a row's passed reviews. Call it once for each row: they are then forgotten, to save memory."""
        # `asked` is the item that was looked at, which may be another direction.
        facets: dict[Facet, Texts | None] = {QUESTION: None, ILLUSTRATIONS: None}
        facets |= {translation_into(code): each.texts for code, each in row.accepted.items()}
        passed = sorted(set(self._passed.pop(row.item, ())))
        reviews = [
            {**facet.fields, "kind": kind, "study": study, "by": by, "asked": item_ids.get(asked, "")}
            for facet, texts in facets.items()
            for aspect, language, covers, kind, study, by, asked in passed
            if Facet(aspect, language) == facet and covers == facet.hash_of(row.content, texts)
        ]
        if self._is_sound and not any(review["aspect"] == QUESTION.aspect for review in reviews):
            reviews.insert(0, {**QUESTION.fields, "kind": "", "study": "", "by": "the owner's word", "asked": ""})
        return reviews


def study_figures(benchmark: Benchmark) -> Iterator[dict[str, Any]]:
    """Yield each study's figures, with nobody named. Studies of models or judges are left out."""
    about_items = [kind.name for kind in all_kinds().values() if not (kind.only_measures and kind.has_units)]
    for study in benchmark.studies.filter(kind_name__in=about_items).order_by("pk"):
        report = report_on(COMMAND, study)
        totals = [each for each in report.questionnaire if each.replied >= LEAST_REPLIES]
        said = {
            "name": study.name,
            "title": study.kind.title,
            "people": len(report.own.contributors()),
            "background": questionnaires.methods_sentences(totals, "annotators"),
        }
        if not study.kind.has_units and report.own.has_results:
            yield said | {"methods": report.own.whole_methods(Naming(benchmark, with_names=False), ())}
        elif report.answers:
            parts = [(language_name(str(row.value)), row.figures) for row in report.by_language]
            yield said | {
                "protocol": " ".join(f"{each}." for each in study.departures_among(settings_in_force(study))),
                "answers": report.answers,
                "answers_per_item": study.answers_wanted,
                "simulated": report.simulated_answers,
                "figures": [row for part in parts or [("All", report.figures)] for row in _by_round(*part)],
            }


def _by_round(name: str, figures: Figures) -> list[tuple[str, dict[str, Any]]]:
    if not figures.has_later_rounds:
        return [(name, _estimates(figures))]
    whole = {figure: each for figure, each in _estimates(figures).items() if figure.startswith("accuracy")}
    return [(name, whole)] * bool(whole) + [
        (f"{name}, {each.title.lower()}", _estimates(each.figures)) for each in figures.rounds
    ]


def _estimates(figures: Figures) -> dict[str, Any]:
    named = {"accuracy": figures.accuracy, **figures.extras, **figures.agreement.estimates()}
    if named.get("accuracy_on_present_items") == figures.accuracy:
        named.pop("accuracy_on_present_items", None)
    return {
        name: each.to_json() for name, each in named.items() if isinstance(each, Estimate) and each.value is not None
    }
