"""What a kind of study adds from the database to its report page, its commands' output and its paper."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pkgutil import resolve_name
from typing import Any

import numpy as np

from annotation.files.figures import Drawing
from annotation.files.tables import Table
from annotation.kinds.base import Kind
from annotation.models import Study
from annotation.services.accounts.access import Actor
from annotation.services.reporting.naming import Naming
from annotation.services.reporting.study_ratings import StudyRatings
from annotation.services.reporting.wording import estimate_line
from annotation.services.studies.quality.questionnaires import QuestionTotals


class KindReport:
    """The default, which adds nothing to `Kind.figures`. Another kind names a subclass in `report_class`.

    A kind's templates reach it as `report.own`.
    """

    design_template = ""
    """A template that the study's page shows above the figures, even before the first answer."""
    answer_columns: Sequence[str] = ()
    """More columns for the paper's file of answers. `answer_cells` fills them."""

    def __init__(self, ratings: StudyRatings, tag: str = "") -> None:
        self.ratings, self.tag = ratings, tag

    @staticmethod
    def design_json(actor: Actor, study: Study) -> dict[str, Any]:
        """Return more keys for the result of `earmark study`."""
        return {}

    def more_figures(self) -> Mapping[str, Any]:
        """Return estimates that need the database. They join the kind's own in reports, tables and releases."""
        return {}

    def to_json(self) -> dict[str, Any]:
        """Return more keys for the result of `earmark report`."""
        return {}

    @staticmethod
    def design_lines(result: Mapping[str, Any]) -> Iterable[str]:
        """Put `design_json` into words."""
        return ()

    @staticmethod
    def result_lines(result: Mapping[str, Any]) -> Iterable[str]:
        """Put the main figures of `earmark report` into words."""
        if "accuracy" in result:
            yield estimate_line("Accuracy", result["accuracy"])
            for row in result["by_tag"]:
                yield estimate_line(f"  {'(none)' if row['value'] is None else row['value']}", row["accuracy"])
        if result.get("accuracy_on_present_items", result.get("accuracy")) != result.get("accuracy"):
            yield "That accuracy is for the items as they were first asked. Some have been changed or dropped since."
            yield estimate_line("Accuracy on the present items", result["accuracy_on_present_items"])

    @property
    def has_results(self) -> bool:
        return len(self.ratings.answers) > 0

    def contributors(self) -> set[int]:
        """Return the ids of the people whose answers count."""
        return set(np.unique(self.ratings.answers.person).tolist())

    def whole_methods(self, naming: Naming, totals: Sequence[QuestionTotals]) -> str:
        """Return the methods paragraph of a kind that has no units. The dataset card has it too, with no totals."""
        return ""

    def procedure(self) -> str:
        """Tell the paper's reader what people did."""
        return self.ratings.study.kind.procedure

    def sample_sentences(self, naming: Naming) -> Iterable[str]:
        """Tell the paper's reader how the units were drawn, in place of the usual sentence about items."""
        return ()

    def finding_sentences(self) -> Iterable[str]:
        """Return more results for the methods paragraph."""
        return ()

    def result_tables(self, naming: Naming) -> Iterable[Table]:
        """Return tables for the paper, in place of the usual table of results."""
        return ()

    def result_figures(self, naming: Naming) -> Iterable[tuple[str, Drawing]]:
        """Return more figures for the paper, each with the name that its file gets."""
        return ()

    def table_by(self, tag: str | None, name: str, heading: str, title: Callable[[str | None], str]) -> Table | None:
        """Return a table in place of the usual results by a tag or, with no tag, by language. `title` names a value."""
        return None

    def answer_cells(self, naming: Naming) -> Mapping[int, Sequence[object]]:
        """Return the cells of `answer_columns`, by unit."""
        return {}


def report_class_of(kind: Kind) -> type[KindReport]:
    found: type[KindReport] = resolve_name(kind.report_class)
    return found
