"""What the tests of safeguards and crowds share."""

import re

from django.test import Client

from annotation.media.headphone_check import right_answer
from annotation.models import HeadphoneAttempt, Person, Seat
from tests.site.helpers.driving import Annotator, command, path_of

GATE = "/annotate/s/gate/"


def safeguard(*options, study="s"):
    return command("safeguards", study, *options)


def known(purpose, *numbers):
    return [f"--{purpose}=item-{number}" for number in numbers]


def counted():
    return sorted(Seat.objects.filter(state="answered").values_list("assignment__enrolment__person__name", flat=True))


def act(admin, action, name, expect=302, reason="Clicked at random"):
    reply = admin.post(f"/studies/s/{action}/", {"person": Person.objects.get(name=name).pk, "reason": reason})
    assert reply.status_code == expect, reply.text


def progress(annotator):
    return annotator.client.post(f"/api/v1/studies/{annotator.study}/progress/").json()


def take_check(client, change=lambda number, right: right):
    client.get(GATE)
    attempt = HeadphoneAttempt.objects.filter(finished_at=None).latest("created_at")
    form = {f"trial-{n}": change(n, right_answer(trial)) for n, trial in enumerate(attempt.trials, 1)}
    client.post(GATE, {"attempt": attempt.pk, **form})
    return {"attempt": attempt.pk, **form}


def wrong_tones(number, right):
    return (right + 1) % 3 if number <= 2 else right


class Worker(Annotator):
    """A browser that comes by the open link."""

    def __init__(self, study="s"):
        self.study, self.client = study, Client()

    def form(self, link, platform_id):
        page = self.client.get(path_of(link).replace("{{%PROLIFIC_PID%}}", platform_id)).text
        ticket = re.search(r'name="ticket" value="(\w+)"', page)
        return {"PROLIFIC_PID": platform_id, "ticket": ticket[1] if ticket else ""}

    def enter(self, link, platform_id, expect=302, **fields):
        self.reply = self.client.post(path_of(link).partition("?")[0], self.form(link, platform_id) | fields)
        assert self.reply.status_code == expect, self.reply.text
        return self
