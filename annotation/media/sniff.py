"""Tell a file's type from its first bytes. Its name is never trusted."""

import re
from dataclasses import dataclass
from typing import IO

from annotation.media.facts import BrokenMedia

HEAD_BYTES = 16
_STILL_IMAGE_BRANDS = {b"avif": "an AVIF", b"avis": "an AVIF", b"heic": "a HEIC", b"heix": "a HEIC", b"mif1": "a HEIF"}
_OTHER_IMAGES = {b"GIF8": "a GIF", b"II*\0": "a TIFF", b"MM\0*": "a TIFF"}


@dataclass(frozen=True)
class Container:
    reader: str
    """FFmpeg's demuxer or Pillow's format."""
    subtype: str
    suffix: str
    is_image: bool = False


_MP3 = Container("mp3", "mpeg", ".mp3")
# By a pattern for a file's first bytes. The first that fits counts.
_CONTAINERS = {
    rb"(RIFF|RF64|RIFX)....WAVE": Container("wav", "wav", ".wav"),
    rb"(RIFF|RF64|RIFX)....WEBP": Container("WEBP", "webp", ".webp", is_image=True),
    rb"\x89PNG\r\n\x1a\n": Container("PNG", "png", ".png", is_image=True),
    rb"\xff\xd8\xff": Container("JPEG", "jpeg", ".jpg", is_image=True),
    rb"fLaC": Container("flac", "flac", ".flac"),
    rb"OggS": Container("ogg", "ogg", ".ogg"),
    rb"FORM....AIF[FC]": Container("aiff", "aiff", ".aiff"),
    rb"....ftypM4A": Container("mov", "mp4", ".m4a"),
    rb"....ftyp(?!%b)" % b"|".join(_STILL_IMAGE_BRANDS): Container("mov", "mp4", ".mp4"),
    rb"\x1a\x45\xdf\xa3": Container("matroska", "webm", ".webm"),
    rb"\xff[\xf0\xf1\xf8\xf9]": Container("aac", "aac", ".aac"),
    # FF FE is the byte-order mark of UTF-16 text far more often than it is MPEG layer I.
    rb"ID3|\xff[\xe0-\xfd\xff]": _MP3,
}


def sniff(head: bytes) -> Container | None:
    """Return the container that these bytes start, if known. ID3 is taken for MP3: only `locate` looks behind it."""
    return next((container for start, container in _CONTAINERS.items() if re.match(start, head, re.DOTALL)), None)


def id3_length(head: bytes) -> int:
    """Return the length of the ID3v2 tag that these bytes start, or 0."""
    if not re.match(rb"ID3[\x02-\x04]..[\x00-\x7f]{4}", head, re.DOTALL):
        return 0
    footer = 10 if head[3] == 4 and head[5] & 0x10 else 0
    return 10 + (head[6] << 21 | head[7] << 14 | head[8] << 7 | head[9]) + footer


def locate(file: IO[bytes]) -> tuple[Container, int]:
    """Return a file's container, and where that starts after any ID3 tags."""
    start = 0
    while True:
        file.seek(start)
        head = file.read(HEAD_BYTES)
        if not (length := id3_length(head)):
            break
        start += length
    container = sniff(head)
    if start:
        return container if container and not container.is_image else _MP3, start
    if container is None:
        raise BrokenMedia(_why_refused(head + file.read(4096)))
    return container, 0


def _why_refused(head: bytes) -> str:
    if not head:
        return "it is empty"
    if name := _OTHER_IMAGES.get(head[:4]) or _STILL_IMAGE_BRANDS.get(head[8:12]):
        return f"it is {name} image, and images must be PNG, JPEG or WebP"
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    markup = re.search(rb"<(?:!doctype\s+)?(svg|html|head|body|script|iframe|meta|div|title|h1|p)\b", text)
    if text.startswith(b"<") and markup:
        name = "an SVG image" if markup[1] == b"svg" else "an HTML page"
        return f"it is {name}, which is refused because it can run scripts"
    if text.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer, and the file that it stands for was not downloaded"
    return "it is not audio, an image or video of a known type"
