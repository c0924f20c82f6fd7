"""Propose where a table's questions, ids and media are."""

from collections.abc import Sequence
from contextlib import suppress

from annotation.domain.errors import BadRecord, Refusal
from annotation.domain.languages import clean_language
from annotation.files.nested_records import NAME_COLUMNS
from annotation.formats import headings
from annotation.formats.lists import json_in, list_in
from annotation.formats.parts.slots import slots_in, values_for
from annotation.formats.proposals.record_paths import places_of_lists
from annotation.formats.proposals.survey import CountFiles, Survey, is_listed
from annotation.formats.values import is_blank

_NAMES_TO_LOOK_FOR = 20


def propose_slots(survey: Survey) -> None:
    if survey.found["question"] and "slots" not in survey.fixed:
        columns = [column for column in survey.free_texts() if not headings.holds_distractors(column)]
        columns.sort(key=headings.may_hold_slot_values, reverse=True)
        survey.found["slots"] = [column for column in columns if _fills_slots(survey, column)][:1]


def ask_for_question(survey: Survey) -> None:
    texts = [c for c in survey.free_texts() if any(isinstance(cell, str) for cell in survey.cells[c][:10])]
    if lists := places_of_lists(survey.sample):
        where = f"If the items are inside {lists[0]!r}, say so (--records {lists[0]})."
        survey.doubts["question"] = f"no column is named like a question. {where}"
        survey.doubts["question"] += " If not, name the question's column (--map question=COLUMN)." * bool(texts)
    elif texts or "question" in survey.fixed:
        survey.ask("question", "Which column is the question?")
    else:
        survey.doubts["question"] = (
            "no column is left for the question. Add one named 'question'. If the questions are spoken in the clips, "
            "leave its cells empty."
        )


def propose_id(survey: Survey, *, is_nested: bool) -> None:
    if "id" in survey.fixed:
        return
    named = survey.named("id", survey.free())
    names = [column for column in NAME_COLUMNS if column in survey.columns]
    if not is_nested:
        survey.pick("id", [column for column in named if "." not in column or _differ(survey, [column])])
        return
    # The questions of one clip may share its id, or be numbered from 1 under each clip.
    own = named + survey.named("id", [column for column in survey.free() if column not in named])
    outer = names + [column for column in survey.columns if headings.plain(column).endswith("id")]
    candidates = [*([column] for column in own), *([o, column] for column in own for o in outer if o != column)]
    survey.found["id"] = next((each for each in [*candidates, names[-1:], names] if _differ(survey, each)), [])


def propose_language(survey: Survey) -> None:
    survey.pick("language", [c for c in survey.named("language", survey.free()) if _has_languages(survey, c)][:1])


def propose_option_media(survey: Survey) -> None:
    found = survey.found
    if "option-media" in survey.fixed or found["option-media"]:
        return
    usable = [column for column in survey.free() if column in survey.media or not survey.cells[column]]
    lists = [c for c in usable if c in survey.media and headings.mentions_options(c) and is_listed(survey.cells[c][0])]
    for stem, run in (headings.numbered_runs(usable) | {column: [column] for column in lists}).items():
        if run[0] not in survey.media or found["option-media"]:
            continue
        pairs_up = len(run) == len(found["options"]) or len(found["options"]) == 1
        if not survey.has_options or headings.mentions_options(stem) or (pairs_up and survey.media[run[0]] == "image"):
            found["option-media"] = run
        elif len(run) == len(found["options"]) and "media" not in survey.fixed:
            survey.ask("media", f"Do {', '.join(run)} belong to the question, or to the options (option-media)?")


def propose_media(survey: Survey, count_files: CountFiles) -> None:
    if "media" in survey.fixed:
        return
    found = survey.found
    # An item's id may also name its clip.
    usable = [column for column in survey.columns if column in survey.free() or column in found["id"]]
    with_suffix = [column for column in usable if column in survey.media]
    found["media"] = [column for column in with_suffix if "." not in column] or with_suffix
    if not found["option-media"] and all(survey.media[column] == "image" for column in found["media"]):
        found["media"] = _named_by_stem(survey, usable, count_files, has_images=bool(found["media"])) + found["media"]
    elif not found["media"]:
        found["media"] = [column for column in survey.named("media", usable) if survey.cells[column]][:1]
    if telling := [column for column in found["media"] if headings.may_reveal_key(column)]:
        found["media"] = [column for column in found["media"] if column not in telling]
        survey.ask("media", f"{telling[0]!r} may give the answer away. Which media does the question show?")
    in_runs = {column for run in headings.numbered_runs(found["media"]).values() for column in run}
    kinds = [survey.media.get(column) for column in found["media"] if column not in in_runs]
    if len(set(kinds)) < len(kinds):
        survey.ask("media", f"Which of {', '.join(found['media'])} does the question show?")


def _named_by_stem(survey: Survey, columns: Sequence[str], count_files: CountFiles, *, has_images: bool) -> list[str]:
    """Find the column that names the clips without a suffix: by the files that are there, or else by its name."""
    columns = [column for column in columns if column not in survey.media and not headings.may_reveal_key(column)]
    named = [column for column in columns if headings.may_name_a_clip(column)]
    for candidates in (named, [] if has_images else [column for column in columns if column not in named]):
        matching = {names: c for c in reversed(candidates) if (names := _names_of_files(survey, c, count_files))}
        if len(matching) > 1:
            survey.ask("media", f"Which names the clip: {' or '.join(map(repr, reversed(matching.values())))}?")
        if matching:
            return [*matching.values()][-1:]
    filled = [] if has_images else [column for column in named if survey.cells[column]]
    filled.sort(key=lambda c: (not headings.named_for("media", [c]), headings.plain(c).endswith("id")))
    return (filled or ([] if has_images else named))[:1]


def _names_of_files(survey: Survey, column: str, count_files: CountFiles) -> tuple[str, ...]:
    """Return some of a column's values if most of them name a media file, and otherwise none."""
    cells = (row.get(column) for row in survey.sample)
    names = list(dict.fromkeys(str(cell) for cell in cells if type(cell) in (str, int) and not is_blank(cell)))
    names = names[:: len(names) // _NAMES_TO_LOOK_FOR + 1]
    return tuple(names) if 2 * count_files(names) > len(names) else ()


def _fills_slots(survey: Survey, column: str) -> bool:
    """Tell whether a column has a value for each slot of the questions."""
    question, is_named = survey.found["question"][-1], headings.may_hold_slot_values(column)
    templates = [(str(row.get(question)), row.get(column)) for row in survey.sample]
    slotted = [each for each in templates if slots_in(each[0])]
    with suppress(BadRecord):
        if is_named and slotted:
            return 2 * sum(values_for(*each) is not None for each in slotted) > len(slotted)
        if slotted:
            lists = [(t, c) for t, c in templates if isinstance(c, dict) or list_in(c) is not None or json_in(c)]
            return sum(values_for(*each) is not None for each in lists) >= 0.9 * len(templates)
    return False


def _differ(survey: Survey, columns: Sequence[str]) -> bool:
    """Tell whether the columns together have another value in each row."""
    is_filled = all(len(survey.cells[column]) == len(survey.rows) for column in columns)
    values = {tuple(str(row.get(column)) for column in columns) for row in survey.rows}
    return bool(columns) and is_filled and len(values) == len(survey.rows)


def _has_languages(survey: Survey, column: str) -> bool:
    """Tell whether the items may differ in language by this column. Reading them then refuses any odd cell."""
    values = {str(cell) for cell in survey.cells[column]}
    try:
        return len(values) > 1 or all(map(clean_language, values))
    except Refusal:
        return False
