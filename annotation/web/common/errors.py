from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext

from annotation.domain.errors import Forbidden, NotFound, Refusal
from annotation.http.remedies import for_a_page
from annotation.http.statuses import headers_of, status_of
from annotation.web.common.locales import in_their_language

_TITLES = {
    400: "That did not work",
    403: "Not allowed",
    404: "Not found",
    413: "Too large",
    429: "Too many attempts",
    503: "The server is busy",
}


def refusal_page(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    status, headers = status_of(refusal), headers_of(refusal)
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": str(refusal)}, status=status, headers=headers)
    if status == 401:
        with in_their_language(request):
            return render(request, "accounts/signed_out.html", status=401)
    with in_their_language(request):
        message = for_a_page(gettext(str(refusal)))
    page = render_to_string("common/problem.html", {"title": _TITLES[status], "message": message}, request)
    return HttpResponse(page, status=status, headers=headers)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal_page(request, NotFound("There is no such page."))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = (
        "The form could not be verified, so nothing was saved. Allow cookies for this site, go back, reload "
        "the page and send the form again."
    )
    return refusal_page(request, Forbidden(message))
