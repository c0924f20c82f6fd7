"""What a paper needs of a study or a benchmark, as one zip."""

import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import IO

from annotation.domain.errors import Refusal
from annotation.domain.languages import language_name
from annotation.domain.progress import Progress, no_progress
from annotation.files import latex
from annotation.files.figures import Drawing
from annotation.files.table_formats import TABLE_FORMATS
from annotation.files.tables import Table, inert_csv, markdown_text, to_csv
from annotation.models import Benchmark, Role, Run, Study
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.batches import batches
from annotation.services.items import browsing
from annotation.services.paper import answers, tables
from annotation.services.paper.benchmark_files import BenchmarkFile, benchmark_files
from annotation.services.paper.file_names import slugs
from annotation.services.paper.methods import methods_paragraph
from annotation.services.reporting import breakdowns, reports
from annotation.services.reporting.naming import Naming
from annotation.services.reporting.reports import Report
from annotation.services.reporting.settled_reads import read_settled
from annotation.services.runs.run_methods import methods_of_run
from annotation.services.runs.run_reports import RunReport
from annotation.services.runs.runs import runs_of
from annotation.stats import agreement
from annotation.stats.agreement import Agreement
from annotation.stats.ballots import Ballots
from annotation.stats.ratings import Scale

Text = str | Iterator[str]
"""A file's text: whole, or in pieces that are made as they are read."""
Made = Table | tuple[str, Text | Drawing]
"""A table, or a file's path and content."""


@dataclass(frozen=True)
class Chapter:
    report: Report
    naming: Naming
    progress: Progress = no_progress

    @cached_property
    def questions(self) -> list[tuple[Ballots, Agreement]]:
        ratings = self.report.ratings
        every = (ratings.ballots(scale.name) for scale in ratings.scales)
        return [(ballots, agreement.of_ballots(ballots)) for ballots in every]

    @property
    def agreements(self) -> list[tuple[Scale, Agreement]]:
        return [(ballots.scale, found) for ballots, found in self.questions]

    @cached_property
    def methods(self) -> str:
        return self.report.own.whole_methods(self.naming, self.report.questionnaire) or methods_paragraph(
            self.report, self.agreements, self.naming
        )

    def files(self) -> Iterator[tuple[str, Text]]:
        # First, so that their copies of the answers do not come on top of all that the rest will have cached.
        has_units = self.report.study.kind.has_units
        by_part = list(self._breakdowns()) if has_units else []
        yield "methods.md", markdown_text(self.methods) + "\n"
        yield "methods.tex", latex.paragraph(self.methods)
        report = self.report
        # A table or a figure may be copied out alone.
        warning = f" {report.simulated_answers:,} of the {report.answers:,} answers are simulated."
        usual = (*self._summaries(), *by_part, *self._details()) if has_units else ()
        for made in usual or report.own.result_tables(self.naming):
            if not isinstance(made, Table):
                path, content = made
                if isinstance(content, Drawing) and report.simulated_answers:
                    content.add_note(warning.strip())
                yield path, str(content) if isinstance(content, Drawing) else content
            elif made.rows:
                table = replace(made, caption=made.caption + warning * bool(report.simulated_answers))
                yield from _table_files(table, tables.with_plain_labels(table))

    def _summaries(self) -> Iterator[Made]:
        yield from list(self.report.own.result_tables(self.naming)) or [tables.results(self.report)]
        yield from ((f"figures/{name}.svg", each) for name, each in self.report.own.result_figures(self.naming))
        if self.report.figures.has_later_rounds:
            yield tables.rounds(self.report, self.report.by_language)
        yield tables.coefficients(self.agreements)
        yield tables.annotators(self.report, self.naming, self.questions[0][1])

    def _breakdowns(self) -> Iterator[Made]:
        tags = list(browsing.breakdown_tags(self.report.study.benchmark))
        headings = ["language", *map(self.naming.in_label, tags)]
        for done, (tag, heading, slug) in enumerate(zip([None, *tags], headings, slugs(headings, "tag"), strict=True)):
            self.progress("Computing the figures for each tag", done, len(headings))
            if tag is not None or len(self.report.ratings.languages) > 1:
                yield from self._breakdown(tag, heading, slug)

    def _breakdown(self, tag: str | None, heading: str, slug: str) -> Iterator[Made]:
        """Yield the tables and the figure for one tag or, with no tag, by language."""
        ratings, (ballots, found) = self.report.ratings, self.questions[0]

        def title(value: str | None) -> str:
            return language_name(value or "") if tag is None else self.naming.in_label(value or "(none)")

        if own := self.report.own.table_by(tag, f"results-by-{slug}", heading, title):
            yield own
        else:
            rows = reports.by_language(ratings) if tag is None else reports.by_tag(ratings, tag)
            yield tables.results_by(f"results-by-{slug}", heading, [title(row.value) for row in rows], rows)
        if found.observed.n:
            parts = (
                breakdowns.by_language(ratings, ballots) if tag is None else breakdowns.by_tag(ratings, ballots, tag)
            )
            parts = [replace(part, title=title(part.value)) for part in parts]
            yield tables.agreement_by(f"agreement-by-{slug}", heading, parts, ballots.scale, found)
            yield f"figures/agreement-by-{slug}.svg", tables.parts_figure(heading, parts, found)

    def _details(self) -> Iterator[Made]:
        ratings = self.report.ratings
        for ballots, found in self.questions:
            name = ballots.scale.name
            if ballots.tally.items:
                rows = answers.long_form(self.report, ballots, self.naming, self.progress)
                yield f"answers/{name}.csv", map(inert_csv, batches(rows))
            if found.observed.n:
                table, drawing = tables.confusion(f"confusion-{name}", ballots)
                yield table
                yield f"figures/confusion-{name}.svg", drawing
                yield f"figures/agreement-{name}.svg", tables.coefficients_figure(ballots.scale, found)
        if ratings.main.tally.n:
            yield "figures/pairs.svg", tables.pairs_figure(ratings, self.naming)
            yield "tables/pairs.csv", to_csv(tables.pairs(ratings, self.naming))


