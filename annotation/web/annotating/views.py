from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import mark_safe
from django.utils.translation import gettext
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_safe

from annotation.domain.markdown import as_html
from annotation.http.actors import actor_of
from annotation.services.studies.seats.loading import enrolment_for
from annotation.web.common.locales import in_their_language
from annotation.web.onboarding.returning import return_link

_PAGE_MODULES = (
    *("annotator-page", "api", "choices", "dom", "drafts", "feedback"),
    *("keys", "media", "memory", "player", "progress", "item-view"),
)


@require_safe
@ensure_csrf_cookie
def annotate(request: HttpRequest, name: str) -> HttpResponse:
    """Render the answering page as an empty frame. Its script fills it from the API, so there is one allow-list."""
    enrolment = enrolment_for(actor_of(request), name)
    context = {
        "study_name": enrolment.study.name,
        "person_name": enrolment.person.name,
        "must_listen": enrolment.study.must_listen,
        "kind": enrolment.study.kind,
        "page_modules": _PAGE_MODULES,
        "enrolment": enrolment,
        "return_link": return_link(request, enrolment.person),
    }
    with in_their_language(request, [enrolment.person]):
        instructions = gettext(enrolment.study.kind.instructions_for(enrolment.study.settings))
        context["default_instructions"] = mark_safe(as_html(instructions))
        return render(request, f"kinds/{enrolment.study.kind_name}/annotate.html", context)
