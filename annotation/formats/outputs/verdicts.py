"""Find the columns of a judge's verdicts in a table that does not call them by a known name."""

import re
from collections import Counter
from collections.abc import Sequence

from annotation.domain.errors import BadRecord
from annotation.formats import headings
from annotation.formats.outputs.base import OutputFile
from annotation.formats.outputs.cells import read_verdict

UNSURE_NAMES = ("iscorrect", "correct")
# Unlike yes, true or 1, these words say what a column is under any name.
_TELLING = {"correct", "incorrect", "not correct", "wrong", "正确", "错误", "正解", "不正解"}
_SUGGESTIVE_NAME = re.compile(
    r"(?:correct(?:ness)?|verdict|judge?ment|judged?|graded?|match|isright|accuracy|^acc|^hit|score"
    r"|(?:judge|grader|eval)(?:result|decision|label|output|rating))$"
)
_ABOUT_SOMETHING_ELSE = re.compile("confidence|format|probability|length|language")


def verdict_columns(file: OutputFile, columns: Sequence[str]) -> list[str]:
    """Return those of `columns` that hold verdicts. A few other values among them are refused when they are read."""
    found = [column for column in columns if _holds_verdicts(file, column)]
    return [column for column in found if headings.plain(column) in UNSURE_NAMES][:1] or found


def _holds_verdicts(file: OutputFile, column: str) -> bool:
    cells = (record.value.get(column) for record in file.data.records)
    values = Counter(str(cell)[:40].casefold().strip("*.\"' ") for cell in cells if isinstance(cell, str | int | float))
    verdicts, others = Counter[str](), 0
    for value, count in values.items():
        try:
            if read_verdict(value, "") is not None:
                verdicts[value] = count
        except BadRecord:
            others += count
    name = headings.plain(column)
    if name == "iscorrect":
        return bool(verdicts or others)
    if _TELLING.isdisjoint(verdicts) and (not _SUGGESTIVE_NAME.search(name) or _ABOUT_SOMETHING_ELSE.search(name)):
        return False
    # Among other values, 0 and 1 may as well be keys or scores.
    words = sum(count for value, count in verdicts.items() if not value[0].isdigit())
    return words >= others if others else bool(verdicts)
