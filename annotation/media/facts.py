"""What is learnt about a media file, and the limits beyond which one is refused."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO

MAX_PIXELS = 100_000_000
MAX_HOURS = 12
MAX_CHANNELS = 64
# A few megabytes of FLAC can hold hours of many channels at a high rate.
MAX_SAMPLES = 10_000_000_000
_CODECS_OF_MP4 = {"h264", "hevc", "vp9", "av1", "aac", "mp3", "opus", "flac"}
# How a playback copy's note says that more than tags and container changed.
_CHANGE = re.compile("some loss|rounded|resampled|do not play|converted to RGB|first frame")


class BrokenMedia(Exception):
    """A media file cannot be used. The message completes "The file cannot be used: ..."."""


@dataclass(frozen=True)
class Probe:
    """Facts about an original media file. Width and height are those of the upright image or video."""

    type: str
    content_type: str
    codec: str = ""
    duration: float | None = None
    sample_rate: int | None = None
    channels: int | None = None
    width: int | None = None
    height: int | None = None
    peaks: bytes = b""
    likeness: bytes = b""
    """An image's miniature, for finding near-duplicates. Empty for a blank one."""
    warnings: Mapping[str, str] = field(default_factory=dict)
    """By finding id, a phrase that follows the file's name, such as "is silent"."""


@dataclass(frozen=True)
class Playback:
    """The copy that browsers get in place of the original."""

    file: IO[bytes]
    content_type: str
    note: str
    """What was done to make the copy, in sentences."""


@dataclass(frozen=True)
class Prepared:
    probe: Probe
    playback: Playback | None
    """The copy for browsers, or None when the original itself is served."""
    thumbnail: bytes = b""
    """The thumbnail as WebP. It is empty for a clip, and for an image that is no larger than a thumbnail."""


def is_exact_copy(note: str) -> bool:
    """Tell from a playback copy's note whether it has every sample and pixel of the original."""
    return not _CHANGE.search(note)


def fits_in_mp4(codecs: str) -> bool:
    """Tell whether a video with a probe's codecs can be repacked as MP4 without encoding it again."""
    return _CODECS_OF_MP4.issuperset(codecs.split(", "))


def require_few_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise BrokenMedia(f"it is {width:,} by {height:,} pixels, and the limit is {MAX_PIXELS // 10**6} million")


def require_short(seconds: float, samples_a_second: int = 0) -> None:
    if seconds > MAX_HOURS * 3600:
        raise BrokenMedia(f"it is longer than the limit of {MAX_HOURS} hours")
    if seconds * samples_a_second > MAX_SAMPLES:
        raise BrokenMedia(f"it holds more than the limit of {MAX_SAMPLES // 10**9} billion samples")
