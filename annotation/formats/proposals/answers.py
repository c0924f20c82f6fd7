"""Propose where a table's options, keys and reference answers are."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from annotation.domain.errors import BadRecord
from annotation.domain.text import comparable
from annotation.formats import headings
from annotation.formats.choices import KeyStyle
from annotation.formats.key_columns import could_be_keys, second_keys
from annotation.formats.parts.column_maps import IN_QUESTION, YES_NO
from annotation.formats.parts.yes_no import likeliest_words
from annotation.formats.proposals.survey import Survey
from annotation.formats.table import TableFormat
from annotation.formats.values import is_blank

_POSITION = re.compile(r"(option |choice )?\(?[a-z0-9](\.0)?([).:](\s|$)|$)")
# Up to this share of rows without options are taken for faults, and more for free-text items.
_ODD_ROWS = 0.05


def propose_option_columns(survey: Survey) -> None:
    if "options" in survey.fixed or survey.found["distractors"]:
        return
    texts = survey.free_texts()
    runs = headings.numbered_runs(texts)
    runs = {stem: run for stem, run in runs.items() if headings.is_option_word(stem) or _ends_as_options(run[0])}
    candidates = [*runs.values(), *([column] for column in survey.named("options", texts))]
    survey.found["options"] = next(iter(candidates), [])
    if len(candidates) > 1:
        survey.ask("options", f"Which are the options: {' or '.join(', '.join(each) for each in candidates)}?")


def propose_options_without_columns(survey: Survey) -> None:
    """Look for options among distractors, in the question's text, and in answers that are yes or no."""
    found, answer = survey.found, "".join(survey.found["answer"])
    is_open = not survey.has_options and "options" not in survey.fixed and not found["reference"]
    if is_open and answer and "distractors" not in survey.fixed:
        found["distractors"] = [column for column in survey.free_texts() if headings.holds_distractors(column)]
    if is_open and not survey.has_options and found["question"] and _lists_options(survey):
        survey.options_from = IN_QUESTION
    if survey.options_from == YES_NO or (answer and not found["distractors"] and (is_open or survey.has_options)):
        _propose_yes_no(survey, answer)


def _propose_yes_no(survey: Survey, answer: str) -> None:
    table = TableFormat(survey.so_far())
    answers = [row[answer] for row in survey.sample if not is_blank(row.get(answer)) and not _has_options(table, row)]
    words, count = likeliest_words(answers)
    if survey.options_from == YES_NO or (survey.has_options and count):
        survey.yes_no = words
    elif 2 * count > len(answers) and not any(map(headings.mentions_options, survey.free_texts())):
        survey.options_from, survey.yes_no = YES_NO, words


def take_key_out_of_options(survey: Survey) -> None:
    """Read "options" that are the right answer and its distractors as those, so that the key is not always first."""
    found = survey.found
    others = [column for column in found["options"] if not headings.holds_distractors(column)]
    answer = found["answer"] or (others if len(found["options"]) > len(others) == 1 else [])
    is_among = set(answer) < set(found["options"])
    if answer and found["options"] and not found["option-media"] and (is_among or not others):
        found["distractors"] = [column for column in found["options"] if column not in answer]
        found["answer"], found["options"] = answer, []


def propose_keys(survey: Survey) -> None:
    found = survey.found
    _propose_reference(survey)
    if not survey.has_options:
        if not found["reference"] and found["question"]:
            _ask_for_options(survey)
    elif found["distractors"] and not found["answer"]:
        survey.ask("answer", "Which column has the right answer, beside the distractors?")
    elif not found["answer"] and "answer" not in survey.fixed:
        if "options" not in survey.fixed and [headings.plain(c.rpartition(".")[2]) for c in found["options"]] == [
            "answers"
        ]:
            [column] = found["options"]
            survey.doubts["options"] = (
                f"{column!r} could hold the acceptable answers to open questions (--map reference={column}), or "
                f"options whose key is withheld (--map options={column}). Say which."
            )
        for column in (c for c in survey.free() if could_be_keys(survey.rows, survey.so_far(), c)):
            survey.ask("answer", f"Is {column!r} the answer? If the key is withheld, name no column.")
    elif found["answer"] and "second-answer" not in survey.fixed and not found["distractors"]:
        _propose_second_answers(survey)


def _propose_second_answers(survey: Survey) -> None:
    for column, comparison in second_keys(survey.rows, survey.so_far(), survey.free_texts()).items():
        survey.found["second-answer"].append(column)
        if comparison.mostly_differs:
            survey.doubts.setdefault(
                "second-answer",
                f"{survey.found['answer'][0]!r} and {column!r} both look like keys, but they differ in most rows. "
                "Say which is the answer (--map answer=COLUMN), and that no column repeats it "
                "(--map second-answer=).",
            )


