"""Decode a media file from end to end, to learn what it is and whether it is whole."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING

from annotation.media.sniff import HEAD_BYTES, Container, sniff

if TYPE_CHECKING:
    from av.audio.stream import AudioStream
    from av.container import InputContainer


class BrokenMedia(Exception):
    """Its message completes "The file cannot be used: ..."."""


@dataclass(frozen=True)
class Probe:
    type: str
    content_type: str
    codec: str = ""
    duration: float | None = None
    sample_rate: int | None = None
    channels: int | None = None
    width: int | None = None
    height: int | None = None
    peaks: bytes = b""
    warnings: Mapping[str, str] = field(default_factory=dict)
    """By finding id, a phrase that follows the file's name, such as "is silent"."""


def probe(file: IO[bytes]) -> Probe:
    head = file.read(HEAD_BYTES)
    file.seek(0)
    container = sniff(head)
    if container is None:
        raise BrokenMedia("it is not audio, an image or video of a known type" if head else "it is empty")
    return _probe_image(file, container) if container.is_image else _probe_clip(file, container)


def _probe_image(file: IO[bytes], container: Container) -> Probe:
    from PIL import Image

    try:
        with Image.open(file, formats=[container.reader]) as image:
            image.load()
            return Probe("image", f"image/{container.subtype}", width=image.width, height=image.height)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise BrokenMedia(f"it is a damaged or oversized {container.reader} image") from error


def _probe_clip(file: IO[bytes], container: Container) -> Probe:
    import av

    try:
        # Naming the demuxer keeps FFmpeg from taking the file for a playlist and opening what that lists.
        with av.open(file, "r", format=container.reader, metadata_errors="ignore") as source:
            cover_art = av.stream.Disposition.attached_pic
            pictures = [stream for stream in source.streams.video if not stream.disposition & cover_art]
            if pictures:
                frames = [(frame.width, frame.height) for frame in source.decode(pictures[0])]
                if not frames:
                    raise BrokenMedia("it holds no picture")
                duration = (source.duration or 0) / av.time_base
                codec, (width, height) = pictures[0].codec_context.name, frames[0]
                return Probe("video", f"video/{container.subtype}", codec, duration, width=width, height=height)
            if not source.streams.audio:
                raise BrokenMedia("it holds no sound")
            return _probe_audio(source, source.streams.audio[0], container)
    except (av.FFmpegError, ValueError, OSError) as error:
        raise BrokenMedia(f"it cannot be decoded ({getattr(error, 'strerror', None) or error})") from error


def _probe_audio(source: "InputContainer", stream: "AudioStream", container: Container) -> Probe:
    import av
    import numpy as np

    from annotation.media.peaks import Peaks

    # Only the waveform is drawn from these floats. People hear the file's own bytes.
    to_floats = av.AudioResampler(format="flt", frame_size=2**16)
    peaks, samples, rate, channels = Peaks(), 0, 0, 0

    def measure(frame: av.AudioFrame | None) -> None:
        nonlocal samples, rate, channels
        for block in to_floats.resample(frame):
            samples, rate, channels = samples + block.samples, block.sample_rate, block.layout.nb_channels
            peaks.add(np.abs(block.to_ndarray().reshape(-1, channels)).max(axis=1))

    for frame in source.decode(stream):
        measure(frame)
    measure(None)
    if not samples:
        raise BrokenMedia("it holds no sound")
    codec = stream.codec_context.name
    return Probe("audio", f"audio/{container.subtype}", codec, samples / rate, rate, channels, peaks=peaks.to_bytes())
