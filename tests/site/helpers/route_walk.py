"""Everything that a route can name, and everyone who could ask for it."""

import copy
import re
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test import Client
from django.urls import get_resolver, reverse

from annotation.models import Asset, Benchmark, HeadphoneAttempt, Job, Person, Run
from annotation.services.accounts.access import Actor
from annotation.services.jobs import request_jobs
from annotation.services.operations import worker
from tests.site.helpers.driving import bearer, command, path_of, signed_in
from tests.site.helpers.images import Reviewer
from tests.site.helpers.writing import start_writing
from tests.support import every_kind
from tests.support.files import write_benchmark

METHODS = ("get", "head", "post", "put", "patch", "delete", "options")


def route_names(patterns=None):
    """None stands for a route that has no name."""
    for pattern in patterns or get_resolver().url_patterns:
        yield from route_names(pattern.url_patterns) if hasattr(pattern, "url_patterns") else [pattern.name]


class Site:
    def __init__(self, folder):
        export_job = every_kind.build(folder)["export_job"]
        command("import", write_benchmark(folder / "other", 1), "--name=other")
        command("study", "elsewhere", "--benchmark=other", "--kind=baseline")
        command("invite", "s", "Visitor")
        start_writing(folder, clips=1)
        command("endpoint", "e", "--url=https://models.invalid/v1", "--model=m")
        Benchmark.objects.filter(name="b").update(is_demo=True)
        invitations = {
            "stranger": command("invite", "elsewhere", "x", "--role=owner"),
            "annotator": command("invite", "s", "a", "--language=de:native", "--language=en:native"),
            **{role: command("invite", "s", role, "--role", role) for role in ("adjudicator", "owner")},
            "admin": command("signin") | command("token"),
        }
        self.clients = {
            ("outsider", "nothing"): Client(),
            ("token", "bearer"): bearer(command("token", "--benchmark=b")["token"]),
            **{(who, "session"): signed_in(given["link"]) for who, given in invitations.items()},
            **{(who, "bearer"): bearer(given["token"]) for who, given in invitations.items()},
        }
        self.links = {
            "join": path_of(invitations["annotator"]["link"]),
            "sign-in": path_of(command("signin")["link"]),
            "enter": path_of(command("crowd", "s")["link"]),
        }
        self.values, self.values_for = _values(export_job)

    def path(self, name):
        if name in self.links:
            return self.links[name]
        [(pattern, parameters)] = get_resolver().reverse_dict[name][0]
        values = self.values | {"name": "b" if pattern.startswith("benchmarks") else "s"}
        values |= self.values_for.get(name, {})
        return reverse(name, kwargs={parameter: values[parameter] for parameter in parameters})

    def ask(self, client, method, name):
        """The reply, and the statements that wrote. Whatever was done is undone."""
        takes_json = method == "post" and name in ("api-answer", "api-step", "api-check", "api-suggest")
        body = {"data": {"step": 0}, "content_type": "application/json"} if takes_json else {}
        cookies = copy.deepcopy(client.cookies)
        with transaction.atomic(), _writes() as writes:
            reply = getattr(client, method)(self.path(name), **body)
            transaction.set_rollback(True)
        client.cookies = cookies
        return reply, writes


def _values(export_job):
    """What fills the routes' parameters, and what differs for some routes."""
    baseline, german, pictures = (Reviewer("a", study) for study in ("s", "german", "pictures"))
    benchmark, seat, pictured = Benchmark.objects.get(name="b"), baseline.next()["seat"], pictures.next()
    sha256 = Asset.objects.filter(revisions__item__benchmark=benchmark).first().pk
    enrolment = Person.objects.get(name="a").enrolments.get(study__name="s")
    values = {
        "benchmark": "b",
        "study": "s",
        "item_id": benchmark.items.get(source_id="item-1").pk,
        "job_id": benchmark.jobs.get(kind="probe").pk,
        "sha256": sha256,
        "seat": seat,
        "slot": 0,
        "attempt": HeadphoneAttempt.objects.create(enrolment=enrolment, trials=[]).pk,
        "number": 0,
        "release": 1,
        "run": "m",
        "run_id": Run.objects.get(name="m").pk,
        "language": "de",
        "endpoint": "e",
        "task": "judge",
        "call_id": benchmark.model_calls.create(request={}, image_id=sha256).pk,
        "page": "reference/glossary",
    }
    paper = _finished_paper(benchmark)
    return values, {
        "api-check": {"seat": german.next()["seat"]},
        "attachment": {"seat": pictured["seat"], "sha256": pictures.attach("new", pictured)},
        "compared-pairs": {"name": "duel"},
        "audit-outputs": {"name": "audit"},
        **{name: {"name": "w"} for name in ("written-questions", "wanted-tags", "suggestions")},
        "api-suggest": {"seat": Reviewer("a", "w").next()["seat"]},
        "rated-replies": {"name": "scores"},
        "api-built-export": {"job_id": export_job},
        **{name: {"job_id": paper} for name in ("job-file", "api-job")},
        "job-media": {"job_id": _paused_import(benchmark).pk},
    }


def _finished_paper(benchmark):
    request = request_jobs.SavedRequest("GET", "/benchmarks/b/paper/", "download=zip", "", {})
    job = request_jobs.start(Actor(admin=User.objects.get()), benchmark.pk, "Paper", request, {})
    worker.finish(job)
    return job.pk


def _paused_import(benchmark):
    sample = [{"content": item.current.content.to_json()} for item in benchmark.items.all()]
    return benchmark.jobs.create(kind=Job.Kind.NEW_VERSION, state=Job.State.PAUSED, result={"sample": sample})


@contextmanager
def _writes():
    statements = []

    def note(execute, sql, *rest):
        if re.search(r"\b(INSERT|DELETE|(?<!FOR )(?<!KEY )UPDATE)\b", sql):
            statements.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        yield statements
