"""Consent and the headphone check."""

import io
import re
import wave
from random import Random

import numpy as np
import pytest
from django.core.management import CommandError

from annotation.media import headphone_check
from annotation.models import Assignment, Consent, HeadphoneAttempt, Seat
from tests.site.helpers.driving import Annotator, signed_in
from tests.site.helpers.safeguarding import GATE, act, counted, safeguard, take_check, wrong_tones


@pytest.fixture
def consent(tmp_path):
    def ask(text):
        (tmp_path / "consent.md").write_text(text)
        return safeguard(f"--consent={tmp_path / 'consent.md'}")["consent_version"]

    return ask


def test_there_is_no_seat_before_consent_and_a_new_text_is_asked_again(study, consent):
    study(3, 1)
    assert consent("We keep your **answers**. <script>") == consent("We keep your **answers**. <script>\n") == 1
    ann = Annotator("a")
    browser = signed_in(ann.link)
    assert ann.next() == {"seat": None, "state": "consent", "page": GATE}
    assert not Assignment.objects.exists()
    assert "<strong>answers</strong>. &lt;script&gt;" in browser.get(GATE).text
    for _ in range(2):
        browser.post(GATE, {"consent": "yes", "version": 1})
    seat = ann.next()
    assert consent("We publish them.") == 2
    assert (ann.answer(seat=seat)["state"], counted()) == ("consent", ["a"])
    assert not Seat.objects.filter(state="held").exists()
    browser.post(GATE, {"consent": "yes", "version": 1})
    assert ann.next()["state"] == "consent"
    browser.post(GATE, {"consent": "yes", "version": 2})
    assert len(ann.finish()) == 2
    assert [(c.text.version, c.is_given) for c in Consent.objects.order_by("created_at")] == [(1, True), (2, True)]


def test_declining_ends_politely_and_only_they_can_take_it_back(study, consent, admin):
    study(1, 1)
    consent("Text")
    ann = Annotator("a")
    browser = signed_in(ann.link)
    assert "Thank you for your interest" in browser.post(GATE, {"consent": "no", "version": 1}, follow=True).text
    assert ann.next()["state"] == "declined"
    act(admin, "resume", "a", 400)
    assert "Declined version 1" in admin.get("/studies/s/safeguards/").text
    browser.post(GATE, {"reconsider": ""})
    assert ann.next()["state"] == "consent"


@pytest.mark.parametrize("data", [b"", b"\xe4\xf6", b"a\0b", b"x" * 20_001, None], ids=range(5))
def test_a_consent_file_that_cannot_be_used_is_refused(study, tmp_path, data):
    study(1, 1)
    if data is not None:
        (tmp_path / "c.md").write_bytes(data)
    with pytest.raises(CommandError, match=r"c\.md|consent text"):
        safeguard(f"--consent={tmp_path / 'c.md'}")


def levels(data):
    """Of each tone: in the left ear, in the right, and in the air between two loudspeakers."""
    with wave.open(io.BytesIO(data)) as file:
        sound = np.frombuffer(file.readframes(-1), "<i2").reshape(-1, int(1.5 * file.getframerate()), 2).astype(float)
    return sound[..., 0].std(1), sound[..., 1].std(1), sound.sum(2).std(1)


def test_headphones_pass_and_loudspeakers_do_not():
    trials = headphone_check.draw_trials(Random(1))
    heard = [levels(headphone_check.as_wav(trial)) for trial in trials]
    sides = [int(right[0] > left[0]) for left, right, _ in heard[6:]]
    by_ear, by_air = ([int(each[way].argmin()) for each in heard[:6]] for way in (0, 2))
    assert 20 * np.log10(heard[0][0].min() / heard[0][0].max()) == pytest.approx(-6, abs=0.01)
    assert headphone_check.failure_of(trials, by_ear + sides) == ""
    assert headphone_check.failure_of(trials, by_air + sides) == "tones"
    assert headphone_check.failure_of(trials, by_ear + [1 - side for side in sides]) == "swapped"
    assert headphone_check.failure_of(trials, by_ear + [0] * 4) == "sides"


def test_two_attempts_with_other_answers_get_the_same_page_and_headers(study):
    study(1, 1)
    safeguard("--headphone-attempts=2")
    browsers = [signed_in(Annotator(name).link) for name in "ab"]
    pages = [browser.get(GATE).text for browser in browsers]
    assert len({re.sub(r"[0-9a-f-]{36}|\w{64}", "", page) for page in pages}) == 1
    urls = re.findall(r'<audio[^>]* src="([^"]+)"', pages[0])
    sounds = [browsers[0].get(url) for url in urls]
    assert len({(*sound.headers.items(),) for sound in sounds[1:7]}) == 1
    assert browsers[0].get(urls[1], headers={"Range": "bytes=0-3"}).content == b"RIFF"
    assert browsers[1].get(urls[1]).status_code == browsers[0].get(urls[1] + "1").status_code == 404


def test_attempts_are_limited_and_neither_a_reload_nor_a_resend_uses_one(study, admin):
    study(1, 1)
    safeguard("--headphone-attempts=2")
    ann = Annotator("a")
    browser = signed_in(ann.link)
    assert ann.next()["state"] == "headphones"
    browser.get(GATE)
    assert browser.post(GATE, {"attempt": HeadphoneAttempt.objects.get().pk, "trial-1": "7"}).status_code == 400
    sent = take_check(browser, lambda number, right: 1 - right if number > 6 else right)
    assert "swapped" in browser.get(GATE).text
    browser.post(GATE, sent)
    assert ann.next()["state"] == "headphones"
    take_check(browser, wrong_tones)
    assert (ann.next()["state"], HeadphoneAttempt.objects.count()) == ("screened-out", 2)
    act(admin, "resume", "a")
    take_check(browser, wrong_tones)
    take_check(browser, lambda number, right: (right + 1) % 3 if number == 1 else right)
    assert len(ann.finish()) == 1
