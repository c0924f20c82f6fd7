"""The form on which a person checks how a table is read, and corrects it."""

from collections.abc import Sequence
from typing import Any

from django import forms

from annotation.formats.choices import KeyStyle
from annotation.formats.headings import numbered_runs
from annotation.formats.parts.column_maps import COLUMN_FIELDS, IN_QUESTION, SINGLE_FIELDS, YES_NO, ColumnMap
from annotation.web.common.forms import PlainForm

# A column with two fields has their names joined by "+", in the order of COLUMN_FIELDS.
_ROLES = {
    "": "Other (a tag, if it is short)",
    "id": "Item id",
    "question": "Question",
    "media": "Clip or other media",
    "options": "Options",
    "answer": "Right answer",
    "distractors": "Wrong options (distractors)",
    "reference": "Free-text reference answer",
    "option-media": "Media of the options",
    "slots": "Values for question slots",
    "second-answer": "Right answer, repeated",
    "group": "Group of related items",
    "language": "Language code",
    "id+media": "Both item id and clip",
    "answer+reference": "Right or free-text answer",
}
_OPTION_FIELDS = ("options", "distractors", "option-media", "reference")


class MappingForm(PlainForm):
    options_from = forms.ChoiceField(
        label="Where the options are",
        required=False,
        choices=[
            ("", "In the columns chosen above"),
            (IN_QUESTION, "In the question's text: (a) … (b) …"),
            (YES_NO, "Nowhere: they are always Yes and No"),
        ],
    )
    key = forms.ChoiceField(
        label="How the right answer is written",
        required=False,
        choices=[
            ("", "Decide from the file"),
            *((style.value, style.label[0].upper() + style.label[1:]) for style in KeyStyle),
        ],
    )
    separator = forms.CharField(
        label="Separator between options",
        max_length=10,
        required=False,
        strip=False,
        help_text="Only if one cell holds all the options, such as | in “dog|cat”. Write \\n for a line break.",
    )
    records = forms.CharField(
        label="Where the items are in the file",
        max_length=200,
        required=False,
        help_text="Only for a nested file: field names joined by dots, such as data.questions. "
        "If you leave this empty, Earmark looks for the items.",
    )

    def __init__(self, data: Any, columns: Sequence[str], shown: ColumnMap) -> None:
        initial = {name: getattr(shown, name) for name in ("key", "options_from", "records")}
        super().__init__(data, initial=initial | {"separator": shown.separator.replace("\n", "\\n")})
        self.columns, self.shown = columns, shown
        for number, column in enumerate(columns):
            held = [field for field in COLUMN_FIELDS if column in shown.of(field)]
            own = {"+".join(held): " and ".join(_ROLES[field] for field in held)}
            self.fields[f"column-{number}"] = forms.ChoiceField(
                label=column, choices=list((_ROLES | own | _ROLES).items()), required=False, initial="+".join(held)
            )

    def column_fields(self) -> list[forms.BoundField]:
        return [self[f"column-{number}"] for number in range(len(self.columns))]

    def clean(self) -> None:
        named = self._columns()
        for field in SINGLE_FIELDS:
            if len(named[field]) > 1:
                self.add_error(None, f"Only one column can be “{_ROLES[field]}”, not {' and '.join(named[field])}.")

    def mapping(self) -> dict[str, list[str]]:
        given, shown, mapping = self.cleaned_data, self.shown, self._columns()
        records = {"records": [given.get("records", "")]}
        if "records" in self.changed_data or not self.columns:
            # Other records have other columns.
            return records
        source = given.get("options_from", "")
        # Choosing columns for the options, or only a reference answer, overrules the source that was proposed.
        is_overruled = mapping["options"] or mapping["distractors"] or (mapping["reference"] and not mapping["answer"])
        if source and (source != shown.options_from or not is_overruled):
            mapping |= {"options": [source], "distractors": []}
        elif not any(mapping[field] for field in _OPTION_FIELDS) and not shown.options_from:
            mapping = {field: named for field, named in mapping.items() if field not in _OPTION_FIELDS}
        if source and source != shown.options_from and not mapping["answer"]:
            mapping["answer"], mapping["reference"] = mapping["reference"][:1], []
        if mapping["question"] != shown.of("question") and not mapping["slots"]:
            del mapping["slots"]
        # How the keys read was decided for other columns than these.
        fields = ("answer", "options", "option-media", "distractors")
        is_moved = source != shown.options_from or any(self._columns()[field] != shown.of(field) for field in fields)
        key = "" if is_moved and "key" not in self.changed_data else given.get("key", "")
        if is_moved and mapping["second-answer"] == shown.of("second-answer"):
            del mapping["second-answer"]
        return mapping | records | {"key": [key], "separator": [given.get("separator", "")]}

    def _columns(self) -> dict[str, list[str]]:
        roles = {column: self.cleaned_data.get(f"column-{n}", "").split("+") for n, column in enumerate(self.columns)}
        mapping = {}
        for field in COLUMN_FIELDS:
            named = [column for column in self.columns if field in roles[column]]
            # Option A comes before option B, wherever their columns stand. Otherwise a letter would name the wrong key.
            orders = [self.shown.of(field), *numbered_runs(named).values()]
            mapping[field] = next((order for order in orders if set(order) == set(named)), named)
        return mapping
