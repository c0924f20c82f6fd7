"""Read a clip from end to end with FFmpeg, in constant memory."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, cast

import av
import numpy as np
from av.audio.plane import AudioPlane
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.video.stream import VideoStream

from annotation.media.facts import MAX_CHANNELS, BrokenMedia, require_few_pixels, require_short
from annotation.media.flac_seeking import SeekPoints
from annotation.media.levels import Levels
from annotation.media.splice import CHUNK_BYTES, tail_of
from annotation.media.stripping.h264 import without_user_data

# These state no length. FFmpeg guesses one from the bit rate of the first frames.
_LENGTH_IS_A_GUESS = ("mp3", "aac")
# FFmpeg searches the start of a 16-bit WAV for other codecs. Left to itself, it takes longer over that than decoding.
READER_OPTIONS = {"wav": {"max_size": "32768", "max_probe_packets": "1"}}
# Copies of these are cut from the file's own bytes, so their samples are never compared.
_NEVER_COMPARED = ("wav", "flac", "mp3")
_BLOCK_SAMPLES = 2**16
_SAMPLE_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}


@dataclass(frozen=True)
class OpenClip:
    container: InputContainer
    audio: AudioStream | None
    video: VideoStream | None

    def packets(self) -> Iterator["av.Packet[Any]"]:
        """Yield the sound's and picture's packets. Each stream ends with an empty one, which drains its decoder."""
        return self.container.demux([stream for stream in (self.audio, self.video) if stream])


@contextmanager
def opened(file: IO[bytes], reader: str) -> Iterator[OpenClip]:
    # Naming the demuxer keeps FFmpeg from taking the file for a playlist and opening what that lists.
    whole, options = tail_of(file, 0), READER_OPTIONS.get(reader, {})
    with av.open(
        whole, "r", format=reader, container_options=options, metadata_errors="ignore", buffer_size=CHUNK_BYTES
    ) as container:
        kinds = av.stream.Disposition
        pictures = [stream for stream in container.streams.video if not stream.disposition & kinds.attached_pic]
        sounds = sorted(container.streams.audio, key=lambda stream: not stream.disposition & kinds.default)
        source = OpenClip(container, sounds[0] if sounds else None, pictures[0] if pictures else None)
        if not sounds and not pictures:
            raise BrokenMedia("it holds no sound")
        if any(stream and stream.codec_context is None for stream in (source.audio, source.video)):
            raise BrokenMedia("its codec is unknown, or it is encrypted")
        yield source


def frames_of(packet: "av.Packet[Any]") -> list[Any] | None:
    """Decode a packet into frames, or return None if it is damaged. The packets after it may be whole."""
    try:
        return list(packet.decode())
    except av.FFmpegError:
        return None


def picture_data(packet: "av.Packet[Any]") -> bytes:
    context = packet.stream.codec_context
    return without_user_data(bytes(packet), context.extradata or b"") if context.name == "h264" else bytes(packet)


class Sound:
    def __init__(self, stream: AudioStream, first: av.AudioFrame, *, is_compared: bool) -> None:
        self.codec = stream.codec_context.codec.canonical_name
        self.rate, self.channels = first.sample_rate, first.layout.nb_channels
        self.layout, self.sample_format = first.layout, first.format
        if self.channels > MAX_CHANNELS:
            raise BrokenMedia(f"it has {self.channels} channels, and the limit is {MAX_CHANNELS}")
        self.levels = Levels(self.channels)
        self.checksum, self._is_compared = 0, is_compared
        # A codec's frames are too small to be worth measuring one by one.
        self._gathered = av.AudioFifo()

    @property
    def seconds(self) -> float:
        return self.levels.samples / self.rate

    def add(self, frame: av.AudioFrame) -> None:
        if frame.sample_rate != self.rate or frame.layout.nb_channels != self.channels:
            raise BrokenMedia("its sample rate or number of channels changes part-way, which browsers cannot play")
        frame.pts = None
        self._gathered.write(frame)
        while self._gathered.samples >= _BLOCK_SAMPLES:
            self.measure_gathered()

    def measure_gathered(self) -> None:
        block = self._gathered.read(min(self._gathered.samples, _BLOCK_SAMPLES))
        if block is None:
            return
        kind, is_planar = np.dtype(_SAMPLE_TYPES[block.format.packed.name]), block.format.is_planar
        # Not block.planes, which reads past the end of its list where there are eight or more.
        planes = [
            np.frombuffer(cast(bytes, AudioPlane(block, n)), kind, block.samples * (1 if is_planar else self.channels))
            for n in range(self.channels if is_planar else 1)
        ]
        for plane in planes if self._is_compared else ():
            self.checksum = zlib.crc32(plane.data, self.checksum)
        # Only measurements are taken from these floats. Nobody hears them.
        with np.errstate(over="ignore", invalid="ignore"):
            floats = np.array(planes if is_planar else planes[0].reshape(-1, self.channels).T, np.float32, order="C")
        if kind.kind != "f":
            floats *= 2.0 ** (1 - block.format.bits)
        self.levels.add(floats - 1 if kind.kind == "u" else floats)
        require_short(self.seconds, self.rate * self.channels)


class Pictures:
    def __init__(self, stream: VideoStream) -> None:
        self.codec = stream.codec_context.codec.canonical_name
        require_few_pixels(stream.codec_context.width, stream.codec_context.height)
        self.size: tuple[int, int] | None = None
        self.rotation = self.checksum = 0
        self.has_user_data = False

    def add(self, packet: "av.Packet[Any]", frames: list[av.VideoFrame]) -> None:
        data = picture_data(packet)
        self.has_user_data |= len(data) != packet.size
        self.checksum = zlib.crc32(data + bytes(packet.is_discard), self.checksum)
        if frames and self.size is None:
            first = frames[0]
            self.rotation = first.rotation
            self.size = (first.height, first.width) if self.rotation % 180 == 90 else (first.width, first.height)
            # Decoding every picture of a long video would take many minutes.
            packet.stream.codec_context.skip_frame = "NONKEY"


class DecodedClip:
    """The facts found by decoding a clip once from end to end."""

    def __init__(self, file: IO[bytes], reader: str) -> None:
        self.sound: Sound | None = None
        self.damaged_packets = self.packet_bytes = 0
        self.seek_points = SeekPoints() if reader == "flac" else None
        self._first, self._last = float("inf"), 0.0
        with opened(file, reader) as source:
            self.pictures = Pictures(source.video) if source.video else None
            self.sound_tracks = len(source.container.streams.audio)
            self.has_other_streams = len(source.container.streams) > bool(source.audio) + bool(source.video)
            self.stated_seconds = 0.0 if reader in _LENGTH_IS_A_GUESS else _stated_seconds(source)
            audio = source.audio
            require_short(self.stated_seconds, audio.sample_rate * audio.layout.nb_channels if audio else 0)
            self._read(source, is_compared=reader not in _NEVER_COMPARED)
        if self.sound:
            self.sound.measure_gathered()
        if self.pictures and not self.pictures.size:
            raise BrokenMedia("it holds no picture that can be decoded")
        if not self.pictures and not self.sound:
            raise BrokenMedia("it holds no sound that can be decoded")

    def _read(self, source: OpenClip, *, is_compared: bool) -> None:
        for packet in source.packets():
            frames = frames_of(packet)
            self.damaged_packets += frames is None
            self.packet_bytes += packet.size
            if self.pictures and packet.pts is not None and packet.time_base and not packet.is_discard:
                self._first = min(self._first, float(max(packet.pts, 0) * packet.time_base))
                self._last = max(self._last, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                require_short(self.seconds)
            if self.pictures and packet.stream is source.video:
                self.pictures.add(packet, frames or [])
            elif source.audio:
                for frame in frames or []:
                    self.sound = self.sound or Sound(source.audio, frame, is_compared=is_compared)
                    self.sound.add(frame)
                if self.seek_points and self.sound:
                    self.seek_points.notice(packet, self.sound.rate)

    @property
    def seconds(self) -> float:
        return self.sound.seconds if self.sound and not self.pictures else max(self._last - self._first, 0.0)

    @property
    def fingerprint(self) -> tuple[object, object]:
        """A value that is equal for two files that give the same samples and the same pictures."""
        sound, pictures = self.sound, self.pictures
        return (
            sound and (sound.rate, sound.channels, sound.levels.samples, sound.checksum),
            pictures and (pictures.size, pictures.rotation, pictures.checksum),
        )


def _stated_seconds(source: OpenClip) -> float:
    streams = [stream for stream in (source.audio, source.video) if stream]
    if lengths := [stream.duration * stream.time_base for stream in streams if stream.duration and stream.time_base]:
        return float(max(lengths))
    # Matroska states only where the whole file ends, and a subtitle may outlast the sound.
    container = source.container
    is_all = len(container.streams) == len(streams)
    return ((container.duration or 0) - max(container.start_time or 0, 0)) / av.time_base if is_all else 0.0
