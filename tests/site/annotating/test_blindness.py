import hashlib
import re
from collections import Counter

from annotation.models import Assignment
from tests.site.helpers.driving import Annotator, command, signed_in
from tests.support.files import earmark_record, mmau_record, wav_bytes

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def everything_received(name, study):
    """Every page, reply, header and clip of one annotator's whole visit."""
    ann = Annotator(name, study)
    browser = signed_in(ann.link)
    replies = [browser.get("/"), browser.get(f"/annotate/{study}/"), ann.client.post(f"/api/v1/studies/{study}/next/")]
    seat = replies[-1].json()
    while seat["seat"]:
        for media in [*seat["turns"][0]["media"], *seat["ahead"]]:
            replies.append(browser.get(media["url"], headers={"Range": "bytes=0-"}))
        replies += [
            ann.client.post(f"/api/v1/studies/{study}/progress/"),
            ann.post(seat, choice=9),
            ann.post(seat, choice=0),
        ]
        seat = replies[-1].json()
    return "\n".join(
        f"{reply.status_code} {dict(reply.headers)} {reply.getvalue().decode('latin-1')}" for reply in replies
    )


def test_what_an_annotator_receives_is_the_same_whichever_option_is_the_key(imported):
    visits = []
    for name, key in [("one", "right"), ("two", "silly")]:
        imported([mmau_record(n, answer=f"{key} {n}") for n in range(3)], name)
        command("study", name, "--benchmark", name, "--kind=baseline", "--set=listen=none", "--set=shuffle=no")
        received = UUID.sub("ID", everything_received("a", name))
        received = re.sub(
            rf"""\b{name}\b|data-enrolment="\d+"|value="\w{{64}}"|"seconds":[\d.e-]+|'Content-Length': '\d+'""",
            "",
            received,
        )
        visits.append(re.sub(r"\b(one|two)\b", "", received))
    assert visits[0] == visits[1]


def test_no_id_tag_path_hash_or_other_answer_reaches_an_annotator(study):
    study(
        [mmau_record(n, id=f"SECRET-{n}", audio_id=f"SECRET/{n}.wav", task="SECRET", thinking="SECRET") for n in (0, 1)]
    )
    Annotator("SECRET colleague").answer("right", flag=True, note="SECRET")
    received = everything_received("a", "s")
    assert "Question 0?" in received
    assert "SECRET" not in received
    assert hashlib.sha256(wav_bytes("SECRET/0.wav")).hexdigest()[:12] not in received
    assert not re.search(r'"o\d"|\.wav|Last-Modified|Content-Disposition', received)


def test_a_seat_has_only_the_allowed_fields(study):
    study(2)
    seat = Annotator("a").answer()
    assert set(seat) == {"seat", "language", "turns", "options", "instructions", "ahead", "previous"}
    assert {name for part in seat["turns"] + seat["options"] for name in part} == {"text", "media"}
    assert set(seat["turns"][0]["media"][0]) == {"type", "url", "duration", "peaks"}
    given = {"choice", "outcome", "flag", "note", "sequence"}
    assert set(seat["previous"]["given"]) == given


def test_the_key_lands_in_every_position_and_the_order_is_recorded(study):
    study(1, 80)
    positions = Counter()
    for number in range(80):
        seat = Annotator(f"p{number}").next()
        texts = [option["text"] for option in seat["options"]]
        assert texts == [
            mmau_record(0)["choices"][int(id_[1])] for id_ in Assignment.objects.get(pk=seat["seat"]).order
        ]
        positions[texts.index("right 0")] += 1
    # Fewer than 3 of 80 in one of four places happens less than once in a million runs.
    assert min(positions[position] for position in range(4)) >= 3


def test_option_media_is_numbered_in_the_order_shown_and_follows_its_option(study):
    study([earmark_record(0, options=[{"text": name, "media": [f"{name}.wav"]} for name in "vwxyz"])])
    ann = Annotator("a")
    for slot, option in enumerate(ann.next()["options"], 1):
        assert option["media"][0]["url"].endswith(f"/{slot}")
        assert ann.client.get(option["media"][0]["url"]).getvalue() == wav_bytes(f"{option['text']}.wav")


def test_with_the_waveform_hidden_neither_it_nor_a_length_is_sent(study):
    study(2, 3, "--set=waveform=hide")
    reply = Annotator("a").answer()
    clips = [*reply["turns"][0]["media"], *reply["previous"]["turns"][0]["media"]]
    assert [set(clip) for clip in clips] == [{"type", "url"}] * 2