def _propose_reference(survey: Survey) -> None:
    found = survey.found
    if "reference" in survey.fixed:
        if found["reference"] and not survey.has_options:
            found["answer"] = []
        return
    named = survey.named("reference", [column for column in survey.free_texts() if survey.cells[column]])
    if survey.has_options:
        table = TableFormat(replace(survey.so_far(), columns=found | {"reference": found["answer"]}))
        # Beside options, such a column is more often a citation.
        for_some = [
            c for c in named if all(is_blank(row.get(c)) or not _has_options(table, row) for row in survey.rows)
        ]
        survey.pick("reference", for_some)
        if not for_some and found["answer"] and not found["distractors"]:
            answers = [row.get(found["answer"][0]) for row in survey.sample if not _has_options(table, row)]
            open_ones = sum(not is_blank(each) and not _is_position(each) for each in answers)
            is_mixed = open_ones > _ODD_ROWS * len(survey.sample) and (open_ones > 1 or survey.options_from == YES_NO)
            found["reference"] = found["answer"] if is_mixed else []
    elif not found["answer"]:
        survey.pick("reference", named)
    elif not named and ("options" in survey.fixed or _is_free_text(survey, found["answer"][0])):
        found["reference"], found["answer"] = found["answer"], []


def _ask_for_options(survey: Survey) -> None:
    answer = "".join(survey.found["answer"])
    if any(survey.cells[column] for column in survey.free_texts()):
        survey.ask("options", "Which columns are the options?")
        survey.ask("reference", "Or, if the items are free text, which is the reference answer?")
    elif answer and survey.cells[answer]:
        survey.doubts["options"] = (
            f"answers such as {str(survey.cells[answer][0])[:80]!r} in {answer!r} look like the labels of options, but "
            "no column or question lists any options. Add them to the file. Or, if the items are free text, take "
            f"{answer!r} as the reference answer (--map reference={answer})."
        )
    else:
        survey.doubts["options"] = (
            "it has questions, but neither options nor answers. Add a column named 'options' or 'answer'. If every "
            "question is answered with yes or no, say so (--map options=yes-no)."
        )


def _lists_options(survey: Survey) -> bool:
    """Tell whether a good part of the questions list options, and whether their answers name those."""
    table = TableFormat(replace(survey.so_far(), options_from=IN_QUESTION))
    listing = named = keyed = 0
    for row in survey.sample:
        with suppress(BadRecord):
            if (choices := table.choices(row)).texts:
                answer = row.get("".join(survey.found["answer"]))
                listing, keyed = listing + 1, keyed + (not is_blank(answer))
                named += any(choices.positions_of(answer, style) for style in KeyStyle)
    return 3 * listing >= len(survey.sample) and (2 * named > keyed or (not keyed and 2 * listing > len(survey.sample)))


def _is_free_text(survey: Survey, answer: str) -> bool:
    """Tell whether nothing hints at options: no key is a letter or position, and no other column could hold them."""
    rows = [row for row in survey.sample if not is_blank(row.get(answer))]
    return not _may_be_options(survey, answer) and 2 * sum(_is_position(row[answer]) for row in rows) < len(rows)


def _may_be_options(survey: Survey, answer: str) -> bool:
    others = survey.free_texts()
    if headings.numbered_runs(others) or any(map(headings.may_hold_wrong_answers, others)):
        return True
    rows = [row for row in survey.sample if not is_blank(row.get(answer))]
    return 2 * sum(any(_mentions(row.get(c), row[answer]) for c in others) for row in rows) >= max(len(rows), 1)


def _mentions(cell: Any, answer: Any) -> bool:
    return bool(
        re.search(rf"(?<![a-z0-9]){re.escape(comparable(str(answer)))}(?![a-z0-9])", comparable(str(cell or "")))
    )


def _is_position(answer: Any) -> bool:
    members = answer if isinstance(answer, list) and answer else [answer]
    return all(_POSITION.match(comparable(str(member))) for member in members)


def _has_options(table: TableFormat, row: Any) -> bool:
    try:
        return bool(table.choices(row).texts)
    except BadRecord:
        return True


def _ends_as_options(column: str) -> bool:
    """Tell whether a column such as `qa.choice_a` or `options.A` would be an option without its object's name."""
    outer, dot, inner = column.rpartition(".")
    return bool(dot and (headings.named_for("options", [outer]) or headings.mentions_options(inner) or len(inner) == 1))
