"""The responses for people and monitors while the database, the store or the disk is unavailable."""

import sys
from contextlib import suppress

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.log import log_response
from django.views import defaults
from django.views.decorators.http import require_safe

from annotation.services.storage import outages

_ADVICE = (
    "Nothing that was saved is lost. Try again in a moment. If the problem continues, tell the person who runs "
    "this site."
)
_HEADERS = {"Retry-After": "5", "Cache-Control": "no-store"}


@require_safe
def health(request: HttpRequest) -> HttpResponse:
    found = outages.present()
    if not found:
        return HttpResponse("ok\n", content_type="text/plain")
    text = "".join(f"{outage}\n" for outage in found)
    return _logged(HttpResponse(text, "text/plain", status=503, headers=_HEADERS), " ".join(found))


def server_error(request: HttpRequest) -> HttpResponse:
    """Answer 503 in an outage, else 500. It is no middleware, since other middleware use the database and disk too."""
    return _unavailable(request, sys.exception()) or defaults.server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Answer 503 in an outage, else 400. Django blames the request for a session it could not save, as if deleted."""
    return _unavailable(request, exception) or defaults.bad_request(request, exception)


def _unavailable(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    outage = outages.behind(error)
    if outage is None:
        return None
    # A browser that is still sending an upload would see a broken connection, and not this reply.
    with suppress(OSError):
        while request.read(2**16):
            pass
    message = f"{outage} {_ADVICE}"
    if request.path.startswith("/api/"):
        response: HttpResponse = JsonResponse({"detail": message}, status=503, headers=_HEADERS)
    else:
        # Without the request, so that nothing asks the database who this is.
        page = render_to_string(
            "common/problem.html", {"title": "Earmark is not available just now", "message": message}
        )
        response = HttpResponse(page, status=503, headers=_HEADERS)
    return _logged(response, f"{outage} {type(error).__name__}: {error}")


def _logged(response: HttpResponse, cause: str) -> HttpResponse:
    """Log an outage in one line, in place of the traceback that Django would log for every request."""
    log_response("Unavailable: %s", " ".join(cause.split()), response=response)
    return response
