import re
from dataclasses import dataclass

from annotation.media.splice import Splice

# Formats require an encoding library to sign its work. A file with nothing more than that needs no copy.
_LIBRARY_NAME = re.compile(
    rb"(|ffmpeg|Lavf|Lavc|libopus|reference libFLAC|Xiph\.Org libVorbis I|libwebm-|Chrome)[\d. ]{0,24}"
    rb"(\((Reducing Environment|Now 100% fewer shells|Everywhere|Omnipresent|Schaufenugget)\))?"
)


@dataclass(frozen=True)
class Stripped:
    copy: Splice | None
    """The copy without tags, or None when the file is too irregular to be sure of, and has to be written anew."""
    is_cut: bool = False
    """Whether the file ends before its own structure does."""


def is_library_name(text: bytes) -> bool:
    return bool(_LIBRARY_NAME.fullmatch(text.rstrip(b"\0")))


def is_bare_comment(body: bytes) -> bool:
    """Whether a Vorbis comment holds a library's name and no more, but for a framing bit and padding."""
    end = 4 + int.from_bytes(body[:4], "little")
    return is_library_name(body[4:end]) and body[end:].rstrip(b"\0") in (b"", b"\0\0\0\0\1")


def end_before_tags(splice: Splice) -> int:
    """Return where the original's trailing ID3v1, APE and ID3v2 tags begin."""
    end = splice.original_size
    while True:
        footer = splice.peek(end - 32, 32)
        if footer.startswith(b"APETAGEX"):
            length = int.from_bytes(footer[12:16], "little") + (32 if footer[23] & 0x80 else 0)
        elif footer[22:26] == b"3DI\4":
            length = 20 + (footer[28] << 21 | footer[29] << 14 | footer[30] << 7 | footer[31])
        else:
            length = 128 if splice.peek(end - 128, 3) == b"TAG" else 0
        if not 0 < length <= end:
            return end
        end -= length
