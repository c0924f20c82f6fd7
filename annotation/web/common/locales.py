"""Choose the language of an annotator's pages. Staff pages, and the figures on them, are always in English."""

from collections.abc import Iterable

from django.conf import settings
from django.http import HttpRequest
from django.utils import translation

from annotation.domain.fluency import NATIVE
from annotation.models import Person, Role


def in_their_language(request: HttpRequest, people: Iterable[Person] = ()) -> translation.override:
    """Return a context that activates the visitor's language. `people` are the visitor's Person rows."""
    return translation.override(_language(request, list(people)))


def _language(request: HttpRequest, people: list[Person]) -> str:
    """Return the language that the visitor chose, else their browser's, else one that they were invited with."""
    if any(person.role != Role.ANNOTATOR for person in people):
        return settings.LANGUAGE_CODE
    asked = translation.get_language_from_request(request)
    # Many people's browsers ask for English without their having chosen it.
    if asked != settings.LANGUAGE_CODE or settings.LANGUAGE_COOKIE_NAME in request.COOKIES:
        return asked
    offered = {code.partition("-")[0]: code for code, _ in settings.LANGUAGES}
    spoken = sorted((level != NATIVE, code != asked, code) for p in people for code, level in p.languages.items())
    return next(filter(None, (offered.get(code.partition("-")[0]) for *_, code in spoken)), asked)
