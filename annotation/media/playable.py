"""What browsers play, as tried in Chromium, and the nearest form to it for sound that they do not."""

from dataclasses import dataclass

from annotation.media.decoding import Pictures, Sound

# By container, the codecs that browsers play in it.
_CODECS = {
    "wav": {"pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_f32le", "pcm_mulaw", "pcm_alaw"},
    "flac": {"flac"},
    "mpeg": {"mp3"},
    "ogg": {"vorbis", "opus"},
    "mp4": {"h264", "vp9", "av1", "aac", "mp3", "opus", "flac"},
    "webm": {"vp8", "vp9", "av1", "vorbis", "opus"},
}
_RATES = range(3000, 768_001)
# Given any other number, Chromium waits for ever and reports no error.
_CHANNELS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12)
_MOST_FLAC_CHANNELS = 8
# Decoders hand these over in 32 bits, of which they fill no more than 24.
_24_BIT_CODECS = ("pcm_s24le", "pcm_s24be")


@dataclass(frozen=True)
class SoundForm:
    codec: str
    sample_format: str
    rate: int
    channels: int
    note: str
    """How this form differs from the original, in sentences."""


def plays(track: Sound | Pictures, subtype: str) -> bool:
    has_playable_shape = isinstance(track, Pictures) or (track.rate in _RATES and track.channels in _CHANNELS)
    return has_playable_shape and track.codec in _CODECS.get(subtype, ())


def wav_form(sound: Sound) -> SoundForm:
    rate, channels = _rate_for(sound), next((count for count in _CHANNELS if count >= sound.channels), 1)
    bits = sound.sample_format.bits
    # Resampling and mixing give values between the integers, and resampling some beyond them.
    is_computed = rate != sound.rate or channels < sound.channels
    if is_computed or bits == 64 or sound.sample_format.packed.name == "flt":
        codec, sample_format, name = "pcm_f32le", "flt", "32-bit float"
    else:
        width = 16 if bits <= 16 else 24 if sound.codec in _24_BIT_CODECS else 32
        codec, sample_format, name = f"pcm_s{width}le", "s16" if width == 16 else "s32", f"{width}-bit"
    note = _note(sound, f"{name} WAV", rate, channels, 32 if bits == 64 else None)
    return SoundForm(codec, sample_format, rate, channels, note)


def exact_wav_form(sound: Sound) -> SoundForm:
    """Return the WAV form that keeps every sample as it is decoded, whether or not browsers play it."""
    name = sound.sample_format.packed.name
    codec = {"u8": "u8", "flt": "f32le", "dbl": "f64le"}.get(name, f"{name}le")
    codec = "pcm_s24le" if sound.codec in _24_BIT_CODECS else f"pcm_{codec}"
    return SoundForm(codec, name, sound.rate, sound.channels, _note(sound, "WAV", sound.rate, sound.channels, None))


def flac_form(sound: Sound) -> SoundForm:
    """Return the FLAC form for a video's sound, since browsers take no WAV in a video."""
    rate, channels = _rate_for(sound), sound.channels if sound.channels <= _MOST_FLAC_CHANNELS else 1
    is_narrow = sound.sample_format.bits <= 16
    note = _note(sound, "FLAC", rate, channels, None if is_narrow or sound.codec in _24_BIT_CODECS else 24)
    return SoundForm("flac", "s16" if is_narrow else "s32", rate, channels, note)


def _rate_for(sound: Sound) -> int:
    return sound.rate if sound.rate in _RATES else 8000 if sound.rate < _RATES.start else 384_000


def _note(sound: Sound, name: str, rate: int, channels: int, rounded_to: int | None) -> str:
    changes = []
    if rounded_to:
        changes.append(f"Its {sound.sample_format.bits}-bit samples were rounded to {rounded_to} bits.")
    if rate != sound.rate:
        changes.append(f"It was resampled from {sound.rate:,} Hz, which browsers do not play, to {rate:,} Hz.")
    if channels != sound.channels:
        change = "a silent one was added" if channels > sound.channels else "they were averaged into one"
        changes.append(f"Browsers do not play its {sound.channels} channels, so {change}.")
    return f"The sound was decoded to {name}. {' '.join(changes) or 'The samples are unchanged.'}"
