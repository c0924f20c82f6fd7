"""Propose which of a table's columns is what. Where the file leaves a doubt, ask."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

from annotation.domain.errors import BadFile, BadRecord, Refusal
from annotation.formats import headings
from annotation.formats.choices import KeyStyle, key_text
from annotation.formats.key_columns import Rows, compare, key_styles
from annotation.formats.parts import dotted
from annotation.formats.parts.column_maps import COLUMN_FIELDS, IN_QUESTION, SINGLE_FIELDS, YES_NO, ColumnMap
from annotation.formats.proposals import answers, questions
from annotation.formats.proposals.survey import CountFiles, Survey
from annotation.formats.table import TableFormat
from annotation.formats.values import as_tags

MAX_TAG_LENGTH = 200
SETTINGS = ("key", "separator", "records")
"""What a mapping gives besides columns. Each has one value."""
_ALIASES = {
    **dict.fromkeys(("audio", "clip", "image", "video"), "media"),
    **dict.fromkeys(("choices", "option"), "options"),
    "distractor": "distractors",
}

Given = Mapping[str, Sequence[str]]
"""By field, the columns that a person named, and the value of each of the SETTINGS that they gave."""


@dataclass(frozen=True)
class Surroundings:
    """What is known of a table besides its rows."""

    place_of: Callable[[int], str] = lambda row: f"row {row + 1}"
    count_files: CountFiles = lambda names: 0
    steps: Sequence[str] = ()
    """The names that lead to the items, where they are nested."""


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
        if not equals or name not in (*COLUMN_FIELDS, *SETTINGS):
            fields = ", ".join([*COLUMN_FIELDS, *SETTINGS])
            raise Refusal(f"--map takes FIELD=COLUMN, not {pair!r}. The fields are: {fields}.")
        name = "answer" if name == "key" and value not in set(KeyStyle) else name
        given.setdefault(name, []).extend([value] if value and value not in given[name] else [])
        if name in SETTINGS and len(given[name]) > 1:
            raise Refusal(f"--map {name}= was given twice, as {given[name][0]!r} and {value!r}. Give it once.")
    return given


def columns_of(rows: Rows) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(rows)))


def looks_like_items(rows: Rows) -> bool:
    survey = _proposed(flat_rows(rows, {}, None)[0], {}, Surroundings())
    return bool(survey.found["question"] and survey.has_options)


def flat_rows(rows: Rows, given: Given, earlier: ColumnMap | None) -> tuple[Rows, list[str]]:
    """Return the rows with dotted columns for the fields of their objects, and the names of those objects."""
    named = [*given.values(), *(earlier.columns.values() if earlier else ())]
    wanted = {column for values in named for value in values for column in value.split(",")}
    whole = wanted | set(filter(headings.may_hold_slot_values, rows[0]))
    objects = dotted.objects_in(rows, wanted, whole)
    return [dotted.flattened(row, objects) for row in rows] if objects else rows, objects


def map_columns(name: str, rows: Rows, given: Given, earlier: ColumnMap | None, around: Surroundings) -> ColumnMap:
    """Decide which column holds each field, or raise UnclearTable. `earlier` is the previous version's mapping."""
    columns, records = columns_of(rows), "".join(given.get("records", ()))
    survey = unaided = _proposed(rows, {}, around)
    try:
        named = {f: _named(f, given[f], columns, around.steps) for f in COLUMN_FIELDS if f in given}
    except BadRecord as error:
        raise UnclearTable(name, str(error), columns, replace(unaided.so_far(), records=records)) from error
    if fixed := _remembered(earlier, columns, unaided, named) | named:
        survey = _proposed(rows, fixed, around, earlier)
    proposed = unaided.found | ({"options": [unaided.options_from]} if unaided.options_from else {})
    mapping = replace(
        survey.so_far(),
        key="".join(given.get("key", ())[-1:]),
        separator="".join(given.get("separator", ())).replace("\\n", "\n")
        or survey.separator(earlier.separator if earlier else ""),
        tags=_tags(survey),
        chosen={field: each for field, each in fixed.items() if each != proposed[field] or field in unaided.doubts},
        is_labelled=_is_labelled(survey),
        lists_references=not earlier or earlier.lists_references or not earlier.of("reference"),
        records=records,
    )
    if survey.doubts:
        listed = f"Its columns are: {', '.join(columns[:40])}."
        raise UnclearTable(name, " ".join([*survey.doubts.values(), listed]), columns, mapping)
    is_told = mapping.key and not (mapping.of("distractors") or mapping.options_from == YES_NO)
    key = mapping.key if is_told else _key_style(name, rows, mapping, earlier, around)
    mapping = replace(mapping, key=key, is_key_confirmed=True)
    seconds = mapping.of("second-answer") if mapping.of("answer") else []
    return replace(mapping, second_keys={column: compare(rows, mapping, column).style.value for column in seconds})


