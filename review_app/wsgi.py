import gc
import io
import json
import os
from collections.abc import Iterable
from importlib import import_module
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from review_app import logs


def _with_stated_lengths(application: WSGIApplication) -> WSGIApplication:
    """Accept request bodies of unstated length, as some proxies and clients send. Django takes them for empty."""

    def measuring(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if "HTTP_TRANSFER_ENCODING" in environ and not environ.get("CONTENT_LENGTH"):
            # Nobody knows yet who is sending it, so it gets the room that anyone has.
            limit, body = settings.DATA_UPLOAD_MAX_MEMORY_SIZE, io.BytesIO()
            while chunk := environ["wsgi.input"].read(2**16):
                body.write(chunk)
                if body.tell() > limit:
                    detail = f"A request of more than {limit / 2**20:g} MB must have a Content-Length."
                    start_response("411 Length Required", [("Content-Type", "application/json")])
                    return [json.dumps({"detail": detail}).encode()]
            environ |= {"CONTENT_LENGTH": str(body.tell()), "wsgi.input": body}
            body.seek(0)
        return application(environ, start_response)

    return measuring


def _load_ahead() -> None:
    """Load before the first request what pages would load on first use, since that doubles the first report's time."""
    # Here, since models can be imported only once Django is set up.
    from annotation.domain.languages import language_name
    from annotation.kinds import all_kinds
    from annotation.models.derived_data import current_versions

    for module in (settings.ROOT_URLCONF, "scipy.special", "scipy.sparse"):
        import_module(module)
    all_kinds()
    current_versions()
    language_name("en")
    # These objects stay for good. Going through them would add 0.1 s to a request at each full garbage collection.
    gc.freeze()


os.environ["DJANGO_SETTINGS_MODULE"] = "review_app.settings"
application = _with_stated_lengths(get_wsgi_application())
logs.catch_strays()
logs.tell_events()
_load_ahead()
