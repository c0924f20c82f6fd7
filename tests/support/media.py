"""Media in every container, with and without a secret among its tags, made by code."""

import io
import struct
import zlib
from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageCms, PngImagePlugin

from annotation.media.probe import prepared

SECRET = b"the-answer-is-oboe"
TAGS = {"title": SECRET.decode(), "comment": SECRET.decode(), "artist": SECRET.decode()}
BARE = {"fflags": "+bitexact"}


def tones(seconds=1.5, rate=16000, channels=1, level=0.5):
    """A row for each moment, and another pitch in each channel."""
    moments = np.arange(round(seconds * rate))[:, None] / rate
    return level * np.sin(2 * np.pi * moments * (211 + 53 * np.arange(channels)))


def _add_sound(output, codec, rate=16000, layout="mono", samples=None, seconds=1.5, **settings):
    stream = output.add_stream(codec, rate, layout=layout, options={"strict": "experimental"}, **settings)
    samples = tones(seconds, rate, stream.layout.nb_channels) if samples is None else samples
    frame = av.AudioFrame.from_ndarray(np.asarray(samples, float).reshape(1, -1), "dbl", layout)
    frame.sample_rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
    return stream, [frame]


def _add_pictures(output, codec, rotation, size):
    stream = output.add_stream(codec, 10, width=size[0], height=size[1], pix_fmt="yuv420p")
    if codec == "libx265":
        stream.options = {"x265-params": "log-level=none"}
    if rotation:
        stream.set_display_rotation(rotation)
    frames = [av.VideoFrame.from_image(picture(size).rotate(6 * number)) for number in range(15)]
    for number, frame in enumerate(frames):
        frame.pts, frame.time_base = number, Fraction(1, 10)
    return stream, frames


def clip(muxer, codec, *, video=None, rotation=0, size=(64, 48), tags=TAGS, extras=(), options=None, **sound):
    """`extras` may name "chapters", "subtitles", "cover" and "second sound"."""
    file = io.BytesIO()
    with av.open(file, "w", format=muxer, container_options=(options or {}) | ({} if tags else BARE)) as output:
        tracks = [_add_pictures(output, video, rotation, size)] if video else []
        tracks += [_add_sound(output, codec, **sound) for _ in range(bool(codec) + ("second sound" in extras))]
        output.metadata.update(tags)
        for stream, _ in tracks:
            stream.metadata.update(tags and tags | {"handler_name": SECRET.decode(), "encoder": SECRET.decode()})
        if "chapters" in extras:
            output.set_chapters([{"id": 1, "start": 0, "end": 1, "time_base": Fraction(1), "metadata": TAGS}])
        if "cover" in extras:
            cover = output.add_stream("png", width=64, height=48, pix_fmt="rgb24")
            cover.disposition = av.stream.Disposition.attached_pic
            _mux_one(output, cover, image("PNG"))
        if "subtitles" in extras:
            text = output.add_mux_stream("mov_text" if muxer == "mp4" else "webvtt")
            _mux_one(output, text, len(SECRET).to_bytes(2) + SECRET if muxer == "mp4" else SECRET)
        for stream, frames in tracks:
            for frame in [*frames, None]:
                output.mux(stream.encode(frame))
    return file.getvalue()


def _mux_one(output, stream, data):
    packet = av.Packet(data)
    packet.stream, packet.time_base = stream, Fraction(1, 1000)
    packet.pts, packet.dts, packet.duration = 0, 0, 1000
    output.mux(packet)


def plain_wav(samples=None, codec="pcm_s16le", **sound):
    return clip("wav", codec, tags={}, samples=samples, **sound)


def wav_with_chunks(wav):
    chunks = b"".join(
        name + struct.pack("<I", len(SECRET) + 1) + SECRET + b"\0\0" for name in (b"bext", b"iXML", b"JUNK")
    )
    body = wav[8:36] + chunks + wav[36:] + b"id3 " + struct.pack("<I", len(id3())) + id3()
    return b"RIFF" + struct.pack("<I", len(body)) + body + SECRET


def id3():
    frame = b"TIT2" + struct.pack(">IH", len(SECRET) + 2, 0) + b"\0" + SECRET + b"\0"
    return b"ID3\3\0\0" + len(frame).to_bytes(4) + frame


def trailing_tags():
    """APE, then ID3v1."""
    item = struct.pack("<II", len(SECRET), 0) + b"Title\0" + SECRET
    return (
        item + b"APETAGEX" + struct.pack("<IIIIQ", 2000, len(item) + 32, 1, 0, 0) + (b"TAG" + SECRET).ljust(128, b"\0")
    )


