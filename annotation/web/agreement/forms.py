from django import forms

from annotation.domain.errors import Refusal
from annotation.services.reporting import outside_ratings
from annotation.stats.alt_test import DEFAULT_EPSILON
from annotation.stats.ratings import Level
from annotation.web.common.encoding_forms import ReadingForm

_LEVELS = {
    Level.NOMINAL: "Nominal: categories with no order",
    Level.ORDINAL: "Ordinal: ranks, such as poor to good",
    Level.INTERVAL: "Interval: numbers, such as a score",
    Level.RATIO: "Ratio: amounts with a true zero",
}


class RatingsForm(ReadingForm):
    ratings = forms.FileField(
        help_text="Rows of item, rater and label, or one column for each rater. CSV, TSV, xlsx, JSON or parquet."
    )
    level = forms.ChoiceField(choices=[(level.value, label) for level, label in _LEVELS.items()])
    judge = forms.FileField(
        label="A judge's ratings",
        required=False,
        help_text="The same, with one rater, for the alternative annotator test.",
    )
    epsilon = forms.FloatField(initial=DEFAULT_EPSILON, required=False, help_text="0.2 for experts, 0.1 for a crowd.")
    categories = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Every label on offer, in order, one to a line. Empty takes those that were used.",
    )
    columns = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Lines such as item=clip, rater=who and label=said. Empty goes by the headings.",
    )

    def reading(self) -> outside_ratings.RatingsChoices:
        given = self.cleaned_data
        columns: dict[str, list[str]] = {}
        for line in filter(str.strip, given["columns"].splitlines()):
            role, equals, column = line.partition("=")
            if not equals:
                raise Refusal(f"{line!r} must have the form FIELD=COLUMN.", field="columns")
            columns.setdefault(role.strip(), []).append(column.strip())
        categories = list(filter(str.strip, given["categories"].splitlines()))
        epsilon = DEFAULT_EPSILON if given["epsilon"] is None else given["epsilon"]
        level = Level(given["level"])
        return outside_ratings.RatingsChoices(level, categories, columns, epsilon, given["encoding"], given["sheet"])
