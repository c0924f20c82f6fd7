"""How long one answer takes: from what its screen has, and from the times of an earlier study."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean
from typing import NamedTuple

from annotation.domain.item import Media, Texts
from annotation.domain.option_order import FREE
from annotation.kinds.base import Kind, Protocol, Screen, View
from annotation.kinds.settings import LISTEN
from annotation.models import Asset, Output, Revision
from annotation.services.db.columns import among, among_texts
from annotation.services.studies.quality.timesheets import IDLE_MINUTES
from annotation.services.studies.selection import Candidate

WORDS_PER_SECOND = 200 / 60
TYPING_SECONDS = 10
PLAYS = 1.25
"""Of a clip that must be heard in full, since people play some clips again."""
OVERLAP = 0.5
"""People read while a clip plays, which saves this share of whichever is shorter."""
UNKNOWN_CLIP_SECONDS = 10
# Thai, Japanese and Chinese are written without spaces, and a word has about two characters.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")


@dataclass(frozen=True)
class Pace:
    """What is assumed of people in one kind of study, until some have been timed."""

    deciding: float
    """Seconds to decide and to fill in the form."""
    optional_listening: float
    """The share of the clips that people hear if they need not hear any."""
    readings: int = 1
    per_image: float = 2


class AnswerEffort(NamedTuple):
    """The work of one answer, in seconds."""

    clips: float
    """The length of all its clips."""
    required: float
    """Hearing those that must be heard."""
    optional: float
    """Hearing as much of the others as people will."""
    rest: float
    """Reading, looking and deciding."""
    overlap: float = 0
    """What reading during a clip saves. Measured times already have it, so only an estimate takes it off."""
    has_unknown_length: bool = False

    @property
    def seconds(self) -> float:
        return self.required + self.optional + self.rest - self.overlap


def effort_of(pace: Pace, protocol: Protocol, clips: float, spoken: float = 0, other: float = 0) -> AnswerEffort:
    """Work out one answer's effort. `spoken` is the length of its spoken replies, which nobody can judge unheard."""
    heard = spoken + clips * (protocol.settings.get(LISTEN.name) == "full")
    optional = (spoken + clips - heard) * pace.optional_listening
    return AnswerEffort(clips + spoken, PLAYS * heard, optional, other + pace.deciding)


def screens_of(kind: Kind, protocol: Protocol, units: Sequence[Candidate]) -> list[Screen]:
    """Build each unit's screen as the kind would show it. A translation is taken to be as long as its source."""
    revisions = Revision.objects.filter(pk__in=among({unit.revision for unit in units})).only("data")
    contents = {revision.pk: revision.content for revision in revisions}
    wanted = {pk for unit in units for pk in (unit.output, unit.other_output) if pk}
    replies = {each.pk: each.as_reply for each in Output.objects.filter(pk__in=among(wanted)).only("reply", "clip")}
    screens, random = [], Random(0)
    for unit in units:
        content = contents[unit.revision]
        view = View(
            content,
            kind.order_options(unit.source_id, content, FREE, protocol, random),
            protocol,
            texts=Texts.from_rows([part.text for part in content.translatable], content) if kind.shows_source else None,
            replies=[replies[pk] for pk in (unit.output, unit.other_output) if pk in replies],
        )
        screens.append(kind.screen(view))
    return screens


def efforts_of(pace: Pace, protocol: Protocol, screens: Sequence[Screen]) -> list[AnswerEffort]:
    files = {media.asset for screen in screens for media in screen.media if media.asset and not media.is_image}
    rows = Asset.objects.filter(pk__in=among_texts(files)).values_list("pk", "duration")
    lengths = {pk: duration for pk, duration in rows if duration is not None}
    usual = fmean(lengths.values()) if lengths else UNKNOWN_CLIP_SECONDS

    def length_of(clips: Iterable[Media]) -> float:
        return sum(lengths.get(each.asset, usual) for each in clips if each.asset and not each.is_image)

    efforts = []
    for screen in screens:
        media, details = screen.media, screen.details or {}
        reference, labels = (screen.revealed or {}).get("reference") or "", details.get("labels", ())
        text = " ".join([*(part.text for part in screen.parts), reference, *labels])
        # Images that are first matched with labels are then reviewed.
        looks = sum(each.is_image for each in media) * (2 if labels else 1)
        reading = pace.readings * (len(text.split()) + len(_UNSPACED.findall(text)) / 2) / WORDS_PER_SECOND
        other = reading + pace.per_image * looks + TYPING_SECONDS * ("typed" in details)
        spoken = length_of(each for reply in screen.replies for each in reply.as_turn.media)
        effort = effort_of(pace, protocol, length_of(media) - spoken, spoken, other)
        overlap = OVERLAP * min(reading, effort.required + effort.optional)
        is_guessed = any(each.asset in files and each.asset not in lengths for each in media)
        efforts.append(effort._replace(overlap=overlap, has_unknown_length=is_guessed))
    return efforts


def calibrated(planned: Sequence[AnswerEffort], timed: Sequence[tuple[AnswerEffort, float]]) -> float:
    """Return the mean seconds of a planned answer, given the seconds that other answers really took.

    The measured time goes first to the clips that must be heard, then to the others, and what is left to the rest.
    So people who skipped optional clips are not taken to be as quick where they must listen.
    """
    # As on the timesheet, a break is not work.
    measured = fmean(min(seconds, effort.clips + 60 * IDLE_MINUTES) for effort, seconds in timed)
    required = fmean(effort.required for effort, _ in timed)
    optional = fmean(effort.optional for effort, _ in timed)
    of_required = min(1, measured / required) if required else 1
    of_optional = min(1, max(measured - required, 0) / optional) if optional else 1
    of_rest = max(measured - required - optional, 0) / fmean(effort.rest for effort, _ in timed)
    return fmean(of_required * each.required + of_optional * each.optional + of_rest * each.rest for each in planned)
