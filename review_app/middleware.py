"""Middleware that applies the headers of trusted proxies, logs requests, and serves static files."""

import logging
import time
from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from whitenoise.middleware import WhiteNoiseMiddleware  # type: ignore[import-untyped]

from review_app.logs import route_of

logger = logging.getLogger("earmark.requests")


class ProxyMiddleware:
    """Sets the scheme and the client's address. Anyone can send X-Forwarded- headers, so only named proxies count."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.proxies = settings.EARMARK_TRUSTED_PROXIES
        self.public_scheme = "https" if settings.SECURE_SSL_REDIRECT else "http"
        if not self.proxies and self.public_scheme == "http":
            raise MiddlewareNotUsed

    def __call__(self, request: HttpRequest) -> HttpResponse:
        meta = request.META
        if not self.proxies:
            # With nobody to say otherwise, EARMARK_URL is believed. A redirect to it would never end.
            meta["wsgi.url_scheme"] = self.public_scheme
        elif self._is_proxy(_address(meta.get("REMOTE_ADDR", ""))):
            scheme = meta.get("HTTP_X_FORWARDED_PROTO", "").rpartition(",")[2].strip().lower()
            meta["wsgi.url_scheme"] = scheme if scheme in ("http", "https") else self.public_scheme
            # Each proxy appends whom it heard from. Whatever stands before the first stranger is the stranger's word.
            for hop in map(_address, reversed(meta.get("HTTP_X_FORWARDED_FOR", "").split(","))):
                if hop is not None:
                    meta["REMOTE_ADDR"] = str(hop)
                if not self._is_proxy(hop):
                    break
        return self.get_response(request)

    def _is_proxy(self, address: IPv4Address | IPv6Address | None) -> bool:
        return address is not None and any(address in network for network in self.proxies)


class RequestLogMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        if not settings.EARMARK_LOG_REQUESTS:
            raise MiddlewareNotUsed
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = self.get_response(request)
        fields = {"method": request.method, "route": route_of(request), "status": response.status_code}
        logger.info("Request", extra=fields | {"ms": round((time.perf_counter() - start) * 1000, 1)})
        return response


def _address(text: str) -> IPv4Address | IPv6Address | None:
    text = text.strip()
    # Some proxies add the port.
    if text.startswith("[") or text.count(":") == 1:
        text = text.lstrip("[").partition("]" if text.startswith("[") else ":")[0]
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


class StaticMiddleware(WhiteNoiseMiddleware):  # type: ignore[misc]
    """Serves static files compressed, under an address that changes with them, so browsers keep them for good."""

    def serve(self, static_file: object, request: HttpRequest) -> HttpResponseBase:
        response: HttpResponseBase = super().serve(static_file, request)
        if response.status_code != 200:
            return response
        return GZipMiddleware(lambda _: response).process_response(request, response)
