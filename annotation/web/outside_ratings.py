"""The page that computes the agreement among uploaded ratings, as `earmark agreement` does."""

import tempfile
from pathlib import Path
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.domain.errors import Refusal
from annotation.domain.text import require_storable
from annotation.http.actors import actor_of
from annotation.services.accounts.access import require_admin
from annotation.services.reporting import outside_ratings
from annotation.stats.alt_test import DEFAULT_EPSILON
from annotation.stats.ratings import Level
from annotation.web.encoding_forms import ReadingForm
from annotation.web.pages import form_status, refusals_into

_LEVELS = {
    Level.NOMINAL: "Nominal: categories with no order",
    Level.ORDINAL: "Ordinal: ranks, such as poor to good",
    Level.INTERVAL: "Interval: numbers, such as a score",
    Level.RATIO: "Ratio: amounts with a true zero",
}
_MAX_NAME_BYTES = 200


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


def ratings_page(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    require_admin(actor)
    form = RatingsForm(request.POST or None, request.FILES or None)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        with refusals_into(form), tempfile.TemporaryDirectory(prefix="earmark-") as folder:
            ratings, judge = form.cleaned_data["ratings"], form.cleaned_data["judge"]
            paths = _saved(ratings, Path(folder, "people")), judge and _saved(judge, Path(folder, "judge"))
            context["result"] = outside_ratings.analyse(actor, paths[0], form.reading(), paths[1])
    return render(request, "agreement/outside.html", context, status=form_status(form))


def _saved(upload: UploadedFile[bytes], folder: Path) -> Path:
    """Save an upload under its own name, because refusals quote the name and its suffix says how to read the file."""
    name = require_storable(Path(upload.name or "ratings").name, "The file's name")
    folder.mkdir()
    path = folder / name.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore")
    with path.open("wb") as file:
        file.writelines(upload.chunks())
    return path
