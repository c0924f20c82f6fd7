"""Propose which of a table's columns is what. Where the file leaves a doubt, ask."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from annotation.domain.errors import BadFile, BadRecord, Refusal
from annotation.domain.languages import clean_language
from annotation.domain.text import comparable
from annotation.formats import headings
from annotation.formats.choices import KeyStyle
from annotation.formats.key_columns import Rows, compare, could_be_keys, key_styles, second_keys
from annotation.formats.media_cells import read_media, type_by_name
from annotation.formats.table import ColumnMap, members_of
from annotation.formats.values import as_tags, is_blank

COLUMN_FIELDS = (
    "id",
    "question",
    "media",
    "options",
    "option-media",
    "answer",
    "second-answer",
    "reference",
    "group",
    "language",
)
SINGLE_FIELDS = ("id", "answer", "reference", "group", "language")
MAX_TAG_LENGTH = 200
_ALIASES = {
    "audio": "media",
    "clip": "media",
    "image": "media",
    "video": "media",
    "choices": "options",
    "option": "options",
}
_SEPARATORS = ("\n", "|", ";")
_CELLS_TO_JUDGE_BY = 200
_POSITION = re.compile(r"(option |choice )?\(?[a-z0-9](\.0)?([).:](\s|$)|$)")

Given = Mapping[str, Sequence[str]]
"""By field, the columns that a person named. "key" and "separator" have one value each."""


class UnclearTable(BadFile):
    """A table cannot be read, but another mapping may help. `mapping` is what was decided; its key may be empty."""

    def __init__(self, name: str, cause: str, columns: Sequence[str], mapping: ColumnMap) -> None:
        super().__init__(name, cause)
        self.columns, self.mapping = list(columns), mapping


class UnclearKeys(UnclearTable):
    """The keys can be read in two ways that disagree."""


def parse_pairs(pairs: Sequence[str]) -> dict[str, list[str]]:
    """Parse FIELD=COLUMN pairs. A field may be repeated, and FIELD= means that no column holds it."""
    given: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        name = name.strip().lower().replace("_", "-")
        name = _ALIASES.get(name, name)
        if not equals or name not in (*COLUMN_FIELDS, "key", "separator"):
            fields = ", ".join([*COLUMN_FIELDS, "key", "separator"])
            raise Refusal(f"--map takes FIELD=COLUMN, not {pair!r}. The fields are: {fields}.")
        name = "answer" if name == "key" and value not in set(KeyStyle) else name
        given.setdefault(name, []).extend([value] if value and value not in given[name] else [])
        if name in ("key", "separator") and len(given[name]) > 1:
            raise Refusal(f"--map {name}= was given twice, as {given[name][0]!r} and {value!r}. Give it once.")
    return given


def columns_of(rows: Rows) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def looks_like_items(rows: Rows) -> bool:
    proposal, _ = _Survey(rows, {}).propose()
    return bool(proposal["question"] and (proposal["options"] or proposal["option-media"]))


def map_columns(name: str, rows: Rows, given: Given, earlier: ColumnMap | None = None) -> ColumnMap:
    """Decide which column holds each field, or raise UnclearTable. `earlier` is the previous version's mapping."""
    columns = columns_of(rows)
    unaided, open_questions = _Survey(rows, {}).propose()
    kept = {field: named for field, named in (earlier.chosen if earlier else {}).items() if set(named) <= set(columns)}
    try:
        fixed = kept | {field: _named(field, given[field], columns) for field in COLUMN_FIELDS if field in given}
    except BadRecord as error:
        raise UnclearTable(name, str(error), columns, ColumnMap(unaided, "")) from error
    survey = _Survey(rows, fixed)
    proposal, doubts = survey.propose()
    chosen = {field: named for field, named in fixed.items() if named != unaided[field] or field in open_questions}
    separator = "".join(given.get("separator", ())).replace("\\n", "\n") or survey.separator(proposal, earlier)
    mapping = ColumnMap(proposal, "".join(given.get("key", ())[-1:]), separator, survey.tags(), chosen)
    if doubts:
        listed = f"Its columns are: {', '.join(columns[:40])}."
        raise UnclearTable(name, " ".join([*doubts.values(), listed]), columns, mapping)
    mapping = replace(mapping, key=mapping.key or _key_style(name, rows, mapping, earlier), is_key_confirmed=True)
    seconds = mapping.of("second-answer") if mapping.of("answer") else []
    return replace(mapping, second_keys={column: compare(rows, mapping, column).style.value for column in seconds})


