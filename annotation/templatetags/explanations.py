"""The "?" beside a figure. Its text is an entry of docs/reference/figures.md, which site.js shows in a dialog."""

from django import template
from django.utils.html import format_html

from annotation.templatetags.help import help_url

register = template.Library()

_COEFFICIENT_ENTRIES = {
    "observed": "observed-agreement",
    "alpha": "krippendorffs-alpha",
    "ac1": "gwets-ac1",
    "ac2": "gwets-ac1",
    "brennan": "brennan-prediger",
    "fleiss": "fleisss-kappa",
    "cohen": "cohens-kappa",
}


@register.simple_tag
def explain(entry: str) -> str:
    """Render the link to a figure's entry, as in {% explain "chance-level" %}. The style sheet draws the "?"."""
    link = '<a class="explain" href="{}" aria-label="What this means" aria-haspopup="dialog"></a>'
    return format_html(link, help_url(f"reference/figures#{entry}"))


@register.filter
def coefficient_entry(name: str) -> str:
    """Return the entry for an agreement coefficient. Forms such as `cohen_linear` share the entry of their family."""
    return _COEFFICIENT_ENTRIES[name.partition("_")[0]]
