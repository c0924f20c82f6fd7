from mimetypes import guess_type

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation
from django.views.decorators.http import require_safe

from annotation.domain.errors import NotFound
from annotation.web.help import manual

MOST_RESULTS = 30


@require_safe
def help_page(request: HttpRequest, page: str = manual.INDEX) -> HttpResponse:
    """Show a page of the manual to anyone. It reads no database, so it shows no benchmark and works in an outage."""
    if (file := manual.files().get(page)) is None:
        raise NotFound("The manual has no such page.")
    if file.suffix != ".md":
        return HttpResponse(file.read_bytes(), content_type=guess_type(file)[0])
    context = {"name": page, "page": manual.page_named(page)}
    if file.parent.name == "annotators":
        # Without the contents, which would lead an annotator to how gold items and attention checks work.
        with translation.override(file.stem):
            return render(request, "help/page.html", context)
    query = request.GET.get("q", "").strip()
    results = manual.search(query)[:MOST_RESULTS] if query else []
    return render(
        request, "help/page.html", context | {"contents": manual.contents(), "query": query, "results": results}
    )
