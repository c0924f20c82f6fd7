"""Drive the site in this process: run commands, sign in, and answer as an annotator."""

import io
import json
from datetime import timedelta
from itertools import count

from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from annotation.models import Item, Seat
from annotation.services.items import browsing


def command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), "--json", stdout=output)
    return json.loads(output.getvalue())


def path_of(link):
    return "/" + link.split("/", 3)[3]


def signed_in(link):
    client = Client()
    assert client.post(path_of(link)).status_code == 302
    return client


def bearer(token):
    return Client(headers={"Authorization": f"Bearer {token}"})


def item(number=0):
    return Item.objects.get(source_id=f"item-{number}")


def status(number=0):
    return browsing.status_of(item(number))


def expire_leases():
    Seat.objects.filter(state="held").update(expires_at=timezone.now() - timedelta(seconds=1))


class Annotator:
    def __init__(self, name, study="s"):
        invitation = command("invite", study, name)
        self.study, self.link = study, invitation["link"]
        self.client = Client(headers={"Authorization": f"Bearer {invitation['token']}"})

    def next(self):
        reply = self.client.post(f"/api/v1/studies/{self.study}/next/")
        assert reply.status_code == 200, reply.content
        return reply.json()

    def post(self, seat, **body):
        return self.client.post(f"/api/v1/seats/{seat['seat']}/answer/", body, "application/json")

    def answer(self, word="right", seat=None, **body):
        """Choose the option that starts with the word. With None, choose nothing."""
        seat = seat or self.next()
        if word:
            body["choice"] = next(n for n, option in enumerate(seat["options"]) if option["text"].startswith(word))
        reply = self.post(seat, **body)
        assert reply.status_code == 200, reply.content
        return reply.json()

    def step(self, seat, **body):
        return self.client.post(
            f"/api/v1/seats/{seat['seat']}/step/", {"step": seat["step"], **body}, "application/json"
        )

    def skip(self, **body):
        return self.answer(None, outcome="skipped", **body)

    def finish(self, word="right"):
        """Answer until there is no seat, and return the questions that were asked."""
        asked, seat = [], self.next()
        while seat["seat"]:
            asked.append(question(seat))
            seat = self.answer(word, seat)
        return asked


def question(seat):
    return seat["turns"][-1]["text"]


def vote(*words, study="s"):
    """One new person for each word answers the next item."""
    for word in words:
        Annotator(f"voter {next(_voters)}", study).answer(word)


_voters = count()


def add_study(name, answers=3, *options):
    usual = {"--benchmark=": "b", "--kind=": "baseline", "--answers=": answers, "--set=listen=": "none"}
    rest = [f"{flag}{value}" for flag, value in usual.items() if not any(flag in str(each) for each in options)]
    return command("study", name, *rest, *options)


def number_of(seat):
    return int(question(seat).split()[1].rstrip("?"))


def answer_all(name, words):
    """`words` maps an item's number to the choice; the others are skipped."""
    ann = Annotator(name)
    seat = ann.next()
    while seat["seat"]:
        word = words.get(number_of(seat))
        seat = ann.answer(word, seat, outcome="answered" if word else "skipped")


def audit(*options, name="s"):
    return command("study", name, "--benchmark=b", "--kind=judge-audit", *options)
