"""Write a clip anew with FFmpeg. Only its sound and picture are carried over, so it has no tags."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import IO, Any

import av
import numpy as np
from av.container import OutputContainer

from annotation.media.decoding import DecodedClip, OpenClip, Sound, frames_of, opened, picture_data
from annotation.media.playable import SoundForm, flac_form, wav_form

_MUXER_OPTIONS = {"wav": {"rf64": "auto"}, "mp4": {"movie_timescale": "441000"}}


def as_wav(file: IO[bytes], reader: str, sound: Sound, target: IO[bytes], form: SoundForm | None = None) -> str:
    """Write the sound as WAV, in the given form or else one that browsers play. Return what was done, in words."""
    form = form or wav_form(sound)
    with opened(file, reader) as source, _writing(target, "wav") as output:
        track = _EncodedSound(output, sound, form)
        for packet in source.packets():
            track.add(packet)
        track.finish()
    return f"Tags were removed. {form.note}"


def repack(
    file: IO[bytes],
    reader: str,
    decoded: DecodedClip,
    target: IO[bytes],
    muxer: str,
    *,
    encode_sound: bool = False,
    encode_pictures: bool = False,
) -> str:
    """Copy the sound and picture into a new container, encoding only what is asked. Return what was done, in words."""
    notes = ["Repacked without tags."]
    with opened(file, reader) as source, _writing(target, muxer) as output:
        tracks: dict[int, _Copied | _EncodedSound | _EncodedPictures] = {}
        if source.video and decoded.pictures:
            if encode_pictures:
                tracks[source.video.index] = _EncodedPictures(output, source, decoded.pictures.rotation)
                notes.append(f"The picture was converted from {decoded.pictures.codec} to H.264, with some loss.")
            else:
                tracks[source.video.index] = _Copied(output, source.video)
                notes.append("The picture is unchanged.")
        if source.audio and (sound := decoded.sound):
            if encode_sound:
                form = flac_form(sound)
                tracks[source.audio.index] = _EncodedSound(output, sound, form)
                notes.append(form.note)
            else:
                tracks[source.audio.index] = _Copied(output, source.audio)
                notes.append("The samples are unchanged.")
        for packet in source.packets():
            if packet.stream.index in tracks:
                tracks[packet.stream.index].add(packet)
        for track in tracks.values():
            track.finish()
    return " ".join(notes)


@contextmanager
def _writing(target: IO[bytes], muxer: str) -> Iterator[OutputContainer]:
    target.seek(0)
    target.truncate()
    # "bitexact" keeps FFmpeg from adding tags of its own.
    options = {"fflags": "+bitexact", **_MUXER_OPTIONS.get(muxer, {})}
    with av.open(target, "w", format=muxer, container_options=options) as output:
        yield output


class _Copied:
    def __init__(self, output: OutputContainer, template: Any) -> None:
        self._output, self._stream = output, output.add_stream_from_template(template, opaque=True)
        self._lead: int | None = None

    def add(self, packet: "av.Packet[Any]") -> None:
        if not packet.size:
            return
        if self._lead is None:
            self._lead = self._untimed_lead(packet)
        if self._lead and packet.pts is not None and packet.dts is not None:
            packet.pts, packet.dts = packet.pts - self._lead, packet.dts - self._lead
        if packet.stream.type == "video" and len(data := picture_data(packet)) != packet.size:
            old, packet = packet, av.Packet(data)
            for name in ("time_base", "pts", "dts", "duration", "is_keyframe"):
                setattr(packet, name, getattr(old, name))
        packet.stream = self._stream
        self._output.mux(packet)

    def _untimed_lead(self, first: "av.Packet[Any]") -> int:
        """Return how long before zero to start AAC, so that an edit list skips what iTunes's tag says to skip."""
        if self._stream.type != "audio" or first.stream.codec_context.name != "aac" or first.pts or not first.time_base:
            return 0
        if not first.has_sidedata("skip_samples"):
            return 0
        samples = int.from_bytes(bytes(first.get_sidedata("skip_samples"))[:4], "little")
        return round(Fraction(samples, first.stream.codec_context.sample_rate) / first.time_base)

    def finish(self) -> None:
        pass


class _EncodedSound:
    def __init__(self, output: OutputContainer, sound: Sound, form: SoundForm) -> None:
        self._output, self._channels = output, form.channels
        layout = sound.layout if form.channels == sound.channels else f"{form.channels} channels"
        self._stream: Any = output.add_stream(form.codec, form.rate, layout=layout, format=form.sample_format)
        self._to_doubles = av.AudioResampler(format="dbl")
        self._position: int | None = None

    def add(self, packet: "av.Packet[Any]") -> None:
        for frame in frames_of(packet) or []:
            if self._position is None:
                self._position = round((frame.time or 0) * frame.sample_rate) if self._output.streams.video else 0
            for fitted in [frame] if frame.layout.nb_channels == self._channels else self._fit_channels(frame):
                fitted.pts, fitted.time_base = self._position, Fraction(1, fitted.sample_rate)
                self._position += fitted.samples
                self._output.mux(self._stream.encode(fitted))

    def _fit_channels(self, frame: av.AudioFrame) -> Iterator[av.AudioFrame]:
        for block in self._to_doubles.resample(frame):
            rows = np.asarray(block.to_ndarray(), np.float64).reshape(block.samples, -1)
            missing = self._channels - rows.shape[1]
            rows = np.pad(rows, ((0, 0), (0, missing))) if missing > 0 else rows.mean(axis=1)
            fitted = av.AudioFrame.from_ndarray(rows.reshape(1, -1), "dbl", self._stream.layout.name)
            fitted.sample_rate = block.sample_rate
            yield fitted

    def finish(self) -> None:
        self._output.mux(self._stream.encode(None))


class _EncodedPictures:
    _CLOCK = Fraction(1, 90_000)

    def __init__(self, output: OutputContainer, source: OpenClip, rotation: int) -> None:
        assert source.video is not None
        old, rate = source.video.codec_context, source.video.guessed_rate or Fraction(25)
        self._output, self._step = output, round(1 / rate / self._CLOCK)
        self._stream = stream = output.add_stream("libx264", rate, {"crf": "16", "preset": "veryfast", "bf": "0"})
        # Colour is stored for each square of four pixels, so the sides must be even.
        stream.width, stream.height = old.width + old.width % 2, old.height + old.height % 2
        stream.pix_fmt, stream.codec_context.time_base = "yuv420p", self._CLOCK
        if source.video.sample_aspect_ratio:
            stream.codec_context.sample_aspect_ratio = source.video.sample_aspect_ratio
        if old.format and not old.format.is_rgb:
            for name in ("colorspace", "color_primaries", "color_trc", "color_range"):
                setattr(stream.codec_context, name, getattr(old, name))
        if rotation:
            stream.set_display_rotation(rotation)
        self._last = -1

    def add(self, packet: "av.Packet[Any]") -> None:
        for frame in frames_of(packet) or []:
            wanted = self._last + self._step if frame.time is None else round(frame.time / self._CLOCK)
            self._last = max(wanted, self._last + 1)
            frame.pts, frame.time_base, frame.pict_type = self._last, self._CLOCK, av.video.frame.PictureType.NONE
            self._mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._mux(self._stream.encode(None))

    def _mux(self, packets: list["av.Packet[Any]"]) -> None:
        for packet in packets:
            packet.duration = self._step
            self._output.mux(packet)