def box(name, body):
    return (len(body) + 8).to_bytes(4) + name + body


def itunes_m4a():
    """With no edit list: a tag says how many samples to skip."""
    data = clip("ipod", "aac", tags={}, options={"use_editlist": "0"})
    trim = box(b"data", b"\0\0\0\1\0\0\0\0" + b" 00000000 00000840 00000000 0000000000005000")
    entry = box(b"----", box(b"mean", bytes(4) + b"com.apple.iTunes") + box(b"name", bytes(4) + b"iTunSMPB") + trim)
    handler = box(b"hdlr", bytes(8) + b"mdirappl" + bytes(9))
    tags = box(b"udta", box(b"meta", bytes(4) + handler + box(b"ilst", entry + box(b"\xa9nam", SECRET))))
    moov = data.rindex(b"moov") - 4
    return data[:moov] + box(b"moov", data[moov + 8 :] + tags)


def mp4_with_text_among_its_pictures():
    file = io.BytesIO()
    with av.open(io.BytesIO(clip("mp4", None, video="libx264"))) as source, av.open(file, "w", format="mp4") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        setting = f"h264_metadata=sei_user_data={'12' * 16}+{SECRET.decode()}"
        marker = av.BitStreamFilterContext(setting, source.streams.video[0], stream)
        for packet in source.demux():
            for marked in marker.filter(packet if packet.size else None):
                marked.stream = stream
                output.mux(marked)
    return file.getvalue()


