"""How one table is read: which column holds which field, and how the values are written."""

from dataclasses import dataclass, field

COLUMN_FIELDS = (
    "id",
    "question",
    "slots",
    "media",
    "options",
    "distractors",
    "option-media",
    "answer",
    "second-answer",
    "reference",
    "group",
    "language",
)
SINGLE_FIELDS = ("slots", "answer", "group", "language")
IN_QUESTION, YES_NO = "question", "yes-no"
"""What `--map options=` takes in place of a column."""


@dataclass(frozen=True)
class ColumnMap:
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The columns of each field in COLUMN_FIELDS."""
    key: str = "text"
    """The KeyStyle of the answers."""
    separator: str = ""
    """The text between the options of one cell, where that cell is not a list."""
    tags: list[str] = field(default_factory=list)
    chosen: dict[str, list[str]] = field(default_factory=dict)
    """The columns that a person chose against the proposal. They hold for a new version too."""
    second_keys: dict[str, str] = field(default_factory=dict)
    """How each column of the field second-answer writes the key."""
    is_key_confirmed: bool = False
    """`key` was chosen knowing that "2" may mean the option "Two" or "C.2", which release 0.1.0 did not see."""
    options_from: str = ""
    """IN_QUESTION or YES_NO, where no column has the options."""
    yes_no: list[str] = field(default_factory=list)
    """The two options of the rows that list none, and whose answer is one of these."""
    is_labelled: bool = False
    """Whether most items have labels before their options."""
    lists_references: bool = False
    """Whether a list in a cell is several reference answers. Release 0.1.0 stored a list in a text cell as one."""
    objects: list[str] = field(default_factory=list)
    """The objects whose fields are columns with dotted names."""
    records: str = ""
    """The path to the records, if a person gave it."""

    def of(self, name: str) -> list[str]:
        return self.columns.get(name, [])

    def pairs(self) -> list[str]:
        """Return the `--map` pairs with which a part of the file is read in the same way."""
        chosen = self.chosen | ({"options": [self.options_from]} if self.options_from else {})
        pairs = [f"{name}={column}" for name, named in sorted(chosen.items()) for column in named or [""]]
        # A part of the rows may not show where numbers start, or what separates the options.
        pairs += [f"key={self.key}"] * self.key.startswith("from-") + [f"records={self.records}"] * bool(self.records)
        return pairs + ["separator=" + self.separator.replace("\n", "\\n")] * bool(self.separator)
