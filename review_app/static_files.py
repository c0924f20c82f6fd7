"""Static files are served compressed, under an address that changes with them, so browsers keep them for good."""

from django.http import HttpRequest, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from whitenoise.middleware import WhiteNoiseMiddleware


class StaticMiddleware(WhiteNoiseMiddleware):  # type: ignore[misc]
    def immutable_file_test(self, path: str, url: str) -> bool:
        return True

    def serve(self, static_file: object, request: HttpRequest) -> HttpResponseBase:
        response: HttpResponseBase = super().serve(static_file, request)
        return GZipMiddleware(lambda _: response)(request) if response.status_code == 200 else response