def picture(size=(64, 48)):
    """Red in its top left corner, so that a turn or a flip shows."""
    result = Image.linear_gradient("L").resize(size).convert("RGB")
    result.paste((255, 0, 0), (0, 0, size[0] // 4, size[1] // 4))
    return result


def image(kind, *, orientation=1, size=(64, 48), mode="RGB", tagged=True, **options):
    if tagged:
        exif, text = Image.Exif(), PngImagePlugin.PngInfo()
        exif.update({0x010E: SECRET.decode(), 0x0112: orientation})
        text.add_text("parameters", SECRET.decode())
        text.add_itxt("prompt", SECRET.decode())
        text.add(b"prVt", SECRET)
        options |= {"exif": exif, "xmp": SECRET, "comment": SECRET, "pnginfo": text}
        if mode == "RGB":
            options["icc_profile"] = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    file = io.BytesIO()
    picture(size).convert(mode).save(file, kind, **options)
    return file.getvalue() + SECRET * tagged


def png_that_claims(width, height):
    data = image("PNG", tagged=False)
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + zlib.crc32(header).to_bytes(4) + data[33:]


def webp_that_claims(width, height):
    data = image("WEBP", tagged=False)
    return data[:26] + struct.pack("<HH", width, height) + data[30:]


STEREO = {"rate": 44100, "layout": "stereo"}
OPUS = {"rate": 48000, "layout": "stereo"}
# Each holds the secret, lasts about a second and a half, and can reach a browser with the very same samples.
EXACT_CLIPS = {
    **{
        f"{codec}.wav": lambda codec=codec: clip("wav", codec)
        for codec in (
            *("pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_f32le"),
            *("pcm_mulaw", "pcm_alaw", "adpcm_ms", "adpcm_ima_wav"),
        )
    },
    "chunks.wav": lambda: wav_with_chunks(plain_wav()),
    "behind-id3.wav": lambda: id3() + plain_wav(),
    "rf64.wav": lambda: clip("wav", "pcm_s16le", options={"rf64": "always"}),
    "three.wav": lambda: clip("wav", "pcm_s16le", layout="3.0"),
    "twelve.wav": lambda: clip("wav", "pcm_s16le", layout="7.1.4"),
    "16.aiff": lambda: clip("aiff", "pcm_s16be", options={"write_id3v2": "1"}),
    "24-surround.aiff": lambda: clip("aiff", "pcm_s24be", layout="5.1"),
    "float.aiff": lambda: clip("aiff", "pcm_f32be"),
    "cover.flac": lambda: clip("flac", "flac", extras=["cover"], **STEREO),
    "wide.flac": lambda: clip("flac", "flac", layout="4.0", format="s32"),
    "behind-id3.flac": lambda: id3() + clip("flac", "flac") + trailing_tags(),
    "trailing.flac": lambda: clip("flac", "flac", tags={}) + SECRET * 50,
    "cover.mp3": lambda: clip("mp3", "libmp3lame", extras=["cover"], **STEREO) + trailing_tags(),
    "no-id3.mp3": lambda: clip("mp3", "libmp3lame", tags={}, options={"id3v2_version": "0"}) + SECRET,
    "layer-2.mp3": lambda: id3() + clip("mp2", "mp2", **STEREO),
    "vorbis.ogg": lambda: clip("ogg", "vorbis", **STEREO) + SECRET,
    "long-comment.opus": lambda: clip("opus", "libopus", tags={"lyrics": SECRET.decode() * 9000}, **OPUS),
    "flac.ogg": lambda: clip("ogg", "flac"),
    "aac.m4a": lambda: clip("ipod", "aac", **STEREO) + box(b"free", SECRET) + SECRET,
    "chapters.m4a": lambda: clip("mp4", "aac", extras=["chapters", "cover"], **STEREO),
    "itunes.m4a": itunes_m4a,
    "alac.m4a": lambda: clip("ipod", "alac", format="s16p", **STEREO),
    "alac-24.m4a": lambda: clip("ipod", "alac", format="s32p", layout="5.1"),
    "adts.aac": lambda: id3() + clip("adts", "aac"),
    "opus.webm": lambda: clip("webm", "libopus", extras=["chapters"], **OPUS),
    "live.webm": lambda: clip("webm", "libopus", options={"live": "1"}, **OPUS),
    "h264.mp4": lambda: clip("mp4", "aac", video="libx264", rotation=90),
    "fragments.mp4": lambda: clip("mp4", "aac", video="libx264", options={"movflags": "frag_keyframe+empty_moov"}),
    "subtitles.mp4": lambda: clip("mp4", "aac", video="libx264", rotation=90, extras=["subtitles", "chapters"]),
    "two-sounds.mp4": lambda: clip("mp4", "aac", video="libx264", extras=["second sound"]),
    "user-data.mp4": mp4_with_text_among_its_pictures,
    "pcm.mov": lambda: clip("mov", "pcm_s16le", video="libx264"),
    "vp9.webm": lambda: clip("webm", "libopus", video="libvpx-vp9", extras=["subtitles"], **OPUS),
    "vp8.webm": lambda: clip("webm", "vorbis", video="libvpx", **STEREO),
    "h264.mkv": lambda: clip("matroska", "flac", video="libx264"),
}
# With what the asset must say of each.
CHANGED_CLIPS = {
    "float64.wav": (lambda: clip("wav", "pcm_f64le", **STEREO), "64-bit samples were rounded to 32 bits"),
    "2-khz.wav": (lambda: clip("wav", "pcm_s16le", rate=2000), "resampled from 2,000 Hz"),
    "nine.wav": (lambda: clip("wav", "pcm_s16le", layout="9 channels"), "9 channels, so a silent one was added"),
    "sixteen.wav": (lambda: clip("wav", "pcm_s24le", layout="hexadecagonal"), "they were averaged into one"),
    "sixteen.mov": (lambda: clip("mov", "pcm_s16le", video="libx264", layout="hexadecagonal"), "averaged into one"),
    "mpeg4.mp4": (lambda: clip("mp4", "aac", video="mpeg4", rotation=90, size=(65, 47)), "from mpeg4 to H.264"),
    "hevc.mp4": (lambda: clip("mp4", "ac3", video="libx265", **OPUS), "rounded to 24 bits"),
}


def served(data):
    """The bytes that a browser gets, and what was found and done."""
    with prepared(io.BytesIO(data)) as result:
        if result.playback is None:
            return data, result
        result.playback.file.seek(0)
        return result.playback.file.read(), result


def samples_of(data):
    """A row for each moment, as FFmpeg alone decodes the bytes."""
    to_doubles, blocks = av.AudioResampler(format="dbl"), [np.zeros(0)]
    # FFmpeg does not look for a WAV header behind a tag.
    data = data.removeprefix(id3()) if data.startswith(id3() + b"RIFF") else data
    with av.open(io.BytesIO(data), metadata_errors="ignore") as source:
        if not source.streams.audio:
            return blocks[0]
        for packet in source.demux(audio=0):
            try:
                blocks += [block.to_ndarray()[0] for frame in packet.decode() for block in to_doubles.resample(frame)]
            except av.InvalidDataError:
                continue
        return np.concatenate(blocks).reshape(-1, source.streams.audio[0].layout.nb_channels)


def pictures_of(data):
    with av.open(io.BytesIO(data)) as source:
        return [(frame.rotation, frame.to_ndarray().tobytes()) for frame in source.decode(video=0)]
