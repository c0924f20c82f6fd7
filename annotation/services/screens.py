"""What an annotator receives. Every field is written out here, so that nothing reaches them by accident."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from django.urls import reverse

from annotation.domain.item import Turn
from annotation.kinds.base import Screen
from annotation.models import Answer, Asset, Enrolment, Hold, Study
from annotation.services.assets import assets_of


def screen_of(study: Study, hold: Hold) -> Screen:
    return study.kind.screen(hold.revision.content, hold.order)


def reply(enrolment: Enrolment) -> dict[str, Any]:
    study, current, ahead, previous = enrolment.study, enrolment.on_screen, enrolment.ahead, enrolment.previous
    assets = assets_of(hold.revision.content for hold in (current, ahead, previous) if hold)
    sent: dict[str, Any] = {}
    if current:
        assert current.instructions is not None
        upcoming = _seat(study, ahead, assets) if ahead else {"turns": [], "options": []}
        sent = {
            **_seat(study, current, assets),
            "instructions": {"version": current.instructions.version, "html": current.instructions.html},
            # Media alone: its text would be an item displayed, and not recorded as seen.
            "ahead": [
                {"type": media["type"], "url": media["url"]}
                for part in upcoming["turns"] + upcoming["options"]
                for media in part["media"]
            ],
        }
    if previous and previous.answer:
        sent["previous"] = {**_seat(study, previous, assets), "given": _given(study, previous.answer)}
    return sent


def _seat(study: Study, hold: Hold, assets: Mapping[str, Asset]) -> dict[str, Any]:
    screen = screen_of(study, hold)
    # Numbered in the order shown, under an id that is this person's alone.
    urls = (reverse("seat-media", args=[hold.pk, slot]) for slot in count())
    show_peaks = study.settings.get("waveform") != "hide"
    return {
        "seat": str(hold.pk),
        "language": hold.unit.language,
        "turns": [_part(turn, assets, urls, show_peaks) for turn in screen.turns],
        "options": [_part(option, assets, urls, show_peaks) for option in screen.options],
    }


def _part(part: Turn, assets: Mapping[str, Asset], urls: Iterator[str], show_peaks: bool) -> dict[str, Any]:
    media = []
    for asset in (assets[each.identity] for each in part.media):
        sent: dict[str, Any] = {"type": asset.type, "url": next(urls)}
        if asset.is_clip:
            sent["duration"] = asset.duration
        if show_peaks and asset.peaks:
            sent["peaks"] = asset.peaks_base64
        media.append(sent)
    return {"text": part.text, "media": media}


def _given(study: Study, answer: Answer) -> dict[str, Any]:
    form = study.kind.recall(answer.data) if answer.outcome == Answer.Outcome.ANSWERED else {}
    return {
        **form,
        "outcome": answer.outcome,
        "flag": answer.is_flagged,
        "note": answer.note,
        "listening": answer.listening,
        "seconds": answer.seconds,
        "sequence": answer.sequence,
    }
