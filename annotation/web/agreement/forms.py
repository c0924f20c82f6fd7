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
        help_text="A table with the columns item, rater and label, or with one column for each rater. "
        "It can be CSV, TSV, xlsx, JSON or parquet."
    )
    level = forms.ChoiceField(
        label="Kind of rating", choices=[(level.value, label) for level, label in _LEVELS.items()]
    )
    judge = forms.FileField(
        label="A judge's ratings",
        required=False,
        help_text="A file in the same form as the ratings, with the judge as its only rater.",
    )
    epsilon = forms.FloatField(
        initial=DEFAULT_EPSILON,
        required=False,
        help_text="How much better than the judge a person may be: 0.2 for experts, 0.1 for crowd workers.",
    )
    categories = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Every possible label, in order, one on each line. Leave it empty to use the labels in the file.",
    )
    columns = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Only if your headings are not recognised. Write lines such as item=clip, rater=who and label=score.",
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
