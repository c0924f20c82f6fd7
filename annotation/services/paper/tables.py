"""A study's tables and figures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from annotation.domain.fluency import languages_in_words
from annotation.domain.languages import language_name
from annotation.files import figures
from annotation.files.figures import Drawing
from annotation.files.tables import Cell, Figure, Table
from annotation.kinds.base import Figures
from annotation.services.reporting.breakdowns import AgreementGroup
from annotation.services.reporting.naming import Naming
from annotation.services.reporting.reports import Report, TagRow
from annotation.services.reporting.study_ratings import StudyRatings
from annotation.services.reporting.wording import INTERVALS, figure_of, plain_heading
from annotation.stats.agreement import Agreement
from annotation.stats.ballots import Ballots
from annotation.stats.confusion import Classes, Confusion
from annotation.stats.estimate import Estimate
from annotation.stats.heat_map import heat_map
from annotation.stats.peers import Peers
from annotation.stats.ratings import Scale

_MOST_IN_A_FIGURE = 40


def title_of(name: str) -> str:
    words = " ".join(word.upper() if word in ("mqm", "ac1") else word for word in name.replace("_", " ").split())
    return words[:1].upper() + words[1:]


def with_plain_labels(table: Table) -> Table:
    """Return a table as readers get it. The CSV file keeps the names by which programs find its figures."""
    if table.name.startswith("confusion"):
        # Its headings are annotators' answers, not figures.
        return table
    first, *rest = table.headings
    rows = [[plain_heading(str(row[0])), *row[1:]] for row in table.rows] if table.name == "results" else table.rows
    return replace(table, headings=[first, *map(plain_heading, rest)], rows=rows)


def _named(found: Figures) -> dict[str, Any]:
    return {**({"accuracy": found.accuracy} if found.accuracy else {}), **found.extras}


def _flattened(title: str, value: Any) -> Iterator[Sequence[Cell]]:
    if isinstance(value, Estimate):
        yield title, figure_of(value), value.n
    elif isinstance(value, Mapping):
        for name, member in value.items():
            yield from _flattened(f"{title}: {str(name).replace('_', ' ')}", member)
    elif isinstance(value, float):
        # A kind gives any other number as an Estimate.
        yield title, Figure(value, None, None, None, is_share=True), None
    elif isinstance(value, bool):
        yield title, "yes" if value else "no", None
    elif isinstance(value, int | str) and value != "":
        yield title, value, None


def results(report: Report) -> Table:
    """Return the table of the figures that the study's kind reports."""
    rows = [row for name, value in _named(report.figures).items() for row in _flattened(title_of(name), value)]
    caption = f"{report.study.kind.title}: results{_scope([report.figures])}. {INTERVALS}"
    return Table("results", caption, ["Figure", "Value", "n"], rows)


def rounds(report: Report, by_language: Sequence[TagRow]) -> Table:
    """Give each round's figures apart, in all and in each of several languages."""
    parts = [("", report.figures)]
    if len(by_language) > 1:
        parts += [(f" ({language_name(str(row.value))})", row.figures) for row in by_language]
    titled = [(each.title + language, each) for language, found in parts for each in found.rounds]
    rows = [TagRow(title, each.verdicts, each.figures, set()) for title, each in titled]
    table = results_by("rounds", "round", [title for title, _ in titled], rows)
    return replace(table, headings=["Round", "Verdicts", *table.headings[2:]])


def _scope(parts: Sequence[Figures]) -> str:
    return " (first round only)" if any(each.has_later_rounds for each in parts) else ""


def results_by(name: str, heading: str, titles: Sequence[str], parts: Sequence[TagRow]) -> Table:
    named = [_named(part.figures) for part in parts]
    columns = list(dict.fromkeys(key for each in named for key, value in each.items() if isinstance(value, Estimate)))
    rows: list[list[Cell]] = []
    for title, part, each in zip(titles, parts, named, strict=True):
        cells = (figure_of(each[key]) if isinstance(each.get(key), Estimate) else None for key in columns)
        rows.append([title, part.answers, *cells])
    caption = f"Results by {heading}{_scope([part.figures for part in parts])}. {INTERVALS}"
    return Table(name, caption, [title_of(heading), "Answers", *map(title_of, columns)], rows)


def coefficients(agreements: Sequence[tuple[Scale, Agreement]]) -> Table:
    rows: list[list[Cell]] = [
        [scale.title, row.title, figure_of(row.estimate, row.name == "observed"), row.estimate.n]
        for scale, found in agreements
        for row in found.rows()
        if found.observed.n or row.name == "observed"
    ]
    noun = agreements[0][0].noun
    caption = f"Agreement between annotators. n is the number of {noun}s with two or more ratings. {INTERVALS}"
    return Table("agreement", caption, ["Question", "Coefficient", "Value", "n"], rows)