def _key_style(name: str, rows: Rows, mapping: ColumnMap, earlier: ColumnMap | None) -> str:
    styles = key_styles(rows, mapping)
    if len(styles) == 1:
        return styles[0].value
    # A position that was taken without seeing that the keys may be texts does not settle this doubt.
    is_settled = earlier and (earlier.is_key_confirmed or earlier.key == KeyStyle.TEXT or KeyStyle.TEXT not in styles)
    if earlier and is_settled and earlier.key in styles:
        return earlier.key
    readings = "; or ".join(f"{style.label} (--map key={style})" for style in styles)
    cause = f"the keys in {mapping.of('answer')[0]!r} could be {readings}. Say which."
    raise UnclearKeys(name, cause, columns_of(rows), mapping)


def _named(field: str, values: Sequence[str], columns: Sequence[str]) -> list[str]:
    found = []
    for wanted in (part for value in values for part in ([value] if value in columns else value.split(","))):
        alike = [wanted] if wanted in columns else [c for c in columns if headings.plain(c) == headings.plain(wanted)]
        if len(alike) != 1:
            raise BadRecord(f"it has no column {wanted!r} for {field}. Choose from: {', '.join(columns[:40])}.")
        found += alike
    if field in SINGLE_FIELDS and len(found) > 1:
        raise BadRecord(f"{field} takes one column, not {len(found)}.")
    return list(dict.fromkeys(found))


