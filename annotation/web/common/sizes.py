"""Limit the size of requests. The stated length is checked, and Django reads no more than that."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from annotation.domain.errors import Refusal, TooLarge
from annotation.http.actors import actor_of
from annotation.models import Role
from annotation.services.accounts.access import require_known
from annotation.web.common.errors import refusal_page

_MEGABYTE = 2**20


class SizeMiddleware(MiddlewareMixin):
    """Refuses requests that are too large. It must precede the CSRF check, which writes anybody's upload to disk."""

    def process_view(self, request: HttpRequest, *view: object) -> HttpResponse | None:
        stated = request.META.get("CONTENT_LENGTH", "")
        length = int(stated.lstrip("0")[:18] or 0) if stated.isdecimal() else 0
        if length <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            return None
        try:
            _require_room(request, length)
        except Refusal as refusal:
            return refusal_page(request, refusal)
        return None


def _require_room(request: HttpRequest, length: int) -> None:
    actor = actor_of(request)
    require_known(actor)
    if request.resolver_match and request.resolver_match.url_name == "api-attach":
        return  # It has a limit of its own.
    is_staff = actor.is_admin or any(person.role != Role.ANNOTATOR for person in actor.people)
    if not is_staff or request.content_type != "multipart/form-data":
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE / _MEGABYTE
        raise TooLarge(f"The request is larger than {limit:g} MB. Only files, in a multipart form, may be larger.")
    if length > settings.EARMARK_MAX_UPLOAD_MB * _MEGABYTE:
        raise TooLarge(
            f"The upload is larger than {settings.EARMARK_MAX_UPLOAD_MB:,} MB. "
            "Use the command on the server, or raise EARMARK_MAX_UPLOAD_MB."
        )
