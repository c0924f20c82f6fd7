"""Ask which encoding a file is in, with a preview of each."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.http.actors import actor_of
from annotation.models import Job
from annotation.services.imports import import_jobs
from annotation.web.common.forms import PlainForm
from annotation.web.common.pages import form_status, refusals_into


class _ChosenOrTyped(forms.TextInput):
    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> Any:
        # parts/encoding_choice.html has the radio buttons.
        return data.get(f"{name}_choice") or data.get(name)


class ReadingForm(PlainForm):
    """The base of every form that takes a data file. It asks for the file's encoding and sheet."""

    encoding = forms.CharField(
        max_length=40,
        required=False,
        widget=_ChosenOrTyped,
        help_text="Such as cp1252. Leave it empty if you do not know: Earmark asks when a file is not UTF-8.",
    )
    sheet = forms.CharField(
        max_length=80, required=False, strip=False, help_text="The sheet's name, if an Excel file has several."
    )


def encoding_page(request: HttpRequest, job: Job) -> HttpResponse:
    """Show the page of a job that waits to be told its file's encoding."""
    actor = actor_of(request)
    form = ReadingForm(request.POST if request.method == "POST" else None)
    form.fields["encoding"].required, form.fields["encoding"].help_text = True, "A name such as koi8-r or iso-8859-2."
    form.use_required_attribute = False
    if request.POST.get("setting", job.result["setting"]) != job.result["setting"]:
        # This answer is from an older page, which asked about the zip's names and not the text, or the reverse.
        return redirect("job", job.pk)
    if form.is_valid():
        with refusals_into(form):
            import_jobs.set_encoding(actor, job, form.cleaned_data["encoding"])
            return redirect("job", job.pk)
    context = {"job": job, "form": form, "may_steer": import_jobs.may_steer(actor, job)}
    return render(request, "jobs/encoding.html", context, status=form_status(form))