class _Survey:
    """Proposes columns for the fields that nobody has mapped."""

    def __init__(self, rows: Rows, fixed: Mapping[str, list[str]]) -> None:
        self.rows, self.fixed = rows, fixed
        self.columns = columns_of(rows)
        self.cells = {c: [row[c] for row in rows if not is_blank(row.get(c))] for c in self.columns}
        self.media = {column: kind for column in self.columns if (kind := self._media_type(column))}
        self.found = {field: list(fixed.get(field, [])) for field in COLUMN_FIELDS}
        self.doubts: dict[str, str] = {}

    def propose(self) -> tuple[dict[str, list[str]], dict[str, str]]:
        found = self.found
        if (
            found["options"]
            and not found["option-media"]
            and all(c in self.media for c in found["options"] if self.cells[c])
        ):
            found["option-media"], found["options"] = found["options"], []
        self._pick("question", headings.named_for("question", self._free()))
        self._propose_options()
        self._propose_media()
        for field in ("answer", "id", "group"):
            self._pick(field, headings.named_for(field, self._free()))
        self._pick("language", [c for c in headings.named_for("language", self._free()) if self._has_languages(c)][:1])
        if not found["question"]:
            self._ask("question", "Which column is the question?")
        self._propose_reference()
        if not found["options"] and not found["option-media"]:
            if not found["reference"]:
                self._ask("options", "Which columns are the options?")
                self._ask("reference", "Or, if the items are free text, which is the reference answer?")
        elif not found["answer"] and "answer" not in self.fixed:
            for column in (c for c in self._free() if could_be_keys(self.rows, self._so_far(), c)):
                self._ask("answer", f"Is {column!r} the answer? If the key is withheld, name no column.")
        elif found["answer"] and "second-answer" not in self.fixed:
            self._propose_second_answers()
        return found, self.doubts

    def separator(self, found: Mapping[str, list[str]], earlier: ColumnMap | None) -> str:
        single = [found[field][0] for field in ("options", "option-media") if len(found[field]) == 1]
        texts = [cell for c in single for cell in self.cells[c] if isinstance(cell, str) and not _is_listed(cell)]
        known = (*filter(None, [earlier.separator if earlier else ""]), *_SEPARATORS)
        return next((mark for mark in known if texts and all(mark in text.strip() for text in texts)), "")

    def tags(self) -> list[str]:
        return [
            column
            for column in self._free()
            if column not in self.media
            and not headings.may_reveal_key(column)
            and all(len(as_tags({"": cell}).get("", "")) <= MAX_TAG_LENGTH for cell in self.cells[column])
        ]

    def _free(self) -> list[str]:
        taken = {column for columns in self.found.values() for column in columns}
        return [column for column in self.columns if column not in taken]

    def _ask(self, field: str, question: str) -> None:
        self.doubts.setdefault(field, f"{question} (--map {field}=COLUMN)")

    def _pick(self, field: str, candidates: Sequence[str]) -> None:
        if field not in self.fixed:
            self.found[field] = list(candidates[:1])
            if len(candidates) > 1:
                self._ask(field, f"Which is the {field}: {' or '.join(map(repr, candidates))}?")

    def _propose_options(self) -> None:
        if "options" in self.fixed:
            return
        texts = [column for column in self._free() if column not in self.media]
        runs = [run for stem, run in headings.numbered_runs(texts).items() if headings.is_option_word(stem)]
        candidates = runs + [[column] for column in headings.named_for("options", texts)]
        self.found["options"] = next(iter(candidates), [])
        if len(candidates) > 1:
            self._ask("options", f"Which are the options: {' or '.join(', '.join(each) for each in candidates)}?")

    def _propose_second_answers(self) -> None:
        columns = [column for column in self._free() if column not in self.media]
        for column, comparison in second_keys(self.rows, self._so_far(), columns).items():
            self.found["second-answer"].append(column)
            if comparison.mostly_differs:
                self.doubts.setdefault(
                    "second-answer",
                    f"{self.found['answer'][0]!r} and {column!r} both look like keys, but they differ in most rows. "
                    "Say which is the answer (--map answer=COLUMN), and that no column repeats it "
                    "(--map second-answer=).",
                )

    def _propose_reference(self) -> None:
        found = self.found
        options = found["options"] + found["option-media"]
        if "reference" in self.fixed:
            if found["reference"] and not options:
                found["answer"] = []
            return
        named = headings.named_for("reference", [c for c in self._free() if c not in self.media and self.cells[c]])
        if options:
            # Beside options, such a column is more often a citation.
            with_options = [row for row in self.rows if any(_has_members(row.get(column)) for column in options)]
            self._pick("reference", [c for c in named if all(is_blank(row.get(c)) for row in with_options)])
        elif not found["answer"]:
            self._pick("reference", named)
        elif not named and ("options" in self.fixed or self._is_free_text(found["answer"][0])):
            found["reference"], found["answer"] = found["answer"], []

    def _is_free_text(self, answer: str) -> bool:
        """Whether nothing hints at options: no key is a letter or position, and no other column could hold them."""
        others = [column for column in self._free() if column not in self.media]
        if headings.numbered_runs(others) or any(map(headings.may_hold_wrong_answers, others)):
            return False
        rows = [row for row in self.rows[:_CELLS_TO_JUDGE_BY] if not is_blank(row.get(answer))]
        hints = [
            _POSITION.match(key := comparable(str(row[answer])))
            or any(key in comparable(str(row.get(column, ""))) for column in others)
            for row in rows
        ]
        return 2 * sum(map(bool, hints)) < len(rows)

    def _propose_media(self) -> None:
        found = self.found
        if "option-media" not in self.fixed and not found["option-media"]:
            usable = [column for column in self._free() if column in self.media or not self.cells[column]]
            lists = [
                c for c in usable if c in self.media and headings.mentions_options(c) and _is_listed(self.cells[c][0])
            ]
            runs = headings.numbered_runs(usable) | {column: [column] for column in lists}
            for stem, run in runs.items():
                if run[0] not in self.media or found["option-media"]:
                    continue
                pairs_up = len(run) == len(found["options"]) or len(found["options"]) == 1
                if (
                    not found["options"]
                    or headings.mentions_options(stem)
                    or (pairs_up and self.media[run[0]] == "image")
                ):
                    found["option-media"] = run
                elif len(run) == len(found["options"]) and "media" not in self.fixed:
                    self._ask("media", f"Do {', '.join(run)} belong to the question, or to the options (option-media)?")
        if "media" not in self.fixed:
            named = [column for column in headings.named_for("media", self._free()) if self.cells[column]]
            found["media"] = [column for column in self._free() if column in self.media] or named[:1]
            if telling := [column for column in found["media"] if headings.may_reveal_key(column)]:
                found["media"] = [column for column in found["media"] if column not in telling]
                self._ask("media", f"{telling[0]!r} may give the answer away. Which media does the question show?")
            in_runs = {column for run in headings.numbered_runs(found["media"]).values() for column in run}
            kinds = [self.media.get(column) for column in found["media"] if column not in in_runs]
            if len(set(kinds)) < len(kinds):
                self._ask("media", f"Which of {', '.join(found['media'])} does the question show?")

    def _media_type(self, column: str) -> str:
        """Return the type of media in a column, or an empty string unless most of its cells are media."""
        kinds = []
        for cell in self.cells[column][:_CELLS_TO_JUDGE_BY]:
            try:
                members = (members_of(cell) if isinstance(cell, dict) else None) or cell
                kinds.append(next((type_by_name(media.path) for media in read_media(members, "")), ""))
            except BadRecord:
                kinds.append("")
        media = [kind for kind in kinds if kind]
        is_id = bool(headings.named_for("id", [column]))
        return media[0] if 2 * len(media) > len(kinds) and not is_id else ""

    def _has_languages(self, column: str) -> bool:
        """Tell whether the items may differ in language by this column. Reading them then refuses any odd cell."""
        values = {str(cell) for cell in self.cells[column]}
        try:
            return len(values) > 1 or all(map(clean_language, values))
        except Refusal:
            return False

    def _so_far(self) -> ColumnMap:
        return ColumnMap(self.found, "", self.separator(self.found, None))


def _has_members(cell: Any) -> bool:
    return not is_blank(cell) and cell not in ([], "[]")


def _is_listed(cell: Any) -> bool:
    try:
        return members_of(cell) is not None
    except BadRecord:
        return True
