"""Links from the site's pages to the manual."""

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import get_language, gettext

register = template.Library()

ANNOTATORS_GUIDE = "annotators/{language}"
# Each guide, with the names of the routes whose Help link leads to it.
_ROUTES = {
    ANNOTATORS_GUIDE: "home join enter annotate onboarding",
    "tutorial/first-study": "benchmark",
    "how-to/delete-a-study-or-benchmark": "delete-benchmark delete-study",
    "how-to/select-items": "change-items",
    "how-to/split-a-benchmark": "split-items",
    "reference/security": "access password password-sign-in sign-in",
    "reference/agreement": "outside-ratings agreement agreement-items agreement-pairs annotators",
    "reference/api": "api-docs",
    "reference/judge-audit": "audit-outputs",
    "reference/backup": "backup",
    "reference/studies": "disputes decide people new-study studies study study-items study-settings study-routes",
    "reference/releases": "export releases release",
    "reference/image-review": "images upload-images item-images",
    "reference/formats": "import job",
    "reference/versions": "new-version",
    "reference/findings": "add-media items item edit-item",
    "reference/jobs": "jobs",
    "reference/log": "log benchmark-log",
    "reference/paper": "benchmark-paper study-paper",
    "reference/leaderboard": "models shared-items suspects",
    "reference/runs": "add-run run run-outputs run-missing",
    "reference/quality": "safeguards known-items",
    "reference/crowds": "crowd study-time",
    "reference/translations": (
        "translations translation-list upload-translations download-worklist glossary translation"
    ),
}
GUIDES = {route: guide for guide, routes in _ROUTES.items() for route in routes.split()}


@register.simple_tag(name="help")
def help_url(section: str) -> str:
    """Return the address of a page or section of the manual, as in {% help "reference/statistics#accuracy" %}."""
    page, mark, anchor = section.format(language=get_language()).partition("#")
    return reverse("help", args=[page]) + mark + anchor if page else reverse("manual")


@register.simple_tag(takes_context=True)
def help_link(context: template.Context, section: str = "") -> str:
    """Render the page's Help link. It opens a new tab, so that a half-filled form or a playing clip is not lost."""
    # The page for a server error has no request, and the one for an unknown address has no route.
    route = getattr(getattr(context.get("request"), "resolver_match", None), "url_name", "")
    address = help_url(section or GUIDES.get(route, ""))
    return format_html('<a class="help-link" href="{}" target="_blank">{}</a>', address, gettext("Help"))
