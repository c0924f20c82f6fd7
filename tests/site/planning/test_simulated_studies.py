"""The plan against simulated people, who answer through the API on a simulated clock.

Their behaviour shares no formula with the planner: they read while a clip plays, replay a part of it while they are
in doubt, take a skewed time to choose, sometimes pause, and are right by a logistic model of skill and difficulty.
"""

from datetime import timedelta
from itertools import cycle
from math import exp
from random import Random
from statistics import fmean

import pytest
from django.utils import timezone

from annotation.models import Asset, Study
from tests.site.helpers.comparing import add_replies
from tests.site.helpers.driving import Annotator, command, number_of
from tests.site.helpers.reviewing import Speaker, error, rows_of
from tests.site.helpers.writing import HEARD, write_clips
from tests.support.audits import add_judged
from tests.support.files import earmark_record, mmau_record
from tests.support.pictured import mark

QUESTION = "Question {}? Which of the following is the most likely source of the sound at the end?"
GERMAN = "Frage {}? Welche der folgenden ist die wahrscheinlichste Quelle des Geräuschs am Ende?"
REPLY = " The sound at the end is short and dull, so it is most likely a door that closes."


class Clock:
    def __init__(self):
        self.now = timezone.now()


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(timezone, "now", lambda: clock.now)
    return clock


def chance(logit):
    return 1 / (1 + exp(-logit))


def margin(estimate):
    return (estimate["high"] - estimate["low"]) / 2


def listen_and_answer(study, people, clock, slowness=1.0):
    """Returns the hours on the study's timesheet."""
    for name in people:
        random, person = Random(name), Annotator(name, study)
        skill, speed, seat = random.gauss(0, 0.3), slowness * random.lognormvariate(0, 0.15), person.next()
        while seat["seat"]:
            clip = seat["turns"][0]["media"][0]["duration"]
            sure = chance(skill + Random(number_of(seat)).gauss(1.5, 1.6))
            letters = sum(len(part["text"]) for part in seat["turns"] + seat["options"])
            seconds = max(clip, speed * letters / 15)
            while random.random() < 0.7 * (1 - sure) + 0.2:
                seconds += clip * random.uniform(0.2, 1)
            seconds += speed * (random.lognormvariate(1.8, 0.6) + 60 * (random.random() < 0.02))
            clock.now += timedelta(seconds=seconds)
            word = "right" if random.random() < sure else "wrong"
            seat = person.answer(word, seat, seconds=seconds, listening=[{"heard": 1, "plays": 1}])
    return sum(row["active_minutes"] for row in command("timesheet", study)["people"]) / 60


def test_a_baseline_takes_the_planned_hours_and_has_the_planned_interval(imported, clock):
    imported([mmau_record(n, question=QUESTION.format(n), task="pilot" if n < 40 else "main") for n in range(120)])
    random = Random(1)
    for asset in Asset.objects.order_by("pk").values_list("pk", flat=True):
        Asset.objects.filter(pk=asset).update(duration=random.lognormvariate(2.9, 0.5))
    usual = ["--benchmark=b", "--kind=baseline"]

    plan = command("study", "s", *usual, "--only=task=main", "--plan")
    made = command("study", "s", *usual, "--only=task=main")
    assert (plan["time_from"], plan["people"]) == ("clip-lengths", made["people_needed"])
    hours, found = listen_and_answer("s", ["A", "B", "C"], clock), margin(command("report", "s")["accuracy"])
    assert plan["hours"] == pytest.approx(hours, rel=0.2)
    assert plan["interval"]["margin"] == pytest.approx(found, rel=0.2)

    # People who are much slower than assumed: only a pilot on other items can tell.
    command("study", "pilot", *usual, "--only=task=pilot", "--answers=2")
    listen_and_answer("pilot", ["D", "E"], clock, slowness=3)
    informed = command("study", "slow", *usual, "--only=task=main", "--answers=2", "--plan")
    command("study", "slow", *usual, "--only=task=main", "--answers=2")
    slow_hours = listen_and_answer("slow", ["D", "E"], clock, slowness=3)
    assert (informed["time_from"], informed["timed_in"], informed["timed_answers"]) == ("real-times", "pilot", 80)
    assert plan["hours"] * 2 / 3 < 0.8 * slow_hours
    assert informed["hours"] == pytest.approx(slow_hours, rel=0.2)


def _quality(reply):
    return Random(reply).gauss(0, 1)


def _score(seat, random):
    score = round(3.2 + 0.9 * _quality(seat["details"]["reply"]) + random.gauss(0, 0.8))
    return {"scores": {"correctness": min(max(score, 1), 5)}}


def _prefer(seat, random):
    one, other = seat["details"]["replies"]
    # Which reply stands on the left differs from run to run, and must not change the result.
    lead = _quality(other) - _quality(one) + random.gauss(0, 1.5) * (1 if one < other else -1)
    return {"preferred": None if abs(lead) < 0.3 else int(lead > 0)}


def _mark(seat, random):
    return {"verdict": "correct" if _quality(seat["details"]["reply"]) + random.gauss(0, 0.3) > -0.3 else "incorrect"}


def _is_sound(seat, random, part=0):
    return Random(f"{number_of(seat)} {part}").gauss(0, 1) + random.gauss(0, 0.9) > -1.3


def _review(seat, random):
    return {"verdict": "accept"} if _is_sound(seat, random) else {"verdict": "reject", "reasons": ["unclear"]}


def _check_translation(seat, random):
    if _is_sound(seat, random) and random.random() < 0.9:
        return {"verdict": "accept"}
    rows = rows_of(seat)
    return {"verdict": "edit", "rows": [rows[0].replace("Frage", "Aufgabe"), *rows[1:]], "errors": [error()]}


