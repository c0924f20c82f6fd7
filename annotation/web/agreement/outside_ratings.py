"""The page that computes the agreement among uploaded ratings, as `earmark agreement` does."""

import tempfile
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.domain.text import require_storable
from annotation.http.actors import actor_of
from annotation.services.accounts.access import require_admin
from annotation.services.reporting import outside_ratings
from annotation.web.agreement.forms import RatingsForm
from annotation.web.common.pages import form_status, refusals_into

_MAX_NAME_BYTES = 200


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
