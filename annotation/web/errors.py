from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from annotation.domain.errors import Forbidden, NotFound, Refusal
from annotation.http.statuses import status_of

_TITLES = {400: "That did not work", 403: "Not allowed", 404: "Not found"}


def refusal_page(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    status = status_of(refusal)
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": str(refusal)}, status=status)
    if status == 401:
        return render(request, "signed_out.html", status=401)
    return render(request, "problem.html", {"title": _TITLES[status], "message": str(refusal)}, status=status)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal_page(request, NotFound("There is no such page."))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "The form could not be verified, so nothing was saved. Allow cookies, go back, reload and send it again."
    return refusal_page(request, Forbidden(message))
