from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.http import require_safe

from annotation.http.actors import actor_of
from annotation.http.media import media_response
from annotation.models import Role
from annotation.services.accounts.access import benchmark_for
from annotation.services.items import assets
from annotation.services.studies import answering


@require_safe
def seat_media(request: HttpRequest, seat: UUID, slot: int) -> HttpResponseBase:
    return media_response(request, answering.media_of(actor_of(request), seat, slot))


@require_safe
def asset_media(request: HttpRequest, name: str, sha256: str) -> HttpResponseBase:
    actor = actor_of(request)
    asset = assets.asset_for(actor, benchmark_for(actor, name, Role.ADJUDICATOR), sha256)
    return media_response(request, asset, thumbnail=request.GET.get("thumbnail") == "1")