@dataclass(frozen=True)
class Paper:
    name: str
    chapters: Sequence[Chapter]
    """One chapter for each study that has answers."""
    of_benchmark: Callable[[], Iterable[BenchmarkFile]] | None
    """Makes the tables and figures of a whole benchmark. None in the paper of one study."""
    run_methods: Mapping[Run, str]
    """The methods paragraph of each run that Earmark asked: of the benchmark, or among those that a study judged."""

    @property
    def methods(self) -> list[str]:
        return [*(chapter.methods for chapter in self.chapters), *self.run_methods.values()]

    def files(self) -> dict[str, Text]:
        if not (self.chapters or self.of_benchmark):
            raise Refusal("There is no counted answer yet, so there is nothing to report.")
        names = slugs([chapter.naming.of_study(chapter.report.study) for chapter in self.chapters], "study")
        parts = [
            {f"{name}/" * bool(self.of_benchmark) + path: text for path, text in chapter.files()}
            for name, chapter in zip(names, self.chapters, strict=True)
        ]
        if paragraphs := self.run_methods.values():
            markdown = "\n".join(markdown_text(each) + "\n" for each in paragraphs)
            parts.append({"models.md": markdown, "models.tex": "\n".join(map(latex.paragraph, paragraphs))})
        for made in self.of_benchmark() if self.of_benchmark else ():
            # A part for each, since LaTeX holds only so many tables before a new page.
            parts.append(dict(_table_files(made, made) if isinstance(made, Table) else [made]))
        files = {path: text for part in parts for path, text in part.items()}
        if self.of_benchmark and self.methods:
            files["methods.md"] = "\n".join(markdown_text(each) + "\n" for each in self.methods)
        return files | {"all.tex": latex.document([path for path in part if path.endswith(".tex")] for part in parts)}


def _table_files(table: Table, for_readers: Table) -> Iterator[tuple[str, Text]]:
    for form in TABLE_FORMATS.values():
        yield f"tables/{table.name}.{form.suffix}", form.write(table if form.write is to_csv else for_readers)


def paper_on(
    actor: Actor, subject: Study | Benchmark, *, with_names: bool = False, progress: Progress = no_progress
) -> Paper:
    benchmark = subject.benchmark if isinstance(subject, Study) else subject
    require_role(actor, benchmark.pk, Role.OWNER)
    studies = [subject] if isinstance(subject, Study) else benchmark.studies.order_by("pk")
    every = read_settled(benchmark, lambda: [reports.report_on(actor, study) for study in studies])
    answered = [report for report in every if report.own.has_results]
    # After the reports, so that it knows everyone who is in them.
    naming = Naming(benchmark, with_names=with_names)
    title = naming.of_study(subject) if isinstance(subject, Study) else naming.in_label(subject.name)
    [name] = slugs([title], "earmark")
    label, runs = naming.in_label(benchmark.name), _asked_runs(subject) if answered or subject is benchmark else []
    run_methods = {run: methods_of_run(RunReport(run), label) for run in runs}
    chapters = [Chapter(report, naming, progress) for report in answered]
    of_benchmark = partial(benchmark_files, actor, benchmark, naming, progress) if subject is benchmark else None
    return Paper(f"{name}-paper.zip", chapters, of_benchmark, run_methods)


def _asked_runs(subject: Study | Benchmark) -> list[Run]:
    runs = [run for run in runs_of(subject.benchmark if isinstance(subject, Study) else subject) if run.asked_with]
    if isinstance(subject, Benchmark) or not runs:
        return runs
    judged = set().union(*subject.units.values_list("output__run", "other_output__run").distinct())
    return [run for run in runs if run.pk in judged]


def zipped(files: dict[str, Text]) -> IO[bytes]:
    """Zip the files into a temporary file, which the caller closes. In memory it would add to a large report."""
    output = tempfile.TemporaryFile()  # noqa: SIM115
    with zipfile.ZipFile(output, "w") as archive:
        for path, text in files.items():
            # With no date, so that the same figures make the same zip.
            member = zipfile.ZipInfo(path)
            member.external_attr, member.compress_type = 0o644 << 16, zipfile.ZIP_DEFLATED
            with archive.open(member, "w") as file:
                file.writelines(map(str.encode, [text] if isinstance(text, str) else text))
    output.seek(0)
    return output