def agreement_by(name: str, heading: str, parts: Sequence[AgreementGroup], scale: Scale, found: Agreement) -> Table:
    rows: list[list[Cell]] = [
        [part.title, part.lead.n, figure_of(part.lead, False), figure_of(part.observed)] for part in parts
    ]
    headings = [title_of(heading), "n", found.headline_title, "Observed agreement"]
    return Table(name, f"Agreement on “{scale.title}” by {heading}. {INTERVALS}", headings, rows)


def annotators(report: Report, naming: Naming, found: Agreement) -> Table:
    """Return the table of annotators, in the order they joined: the order of their names would hint at who they are."""
    people = sorted((row for row in report.annotators if row.answers), key=lambda row: row.person.pk)
    own = list(dict.fromkeys(name for row in people for name in row.figures))
    columns: dict[str, list[Cell]] = {
        "Annotator": [naming.of(row.person) + " (simulated)" * row.person.is_simulated for row in people],
        "Languages": [languages_in_words(row.person.languages) or None for row in people],
        "Answers": [row.answers for row in people],
        "Median seconds": [row.median_seconds for row in people],
        "Audio heard": [figure_of(row.quality.heard) if row.quality.heard.n else None for row in people],
        **{title_of(name): [figure_of(r.figures[name]) if name in r.figures else None for r in people] for name in own},
        "Right on gold": [figure_of(row.quality.gold) if row.quality.gold.n else None for row in people],
        "Agrees with others": [figure_of(row.quality.with_the_others) for row in people],
        "Study without them": [figure_of(row.quality.study_without, False) for row in people],
        "Flags": [", ".join(flag.title for flag in row.quality.flags) or None for row in people],
    }
    filled = {heading: cells for heading, cells in columns.items() if any(cell is not None for cell in cells)}
    caption = f"Annotators. Agreement without a person is {found.headline_title} among the others. {INTERVALS}"
    return Table("annotators", caption, list(filled), list(zip(*filled.values(), strict=True)))


def confusion(name: str, ballots: Ballots) -> tuple[Table, Drawing]:
    classes = Classes.of(ballots)
    titles, counts = classes.titles, Confusion(ballots, classes).pairs()
    caption = f"Pairs of ratings of the same {ballots.scale.noun}, on “{ballots.scale.title}”. Each pair counts once."
    most = max(count or 0 for row in counts for count in row)
    drawing = figures.shaded_matrix(
        caption, titles, [[None if count is None else (f"{count:,}", count / most) for count in row] for row in counts]
    )
    rows = [[title, *row] for title, row in zip(titles, counts, strict=True)]
    return Table(name, caption, ["Answer", *titles], rows), drawing


def pairs_figure(ratings: StudyRatings, naming: Naming) -> Drawing:
    found = heat_map(Peers(ratings.main), _MOST_IN_A_FIGURE)
    assert found is not None
    names = [naming.of(ratings.people[ratings.main.raters[rater]]) for rater in found.raters]
    cells = [
        [None if cell is None or cell.value is None else (f"{cell.value * 100:.0f}", cell.value) for cell in row]
        for row in found.cells
    ]
    drawing = figures.shaded_matrix("Agreement between pairs of annotators (%)", names, cells)
    if found.left_out:
        drawing.add_note(
            f"Of {found.left_out + len(names):,} annotators, those who agree least and their most frequent partners."
        )
    return drawing


def pairs(ratings: StudyRatings, naming: Naming) -> Table:
    peers = Peers(ratings.main)
    found, people = peers.pairs, [ratings.people[person] for person in ratings.main.raters]
    rows: list[list[Cell]] = [
        [naming.of(people[found.first[pair]]), naming.of(people[found.second[pair]]), figure_of(peers.of_pair(pair))]
        for pair in found.surest_disagreement_first()
    ]
    return Table("pairs", "", ["Annotator", "Other", "Agreement"], rows)


def coefficients_figure(scale: Scale, found: Agreement) -> Drawing:
    defined = [row for row in found.rows() if row.estimate.value is not None]
    rows = [(row.title, figure_of(row.estimate, row.name == "observed")) for row in defined]
    return figures.interval_plot(f"Agreement on “{scale.title}”", "Value, with its 95% confidence interval", rows)


def parts_figure(heading: str, parts: Sequence[AgreementGroup], found: Agreement) -> Drawing:
    rows = [(part.title, figure_of(part.lead, False)) for part in parts]
    return figures.interval_plot(f"Agreement by {heading}", found.headline_title, rows)
