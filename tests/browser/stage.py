"""The site for test_screens.py, served inside a `Resident`'s process.

Each reply names its route and templates in headers. There is no worker, so a job stays as it is until it is told.
"""

import logging
import threading

from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application
from django.db import OperationalError
from django.template import Template
from django.urls import get_resolver, path, resolve
from django.urls.exceptions import Resolver404

from annotation.http import long_requests
from annotation.management.base import remember_address
from annotation.models import Study
from annotation.services.accounts.access import COMMAND
from annotation.services.operations import worker
from annotation.services.reporting import workload
from annotation.services.studies.planning import studies

_rendered = threading.local()


def open_stage():
    """Returns the address."""
    application, render = get_wsgi_application(), Template._render
    for name in ("django.server", "django.request", "django.security"):
        logging.getLogger(name).disabled = True

    def noting(template, context):
        getattr(_rendered, "names", set()).add(template.origin.template_name or "")
        return render(template, context)

    def telling(environ, start_response):
        _rendered.names = set()

        def start(status, headers):
            told = [("X-Route", _route_of(environ["PATH_INFO"])), ("X-Templates", " ".join(_rendered.names))]
            return start_response(status, headers + told)

        return application(environ, start)

    Template._render = noting
    get_resolver().url_patterns.append(path("fault/<str:kind>/", _fail))
    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    server.set_app(telling)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    remember_address(address := f"http://127.0.0.1:{server.server_port}")
    return address


def _route_of(address):
    try:
        return resolve(address).url_name or ""
    except Resolver404:
        return ""


def _fail(request, kind):
    raise OperationalError("unable to open database file") if kind == "outage" else RuntimeError("On purpose")


def run_jobs():
    """Returns the templates of the pages that the jobs made."""
    _rendered.names = set()
    while worker.run_waiting_jobs():
        pass
    return sorted(_rendered.names)


def set_large(answers):
    """Returns the number that it was."""
    before, workload.LARGE = workload.LARGE, answers
    return before


def set_longest_request(seconds):
    """Returns the number that it was."""
    before, long_requests.MAX_SECONDS = long_requests.MAX_SECONDS, seconds
    return before


def set_busy(is_busy):
    workload._large_work.acquire() if is_busy else workload._large_work.release()


def set_state(study, state):
    studies.change_study(COMMAND, Study.objects.get(name=study), state=state)
