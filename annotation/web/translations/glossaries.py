from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_safe

from annotation.domain.languages import direction_of
from annotation.domain.text import counted
from annotation.formats.glossaries import clean_term
from annotation.http.actors import actor_and_benchmark, actor_of
from annotation.http.long_requests import use_a_job_if_long
from annotation.models import Benchmark, Role, Translation
from annotation.services.accounts.access import Actor, benchmark_for
from annotation.services.jobs import uploads
from annotation.services.translations import glossaries, translation_counts
from annotation.services.translations.translation_uploads import target_language
from annotation.web.common.pages import benchmark_page, page_of, refusals_into
from annotation.web.translations.forms import RULES, TableForm, TermForm

_SECONDS_PER_TRANSLATION = 5e-3
"""A change checks again each translation that has one of its terms, which may be all, against up to 5,000 terms."""


@require_safe
def choose_glossary(request: HttpRequest, name: str) -> HttpResponse:
    benchmark = benchmark_for(actor_of(request), name, Role.OWNER)
    return redirect("glossary", benchmark.name, target_language(benchmark, request.GET.get("language", "")))


@require_http_methods(["GET", "HEAD", "POST"])
def glossary(request: HttpRequest, name: str, language: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER if request.method == "POST" else Role.ADJUDICATOR)
    language = target_language(benchmark, language)
    term_form = TermForm(request.POST if "add" in request.POST else None)
    table_form = TableForm(*((request.POST, request.FILES) if "upload" in request.POST else ()))
    term_form.fields["target"].widget.attrs |= {"lang": language, "dir": direction_of(language)}
    if request.method == "POST":
        translations = Translation.objects.present().filter(item__benchmark=benchmark, language=language)
        use_a_job_if_long(request, benchmark, "Changing the glossary", translations.count() * _SECONDS_PER_TRANSLATION)
    if done := _change(request, actor, benchmark, language, term_form, table_form):
        messages.success(request, done)
        return redirect("glossary", benchmark.name, language)
    return benchmark_page(
        request,
        "translations/glossary.html",
        benchmark,
        "translations",
        language=language,
        page=page_of(request, glossaries.terms_of(actor, benchmark, language)),
        rules=RULES,
        against=translation_counts.items_with_findings(benchmark, [language]).get("glossary", 0),
        term_form=term_form,
        table_form=table_form,
        form=table_form if table_form.is_bound else term_form,
    )


def _change(
    request: HttpRequest, actor: Actor, benchmark: Benchmark, language: str, term_form: TermForm, table_form: TableForm
) -> str:
    """Make the submitted change to the glossary. Return a message about it, or "" if a form has errors."""
    if "remove" in request.POST:
        ids = [int(pk) for pk in request.POST.getlist("remove") if pk.isdecimal() and len(pk) < 18]
        return f"Removed {counted(glossaries.remove_terms(actor, benchmark, language, ids), 'term')}."
    if term_form.is_valid():
        with refusals_into(term_form):
            added = glossaries.add_terms(actor, benchmark, language, [clean_term(**term_form.cleaned_data)])
            return "Added the term." if added else "The glossary has that term already."
    if table_form.is_valid():
        with refusals_into(table_form), uploads.saved(table_form.cleaned_data.pop("file")) as path:
            added, notes = glossaries.add_table(actor, benchmark, language, path, **table_form.cleaned_data)
            return " ".join([f"Added {counted(added, 'term')}.", *notes])
    return ""
