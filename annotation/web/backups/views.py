from django import forms
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from annotation.http.actors import actor_of
from annotation.http.downloads import attachment_headers
from annotation.services.accounts import credentials, log
from annotation.services.accounts.access import COMMAND
from annotation.services.operations.backups import restoring
from annotation.services.operations.backups.backing_up import Backup
from annotation.web.common.pages import form_status, refusals_into


class RestoreForm(forms.Form):
    file = forms.FileField(label="Backup file", widget=forms.FileInput({"accept": ".zip"}))


def backup_page(request: HttpRequest) -> HttpResponseBase:
    actor = actor_of(request)
    recent = log.entries(actor, None, log.LogFilter(log.Action.BACKUP))[:6]
    if "download" in request.POST:
        name = f"earmark-{timezone.now():%Y-%m-%d-%H%M}.zip"
        backup = Backup(actor, f"Download of {name}", skip_missing="skip-missing" in request.POST)
        return StreamingHttpResponse(backup.download(), "application/zip", headers=attachment_headers(name))
    form = RestoreForm(request.POST or None, request.FILES or None, label_suffix="")
    if form.is_valid():
        with refusals_into(form):
            file = form.cleaned_data["file"]
            restoring.restore(actor, file, file.name)
            # The backup's accounts have replaced this admin's.
            request.session.flush()
            return redirect("sign-in", credentials.issue_sign_in(COMMAND))
    context = {"form": form, "recent": recent, "obstacle": restoring.obstacle()}
    return render(request, "backups/page.html", context, status=form_status(form))
