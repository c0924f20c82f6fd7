from typing import TYPE_CHECKING, Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from annotation.http.actors import actor_of, bearer_token
from annotation.services.accounts.access import Actor

if TYPE_CHECKING:
    from rest_framework.views import APIView


class BearerOrSession(SessionAuthentication):
    """Authenticates by bearer token or session, and puts the actor in `request.auth`. Services check its rights."""

    def authenticate(self, request: Request) -> tuple[Any, Actor] | None:
        actor, has_token = actor_of(request._request), bearer_token(request._request) is not None
        if not actor.is_known:
            if has_token:
                raise AuthenticationFailed("This token is not known, or was revoked.")
            return None
        if not has_token:
            self.enforce_csrf(request)
        return actor.admin, actor

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class SignedIn(BasePermission):
    def has_permission(self, request: Request, view: "APIView") -> bool:
        return isinstance(request.auth, Actor)


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerOrSession
    name = "bearer"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
