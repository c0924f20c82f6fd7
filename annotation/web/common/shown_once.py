"""Pages that show a new link or token in the reply to a form, and nowhere else, since only its hash is stored."""

import hashlib
from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from annotation.http.actors import bearer_token

_SENT = "sent-forms"
_MOST_REMEMBERED = 20
_REPEATED = (
    "This form was already sent once, so nothing was changed. A link or token is shown only once, and it "
    "still works. If you did not copy it, make a new one."
)


def ignores_reloads(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Make sure that sending the same form again, as a reload does, neither replaces a secret nor makes another."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: str) -> HttpResponse:
        # Django masks this token anew for each page, so it tells a reload from a second, deliberate press.
        if "csrfmiddlewaretoken" not in request.POST or bearer_token(request) is not None:
            return view(request, **arguments)
        form = hashlib.sha256(f"{request.path}?{request.POST.urlencode()}".encode()).hexdigest()[:20]
        if form in (sent := request.session.get(_SENT, [])):
            messages.warning(request, _REPEATED)
            return HttpResponseRedirect(request.get_full_path())
        response = view(request, **arguments)
        if response.status_code == 200:
            request.session[_SENT] = [*sent, form][-_MOST_REMEMBERED:]
        return response

    return guarded
