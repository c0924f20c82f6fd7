"""Tell a file's type from its first bytes. Its name is never trusted."""

from dataclasses import dataclass

HEAD_BYTES = 16


@dataclass(frozen=True)
class Container:
    reader: str
    """FFmpeg's demuxer or Pillow's format."""
    subtype: str
    suffix: str
    is_image: bool = False


def sniff(head: bytes) -> Container | None:
    riff = head[8:12] if head[:4] in (b"RIFF", b"RF64") else b""
    if riff == b"WAVE":
        return Container("wav", "wav", ".wav")
    if riff == b"WEBP":
        return Container("WEBP", "webp", ".webp", is_image=True)
    if head.startswith(b"\x89PNG\r\n\x1a\n"):
        return Container("PNG", "png", ".png", is_image=True)
    if head.startswith(b"\xff\xd8\xff"):
        return Container("JPEG", "jpeg", ".jpg", is_image=True)
    if head.startswith(b"fLaC"):
        return Container("flac", "flac", ".flac")
    if head.startswith(b"OggS"):
        return Container("ogg", "ogg", ".ogg")
    if head.startswith(b"FORM") and head[8:12] in (b"AIFF", b"AIFC"):
        return Container("aiff", "aiff", ".aiff")
    if head[4:8] == b"ftyp":
        return Container("mov", "mp4", ".m4a" if head[8:11] == b"M4A" else ".mp4")
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return Container("matroska", "webm", ".webm")
    if head.startswith(b"ID3") or (len(head) > 1 and head[0] == 0xFF and head[1] >= 0xE0):
        return Container("mp3", "mpeg", ".mp3")
    return None
