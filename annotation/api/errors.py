from collections.abc import Iterator
from typing import Any

from django.utils import translation
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotation.domain.errors import Refusal
from annotation.domain.text import storable
from annotation.files.limits import json_fault
from annotation.http.statuses import headers_of, status_of


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    """Turn an error into the reply {"detail": a sentence}, with "field" if one field caused it."""
    if isinstance(error, ValidationError):
        field, message = next(_flattened(error.detail, ""))
        error = Refusal(f"{field}: {message}" if field else message, field=field or None)
    if isinstance(error, ParseError) and (fault := json_fault(error)) != str(error):
        error = Refusal(f"In the body, {fault}")
    if isinstance(error, RecursionError) and context["request"].method == "POST":
        error = Refusal("The body's lists or objects are nested too deeply.")
    if isinstance(error, Refusal):
        # The catalogues have only the refusals that an annotator can meet on their screen.
        with translation.override(translation.get_language_from_request(context["request"]._request)):
            detail = translation.gettext(str(error))
        # A refusal may quote what was sent, and UTF-8 cannot encode all that JSON can say.
        problem = {"detail": storable(detail)} | ({"field": storable(error.field)} if error.field else {})
        return Response(problem, status_of(error), headers=headers_of(error))
    return exception_handler(error, context)


def _flattened(detail: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _flattened(inner, path if name == "non_field_errors" else f"{path}.{name}".lstrip("."))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _flattened(inner, path)
    else:
        yield path, str(detail)
