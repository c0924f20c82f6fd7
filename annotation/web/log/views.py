from django import forms
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from annotation.http.actors import actor_of
from annotation.http.downloads import attachment_headers
from annotation.models import Role
from annotation.services.accounts import log
from annotation.services.accounts.access import benchmark_for
from annotation.web.common.pages import benchmark_page, form_status, page_of


class LogForm(forms.Form):
    search = forms.CharField(required=False, widget=forms.SearchInput({"placeholder": "Names, item ids and reasons"}))
    action = forms.ChoiceField(required=False, choices=[("", "Any action"), *log.Action.choices])
    since = forms.DateField(required=False, label="From", widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(required=False, label="To", widget=forms.DateInput({"type": "date"}))


@require_safe
def log_page(request: HttpRequest, name: str = "") -> HttpResponseBase:
    actor, form = actor_of(request), LogForm(request.GET, label_suffix="")
    benchmark = benchmark_for(actor, name, Role.OWNER) if name else None
    is_valid = form.is_valid()
    rows = log.entries(actor, benchmark, log.LogFilter(**form.cleaned_data))
    if is_valid and request.GET.get("as") == "csv":
        headers = attachment_headers(f"{benchmark.name if benchmark else 'earmark'}-log.csv")
        lines = log.exported(actor, benchmark, rows) if request.method == "GET" else iter(())
        return StreamingHttpResponse(lines, "text/csv; charset=utf-8", headers=headers)
    context = {"form": form, "page": page_of(request, rows if is_valid else rows.none())}
    if benchmark:
        return benchmark_page(request, "log/page.html", benchmark, "log", frame="common/benchmark_base.html", **context)
    return render(request, "log/page.html", context | {"frame": "common/base.html"}, status=form_status(form))
