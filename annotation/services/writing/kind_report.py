"""A writing study's page, its output in `earmark report`, and its part of the paper."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from annotation.domain.facets import QUESTION
from annotation.domain.text import counted
from annotation.files.tables import Table
from annotation.models import Item, Study, Tag
from annotation.services.accounts.access import Actor
from annotation.services.db.batches import lists_by
from annotation.services.reporting.kind_reports import KindReport
from annotation.services.reporting.naming import Naming
from annotation.services.reporting.wording import INTERVALS, estimate_line, figure_of
from annotation.services.studies.quality.questionnaires import QuestionTotals
from annotation.services.studies.unreviewed import is_being_asked, needs_review, reviews_of
from annotation.services.writing.figures import Questions, WriterRow, questions_in, writers_of
from annotation.services.writing.methods import sentences
from annotation.services.writing.wanted import Wanted


class WritingReport(KindReport):
    @property
    def study(self) -> Study:
        return self.ratings.study

    @cached_property
    def wanted(self) -> Wanted:
        return Wanted(self.study)

    @cached_property
    def whole(self) -> Questions:
        return questions_in(self.study)

    @cached_property
    def writers(self) -> list[WriterRow]:
        return writers_of(self.study, self.whole)

    @cached_property
    def set_aside(self) -> int:
        return self.study.benchmark.clips.filter(is_set_aside=True).count()

    @property
    def needs_a_review(self) -> bool:
        """Whether some of its questions are not reviewed, and no running study is asking them."""
        asked = is_being_asked(reviews_of(self.study.benchmark_id, QUESTION), QUESTION)
        return Item.objects.filter(needs_review(QUESTION), ~asked, authorship__study=self.study).exists()

    @property
    def is_short_of_tags(self) -> bool:
        return any(self.wanted.short_tags())

    @cached_property
    def by_tag(self) -> dict[str | None, Questions]:
        tags = Tag.objects.filter(item__authorship__study=self.study, name=self.tag)
        values = dict(tags.values_list("item", "value"))
        parts = lists_by((values.get(each.item), each) for each in self.whole.written) if self.tag else {}
        return {value: Questions(parts[value], self.whole.sent_back_items) for value in sorted(parts, key=str)}

    @property
    def simulated(self) -> int:
        return sum(row.work.questions for row in self.writers if row.enrolment.person.is_simulated)

    def contributors(self) -> set[int]:
        return {row.enrolment.person_id for row in self.writers if row.work.questions}

    @staticmethod
    def design_json(actor: Actor, study: Study) -> dict[str, Any]:
        wanted = Wanted(study)
        return {"units": wanted.short_clips().count(), "questions_wanted": wanted.left}

    @staticmethod
    def design_lines(result: Mapping[str, Any]) -> Iterable[str]:
        yield f"It wants {counted(result['questions_wanted'], 'question')}."

    def to_json(self) -> dict[str, Any]:
        writers = [
            {"name": row.enrolment.person.name, **row.work.to_json(), "skipped": row.skipped}
            | {"minutes": round(row.minutes, 2), "simulated": row.enrolment.person.is_simulated}
            for row in self.writers
        ]
        tags = [each._asdict() | {"short": each.short} for values in self.wanted.tags.values() for each in values]
        parts = [{"tag": self.tag, "value": value, **part.to_json()} for value, part in self.by_tag.items()]
        counts = {
            "answers": self.whole.questions,
            "simulated_answers": self.simulated,
            "still_wanted": self.wanted.left,
        }
        return {**counts, **self.whole.to_json(), "writers": writers, "wanted_by_tag": tags, "questions_by_tag": parts}

    @staticmethod
    def result_lines(result: Mapping[str, Any]) -> Iterable[str]:
        yield f"{counted(result['questions'], 'question')} written, and {result['still_wanted']:,} still wanted."
        for each in result["wanted_by_tag"]:
            if each["short"]:
                yield f"  {each['name']}={each['value']}: {each['short']:,} more wanted"
        yield estimate_line("Accepted as written", result["acceptance"])
        for row in result["questions_by_tag"]:
            yield estimate_line(f"  {'(none)' if row['value'] is None else row['value']}", row["acceptance"])
        yield estimate_line("Accepted, with or without changes", result["final_acceptance"])
        for row in result["writers"]:
            each = f", median {row['median_seconds']:.0f} s each" if row["questions"] else ""
            work = f"{counted(row['questions'], 'question')} in {row['minutes']:.1f} min{each}"
            yield f"{row['name']}: {work}; {row['skipped']:,} skipped, {row['sent_back']:,} sent back"
            yield estimate_line("  Accepted as written", row["acceptance"])

    @property
    def has_results(self) -> bool:
        return bool(self.whole.questions)

    def whole_methods(self, naming: Naming, totals: Sequence[QuestionTotals]) -> str:
        return " ".join(sentences(self.study, self.whole, self.writers, totals, naming))

    def result_tables(self, naming: Naming) -> Iterable[Table]:
        parts = [
            (naming.of(row.enrolment.person), row.work)
            for row in sorted(self.writers, key=lambda row: row.enrolment.person_id)
        ]
        rows = [
            [
                name,
                each.questions,
                each.median_seconds,
                each.sent_back,
                *map(figure_of, (each.acceptance, each.final_acceptance)),
            ]
            for name, each in [*parts, ("All", self.whole)]
            if each.questions
        ]
        headings = ["Writer", "Questions", "Median time (s)", "Sent back", "Accepted as written", "Accepted in the end"]
        caption = "Questions by writer. Shares are of the questions that were reviewed or dropped."
        warning = f" {self.simulated:,} of the questions are simulated." * bool(self.simulated)
        yield Table("writers", f"{caption} {INTERVALS}{warning}", headings, rows)