def _proposed(
    rows: Rows, fixed: Mapping[str, list[str]], around: Surroundings, earlier: ColumnMap | None = None
) -> Survey:
    """Propose columns for the fields that nobody has mapped."""
    columns, options = columns_of(rows), fixed.get("options", [])
    asked = fixed.get("question") or headings.named_for("question", columns)
    is_in_question = len(options) == 1 and (options[0] in asked or options[0] == IN_QUESTION not in columns)
    source = IN_QUESTION if is_in_question else YES_NO if options == [YES_NO] and YES_NO not in columns else ""
    survey = Survey(rows, columns, {**fixed, "options": []} if source else fixed, source)
    found = survey.found
    filled = [column for column in found["options"] if survey.cells[column]]
    if found["options"] and not found["option-media"] and all(column in survey.media for column in filled):
        found["option-media"], found["options"] = found["options"], []
    survey.pick("question", survey.named("question", survey.free()))
    answers.propose_option_columns(survey)
    is_q_and_a = [headings.plain(column) for column in found["question"]] == ["q"]
    beside_q = [column for column in survey.free() if is_q_and_a and headings.plain(column) == "a"]
    survey.pick("answer", survey.named("answer", survey.free()) or beside_q)
    # Items that are stored in the order of their columns keep that order.
    if not (earlier and earlier.of("options") == found["options"]):
        answers.take_key_out_of_options(survey)
    questions.propose_option_media(survey)
    questions.propose_id(survey, is_nested=bool(around.steps))
    survey.pick("group", survey.named("group", survey.free()))
    questions.propose_language(survey)
    questions.propose_media(survey, around.count_files)
    questions.propose_slots(survey)
    answers.propose_options_without_columns(survey)
    if not found["question"]:
        questions.ask_for_question(survey)
    answers.propose_keys(survey)
    return survey


def _remembered(
    earlier: ColumnMap | None, columns: Sequence[str], unaided: Survey, named: Given
) -> dict[str, list[str]]:
    """Return the choices of the version before that still fit, unless a person now says where the answers are."""
    if earlier is None:
        return {}
    kept = {field: each for field, each in earlier.chosen.items() if set(each) <= {*columns, IN_QUESTION, YES_NO}}
    was_free_text = earlier.of("reference") and not (earlier.of("answer") or earlier.options_from)
    if was_free_text and unaided.options_from and set(earlier.of("reference")) <= set(columns):
        kept["reference"] = earlier.of("reference")
    rivals = {"options", "distractors", "reference"}
    return {field: each for field, each in kept.items() if field not in rivals or rivals.isdisjoint(named)}


def _tags(survey: Survey) -> list[str]:
    return [
        column
        for column in survey.free_texts()
        if not headings.may_reveal_key(column)
        and all(len(as_tags({"": cell}).get("", "")) <= MAX_TAG_LENGTH for cell in survey.cells[column])
    ]


def _is_labelled(survey: Survey) -> bool:
    table, labelled = TableFormat(survey.so_far()), 0
    for row in survey.sample if survey.found["options"] else ():
        with suppress(BadRecord):
            labelled += bool(table.choices(row).labels)
    return 3 * labelled > len(survey.sample)


def _key_style(name: str, rows: Rows, mapping: ColumnMap, earlier: ColumnMap | None, around: Surroundings) -> str:
    styles = key_styles(rows, mapping)
    if len(styles) == 1:
        return styles[0].value
    # A position that was taken without seeing that the keys may be texts does not settle this doubt.
    is_settled = earlier and (earlier.is_key_confirmed or earlier.key == KeyStyle.TEXT or KeyStyle.TEXT not in styles)
    if earlier and is_settled and earlier.key in styles:
        return earlier.key
    [column], table, example = mapping.of("answer"), TableFormat(mapping), ""
    for number, row in enumerate(rows):
        with suppress(BadRecord):
            if len({tuple(table.choices(row).positions_of(row.get(column), style)) for style in styles}) > 1:
                example = f", such as {key_text(row[column], '')[:80]!r} on {around.place_of(number)},"
                break
    readings = "; or ".join(f"{style.label} (--map key={style})" for style in styles)
    cause = f"the keys in {column!r}{example} could be {readings}. Say which."
    raise UnclearKeys(name, cause, columns_of(rows), mapping)


def _named(field: str, values: Sequence[str], columns: Sequence[str], steps: Sequence[str]) -> list[str]:
    found = []
    for wanted in (part for value in values for part in ([value] if value in columns else value.split(","))):
        # An item's field may be named with the path that leads to it.
        names = [wanted, *(wanted.partition(f"{step}.")[2] for step in steps)]
        alike = [name for name in names if name in columns][:1]
        alike = alike or [column for column in columns if headings.plain(column) == headings.plain(wanted)]
        if not alike and field == "options" and wanted in (IN_QUESTION, YES_NO):
            alike = [wanted]
        if len(alike) != 1:
            raise BadRecord(f"it has no column {wanted!r} for {field}. Choose from: {', '.join(columns[:40])}.")
        found += alike
    if field in SINGLE_FIELDS and len(found) > 1:
        raise BadRecord(f"{field} takes one column, not {len(found)}.")
    return list(dict.fromkeys(found))