def _check_images(seat, random):
    return {"marks": [mark(n) for n in range(seat["details"]["images"]) if not _is_sound(seat, random, n)]}


def _write(seat, random):
    question = f"What makes the sound that you hear after {random.random():.6f} seconds?"
    return {"question": question, "answer": "A closing door", "wrong_options": ["A falling book", "A distant drum"]}


def seconds_for(seat, body, random, must_listen):
    """One rule for all kinds, which goes by what the screen shows and what the person sends."""
    details, parts = seat.get("details", {}), seat.get("turns", []) + seat.get("options", [])
    media = [each for part in parts for each in part["media"]]
    clip, images = sum(each.get("duration") or 0 for each in media), sum(not each.get("duration") for each in media)
    texts = [part["text"] for part in parts] + details.get("replies", [details.get("reply", "")])
    texts += seat.get("revealed", {}).get("source", [])
    heard = clip if must_listen else clip * random.uniform(0.3, 1) * (random.random() < 0.5)
    seconds = max(heard, len("".join(texts)) / 15) + images * random.uniform(1.5, 4.5)
    while must_listen and random.random() < 0.35:
        seconds += clip * random.uniform(0.2, 1)
    typed = len(body.get("question", "") + body.get("answer", "") + "".join(body.get("wrong_options", ())))
    decisions = seat.get("steps", 1) + len(body.get("marks", ())) + 3 * ("rows" in body) + 8 * bool(typed)
    seconds += typed / 3 + sum(random.lognormvariate(1.8, 0.6) for _ in range(decisions))
    return seconds + 60 * (random.random() < 0.02)


def open_benchmark(kind, imported, tmp_path):
    if kind == "writing":
        command("clips", write_clips(tmp_path / "clips", 12), "--name=b")
    else:
        records = [earmark_record(n) for n in range(70)]
        for n, record in enumerate(records):
            record["turns"] = [{"text": QUESTION.format(n), "media": [f"clips/{n % 12}.wav"]}]
            texts = [option["text"] for option in record["options"]]
            if kind == "translation":
                record["translations"] = {"de": {"turns": [GERMAN.format(n)], "options": [f"{t}." for t in texts]}}
            if kind == "image":
                record["options"] = [{"text": t, "media": [f"images/{t.split()[0]}.png"]} for t in texts]
        imported(records)
    random = Random(1)
    for asset in Asset.objects.filter(type="audio").order_by("pk").values_list("pk", flat=True):
        Asset.objects.filter(pk=asset).update(duration=random.lognormvariate(2.9, 0.5))
    if kind in ("rating", "comparison", "marking", "judge-audit"):
        replies = {run: [f"{run} {n}{REPLY * (1 + n % 3)}" for n in range(70)] for run in "mno"}
        add_judged("m", replies["m"], j=[_quality(reply) > -0.3 for reply in replies["m"]])
        for run in "no":
            add_replies(run, replies[run])


STUDIES = {
    "item-review": ("--answers=2", _review, lambda report: report["accept_share"]),
    "translation": ("--answers=1", _check_translation, lambda report: report["accept_share"]),
    "image": ("--answers=1", _check_images, lambda report: report["relevant_share"]),
    "marking": ("--run=m", _mark, lambda report: report["runs"][0]["accuracy"]),
    "judge-audit": ("--run=m", _mark, lambda report: report["audit"]["agreement"]),
    "rating": ("--run=m --answers=2", _score, lambda report: report["scales"]["correctness"]["mean"]),
    "comparison": ("--run=m --run=n --run=o --answers=1 --sample=150", _prefer, lambda r: r["strengths"]["m"]),
    # Its interval needs a review as well.
    "writing": ("--answers=3", _write, None),
}


@pytest.mark.parametrize("kind", STUDIES)
def test_the_first_half_of_a_study_tells_the_hours_of_the_second_and_the_interval_is_as_planned(
    imported, tmp_path, clock, kind
):
    open_benchmark(kind, imported, tmp_path)
    flags, respond, main_figure = STUDIES[kind]
    arguments = ["study", "s", "--benchmark=b", f"--kind={kind}", *flags.split()]
    # These reviewers accept 91% of the items, where the plan would assume 85%.
    plan = command(*arguments, "--plan", *["--expected=90"] * (kind == "item-review"))
    assert plan["people"] == command(*arguments)["people_needed"]
    people = [(Speaker(f"Person {n}", "de:native,en:native", "s"), Random(n)) for n in range(plan["people"])]
    must_listen, times = Study.objects.get().settings["listen"] == "full", []
    for number, (person, random) in zip(range(plan["answers"]), cycle(people)):
        if number == plan["answers"] // 2:
            # No reply is marked in two studies.
            again = ["--run=n"] if kind == "marking" else flags.split()
            informed = command("study", "next", "--benchmark=b", f"--kind={kind}", *again, "--plan")
        seat = person.next()
        body = respond(seat, random)
        times.append(seconds := seconds_for(seat, body, Random(f"{kind} {number}"), must_listen))
        clock.now += timedelta(seconds=seconds)
        if seat.get("steps", 1) > 1:
            seat = person.step(seat, choice=0, **HEARD).json()
        person.answer(None, seat, seconds=seconds, **HEARD, **body)
    report = command("report", "s")
    assert (plan["answers"], informed["time_from"]) == (report["answers"], "real-times")
    assert plan["hours"] == pytest.approx(sum(times) / 3600, rel=0.2)
    assert informed["seconds_per_answer"] == pytest.approx(fmean(times[len(times) // 2 :]), rel=0.2)
    if main_figure:
        assert plan["interval"]["margin"] == pytest.approx(margin(main_figure(report)), rel=0.2)
