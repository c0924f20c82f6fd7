"""The pages on which admins sign in, set their password and manage other admins."""

import logging
import time

from django.contrib import auth, messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from annotation.domain.errors import Forbidden
from annotation.http.actors import actor_of, address_of
from annotation.http.links import TO_PASSWORD, link_path, rate_limited, reset_path
from annotation.services.accounts import admins, credentials, revoking
from annotation.services.accounts.access import require_admin
from annotation.web.accounts.forms import NewAdminForm, PasswordForm, SignInForm
from annotation.web.accounts.views import token_context
from annotation.web.common.pages import absolute, form_status, refusals_into
from annotation.web.common.shown_once import ignores_reloads

_RESET_SECONDS = 3600
_MAY_RESET_UNTIL = "may-reset-until"

logger = logging.getLogger(__name__)


@rate_limited
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Sign an admin in by a one-time link. Only a POST uses it up, because a chat app's preview sends a GET."""
    if request.method != "POST":
        return render(request, "accounts/sign_in.html", {"admin": credentials.sign_in_link(secret).user})
    user, maker_id = credentials.spend_sign_in_link(secret)
    _sign_in(request, user, "link", maker_id)
    request.session[_MAY_RESET_UNTIL] = time.time() + _RESET_SECONDS
    return redirect("password" if TO_PASSWORD in request.GET else "home")


def sign_in_by_password(request: HttpRequest) -> HttpResponse:
    form = SignInForm(request.POST or None)
    if form.is_valid():
        with refusals_into(form):
            _sign_in(request, admins.with_password(address=address_of(request), **form.cleaned_data), "password")
            wanted = request.GET.get("next", "")
            is_here = wanted.startswith("/") and wanted.isprintable() and url_has_allowed_host_and_scheme(wanted, None)
            return HttpResponseRedirect(wanted if is_here else reverse("home"))
    return render(request, "accounts/sign_in_password.html", {"form": form}, status=form_status(form))


def password_page(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    require_admin(actor)
    user = actor.admin
    if user is None:
        raise Forbidden("Only an admin has a password.")
    form = PasswordForm(request.POST or None)
    if not user.has_usable_password() or time.time() < request.session.get(_MAY_RESET_UNTIL, 0):
        del form.fields["present_password"]
    if form.is_valid():
        with refusals_into(form):
            if "present_password" in form.fields:
                admins.confirm_password(user, form.cleaned_data["present_password"], address_of(request))
            admins.set_password(actor, user, form.cleaned_data["password"])
            auth.update_session_auth_hash(request, user)
            request.session.pop(_MAY_RESET_UNTIL, None)
            messages.success(request, "Your password is saved. You are signed out on all other devices.")
            return redirect("home")
    return render(request, "accounts/password.html", {"form": form}, status=form_status(form))


@ignores_reloads
def access_page(request: HttpRequest) -> HttpResponse:
    actor, given = actor_of(request), request.POST
    require_admin(actor)
    form, own_link, for_another = NewAdminForm(given if "add" in given else None), None, None
    if "sign-in-link" in given:
        own_link = absolute(request, link_path("sign-in", credentials.issue_sign_in(actor)))
    elif "reset" in given:
        user = admins.active_admin(actor, given["reset"])
        for_another = user, credentials.issue_sign_in(actor, user)
    elif "deactivate" in given:
        if request.session.get(revoking.LET_IN_BY) == admins.active_admin(actor, given["deactivate"]).pk:
            # The session that does the deactivating is not one of those to end.
            del request.session[revoking.LET_IN_BY]
            request.session.save()
        user, ended = admins.deactivate(actor, given["deactivate"])
        if user == actor.admin:
            auth.logout(request)
            return redirect("home")
        messages.success(request, f"{user.username} is deactivated. {revoking.in_words(e.words for e in ended)}")
        return redirect("access")
    elif form.is_valid():
        with refusals_into(form):
            for_another, form = admins.add(actor, form.cleaned_data["name"]), NewAdminForm()
    listed = list(admins.admins(actor))
    context = token_context(request, None)
    context |= {"form": form, "link": own_link, "admins": listed, "several": sum(a.is_active for a in listed) > 1}
    if for_another:
        context |= {"invited": for_another[0], "their_link": absolute(request, reset_path(for_another[1]))}
    return render(request, "accounts/access.html", context, status=form_status(form))


def _sign_in(request: HttpRequest, user: User, way: str, link_maker_id: int | None = None) -> None:
    auth.login(request, user)
    request.session[revoking.LET_IN_BY] = link_maker_id
    logger.info("Admin signed in", extra={"admin": user.username, "with": way, "address": address_of(request)})
