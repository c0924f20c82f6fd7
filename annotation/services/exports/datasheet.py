"""A release's datasheet: the answers that Earmark knows, followed by those that the owner wrote."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from annotation.domain.languages import language_name
from annotation.domain.replies.run_variant import STAND_INS
from annotation.domain.text import counted
from annotation.files.tables import markdown_text
from annotation.models import Release
from annotation.services.exports import bundle_facts
from annotation.services.exports.bundle_facts import BundleFacts
from annotation.services.exports.datasheet_questions import ORIGIN, QUESTIONS, SECTIONS
from annotation.services.exports.item_selection import Line
from annotation.services.exports.packing import asset_facts
from annotation.services.exports.release_changes import status_in_words

FILE = "DATASHEET.md"
Answers = Mapping[str, Sequence[str]]
"""By a question's name, the paragraphs of its answer, as plain text."""


def known_answers(facts: BundleFacts, release: Release) -> Answers:
    """Return what Earmark can answer by itself. It rests on what the release froze, so it is the same each time."""
    packing = facts.packing
    lines = list({line.row.item: line for line in packing.whole.lines}.values())
    studies = [] if packing.hidden else release.figures
    names = list(bundle_facts.published_study_names(release).values())
    results = [
        f"Study {name}{f', {part}' * (part != 'All')}: {figure} {value} (95% interval: {interval}; n = {n})."
        for name, study in zip(names, studies, strict=False)
        for part, figure, value, interval, n in bundle_facts.figure_rows(study)
    ]
    answers = {
        "contents": [facts.summary, *_contents(facts, lines)],
        "missing": _missing(facts),
        "collection": [*_origins(facts, lines), *facts.built_by_recipes],
        "models": facts.made_by_models,
        "processing": _processing(facts, lines),
        "review": [
            *_reviews(facts),
            *(f"Study {name}. {bundle_facts.study_sentences(s)}" for name, s in zip(names, studies, strict=False)),
        ],
        "results": [*results, bundle_facts.ABOUT_FIGURES] if results else [_no_figures(facts)],
        "annotators": [
            f"Study {name} had {counted(study['people'], 'annotator')}. {' '.join(study['background'])}"
            for name, study in zip(names, studies, strict=False)
            if study.get("background")
        ],
        "terms": [
            f"The licence is {release.licence}." if release.licence else "The owner has named no licence.",
            release.credit and f"Credit: {release.credit}",
            " ".join(facts.credits.sentences()),
        ],
        "maintenance": [
            f"This is release {release.number}, of {release.created_at:%Y-%m-%d}. Its items never change. "
            "Corrections come as a release with a higher number."
        ],
    }
    return {name: list(filter(None, paragraphs)) for name, paragraphs in answers.items()}


def written_answers(facts: BundleFacts, release: Release) -> Answers:
    """Return the owner's answers. They may quote an item, so a hidden split has them only if the owner says so."""
    if facts.packing.hidden and not release.datasheet_tells_no_key:
        return {}
    return {name: list(filter(str.strip, text.split("\n"))) for name, text in release.datasheet.items()}


def markdown(facts: BundleFacts, known: Answers, written: Answers) -> str:
    blocks = [f"# Datasheet for {markdown_text(facts.title)}", ORIGIN]
    for title, questions in SECTIONS.items():
        blocks.append(f"## {title}")
        for question in questions:
            own, filled = written.get(question.name, ()), known.get(question.name, ())
            blocks += [f"### {question.text}", *map(markdown_text, [*filled, *own])]
            if not own and not filled:
                blocks.append("*Not answered.*")
            elif not own and question.needs_owner:
                blocks.append("*The owner has added nothing to this answer.*")
    return "\n\n".join(blocks) + "\n"


def unanswered(release: Release) -> int:
    return sum(question.needs_owner and name not in release.datasheet for name, question in QUESTIONS.items())


def _contents(facts: BundleFacts, lines: Sequence[Line]) -> Iterator[str]:
    shapes = Counter(shape for line in lines for shape in _shapes(line))
    yield " ".join(f"{shape}: {count:,}." for shape, count in sorted(shapes.items()))
    types: Counter[str] = Counter()
    milliseconds = 0
    for medium, seconds in asset_facts(facts.credits.files, "type", "duration"):
        types[medium] += 1
        milliseconds += round(1000 * (seconds or 0)) * (medium != "image")
    if types:
        length = f" The recordings last {_length(milliseconds / 1000)} in all." * bool(milliseconds)
        yield f"Media: {', '.join(counted(n, f'{kind} file') for kind, n in sorted(types.items()))}.{length}"
    if facts.splits:
        yield f"Items by split: {', '.join(f'{name} {count:,}' for name, count in facts.splits.items())}."
    if variant := facts.packing.choices.variant.in_words():
        yield f"Variant: {'; '.join(variant)}."


def _shapes(line: Line) -> Iterator[str]:
    options = line.content.options
    yield f"Items with {counted(len(options), 'option')}" if options else "Open-ended items"
    if any(option.media for option in options):
        yield "Items with clips or images in their options"
    if len(line.content.turns) > 1:
        yield "Dialogues of several turns"


def _length(seconds: float) -> str:
    size, unit = (3600, "hours") if seconds >= 3600 else (60, "minutes") if seconds >= 60 else (1, "seconds")
    return f"{seconds / size:,.1f} {unit}"


def _missing(facts: BundleFacts) -> list[str]:
    packing = facts.packing
    reasons = [f"{status_in_words(why)}: {count:,}." for why, count in sorted(packing.whole.reasons.items())]
    hidden = sorted({line.split for line in packing.cut.lines}) if packing.hidden else []
    return [
        " ".join(["Items that were left out, by reason.", *reasons]) if reasons else "No item was left out.",
        f"The answer keys of the split {' and '.join(hidden)} are withheld." if hidden else "",
    ]


def _origins(facts: BundleFacts, lines: Sequence[Line]) -> Iterator[str]:
    snapshot = facts.packing.snapshot
    for number, count in sorted(Counter(line.row.source_number for line in lines).items()):
        source = snapshot.sources[number - 1]
        # The name of a file, such as "dogs.json", may say what its items' keys are.
        file = "a file" if facts.packing.hidden else source.file_name
        yield f"{source.made or f'Imported from {file}'}: {counted(count, 'item')}."


def _processing(facts: BundleFacts, lines: Sequence[Line]) -> list[str]:
    if facts.packing.choices.variant.inputs in STAND_INS:
        return [f"Each clip was replaced by {facts.packing.choices.variant.inputs} of the same length."]
    if facts.packing.hidden:
        return ["In the hidden split, ids and file names are replaced, and the media files' metadata is removed."]
    revised = (line.row for line in lines if line.row.content is not line.row.source_content)
    edited = sum(row.content.question_hash() != row.source_content.question_hash() for row in revised)
    return [f"In Earmark, the question, options, media or key of {counted(edited, 'item')} changed."] * bool(edited)


def _reviews(facts: BundleFacts) -> Iterator[str]:
    for (part, kind, by), count in facts.reviews_passed.items():
        aspect, _, language = part.partition(" ")
        what = f"{language_name(language)} {aspect}" if language else aspect
        study = "" if kind == "none" else f" in a study of the kind “{kind}”"
        yield f"Accepted by {'a ' * (by == 'decision')}{by}{study}: the {what} of {counted(count, 'item')}."


def _no_figures(facts: BundleFacts) -> str:
    if facts.packing.hidden:
        return "An export with a hidden split has no studies' figures."
    return "No study had figures when the release was made."
