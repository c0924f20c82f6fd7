"""Decode an image, and make its playback copy, its thumbnail, and the miniature that the checks compare."""

import io
import struct
from collections.abc import Callable
from typing import IO

from PIL import ExifTags, Image, ImageFile, ImageStat, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

from annotation.domain.findings import LIKENESS_SIDE
from annotation.media.facts import MAX_PIXELS, BrokenMedia, Playback, Prepared, Probe, require_few_pixels
from annotation.media.sniff import Container
from annotation.media.stripping.pictures import strip_jpeg, strip_png, strip_webp

THUMBNAIL_PIXELS = 320
# Not Image.open, which has a pixel limit of its own and does not say how large the image is.
_READERS: dict[str, Callable[[IO[bytes]], ImageFile.ImageFile]] = {
    "PNG": PngImagePlugin.PngImageFile,
    "JPEG": JpegImagePlugin.JpegImageFile,
    "WEBP": WebPImagePlugin.WebPImageFile,
}
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, struct.error)
MIN_SIDE = 64
# Small enough to average noise away, and large enough for a thin line to leave a trace.
_GLANCE = (128, 128)
_FLAT_LEVELS = 10


class Picture:
    def __init__(self, file: IO[bytes], container: Container) -> None:
        self._file, self._reader = file, container.reader
        file.seek(0)
        try:
            self._image = _READERS[container.reader](file)
            require_few_pixels(*self._image.size)
            self._image.load()
        except Image.DecompressionBombError as error:
            raise BrokenMedia(f"it has more than the limit of {MAX_PIXELS // 10**6} million pixels") from error
        except _DAMAGE as error:
            # Pillow's own errors have no number. One that has is the disk's.
            if getattr(error, "errno", None):
                raise
            raise BrokenMedia(f"it is a damaged {container.reader} image") from error
        self._orientation = _orientation(self._image)
        width, height = self._image.size[::-1] if self._orientation > 4 else self._image.size
        self._small = self._reduced()
        likeness, warnings = _examine(self._small, width, height)
        kind = container.subtype
        self.probe = Probe(
            "image", f"image/{kind}", kind, width=width, height=height, likeness=likeness, warnings=warnings
        )

    def prepare(self, scratch: IO[bytes]) -> Prepared:
        return Prepared(self.probe, self._playback(scratch), self._thumbnail())

    def _playback(self, scratch: IO[bytes]) -> Playback | None:
        if self._reader == "JPEG":
            copy = strip_jpeg(self._file, self._orientation)
        elif self._orientation == 1:
            copy = (strip_png if self._reader == "PNG" else strip_webp)(self._file)
        else:
            # Not every browser turns a PNG or a WebP by its tag.
            copy = None
        if copy is None:
            return self._as_png(scratch)
        note = "Tags were removed. The pixels are unchanged."
        return None if copy.is_original else Playback(copy.file, self.probe.content_type, note)

    def _as_png(self, scratch: IO[bytes]) -> Playback:
        image = self._image.convert("RGB") if self._image.mode == "CMYK" else self._image
        self._upright(image).save(scratch, "PNG", icc_profile=self._profile())
        self._file.seek(24)
        is_deep = self._reader == "PNG" and self._file.read(1) == b"\x10" and image.mode != "I;16"
        notes = [
            "Turned upright and saved as PNG, without tags."
            if self._orientation != 1
            else "Saved as PNG, without tags.",
            "CMYK was converted to RGB." * (self._image.mode == "CMYK"),
            "16-bit colour was rounded to 8 bits." * is_deep,
            "Only the first frame was kept." * getattr(self._image, "is_animated", False),
        ]
        return Playback(scratch, "image/png", " ".join(filter(None, notes)))

    def _reduced(self) -> Image.Image:
        """Return the image upright, in RGB or RGBA, and no larger than a thumbnail."""
        image: Image.Image = self._image
        scale = min(THUMBNAIL_PIXELS / max(image.size), 1)
        if image.mode == "I;16":
            image = image.point(lambda level: level / 257).convert("L")
        mode = "RGBA" if image.has_transparency_data else "RGB"
        size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
        return self._upright((image if image.mode == mode else image.convert(mode)).resize(size, reducing_gap=2))

    def _thumbnail(self) -> bytes:
        if max(self._image.size) <= THUMBNAIL_PIXELS:
            return b""
        file = io.BytesIO()
        is_colour = Image.getmodebase(self._image.mode) != "L"
        self._small.save(file, "WEBP", method=2, icc_profile=self._profile() if is_colour else None)
        return file.getvalue()

    def _upright(self, image: Image.Image) -> Image.Image:
        return image.transpose(_UPRIGHT[self._orientation]) if self._orientation != 1 else image

    def _profile(self) -> bytes | None:
        return None if self._image.mode == "CMYK" else self._image.info.get("icc_profile")


def _orientation(image: Image.Image) -> int:
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    except _DAMAGE:
        # Browsers, too, show a picture whose tags they cannot read.
        return 1
    return int(orientation) if orientation in _UPRIGHT else 1


def _examine(image: Image.Image, width: int, height: int) -> tuple[bytes, dict[str, str]]:
    """Return the miniature and the warnings of an upright RGB or RGBA picture, which may be a reduced copy."""
    warnings = {}
    if min(width, height) < MIN_SIDE:
        warnings["tiny-image"] = f"is only {width:,} by {height:,} pixels"
    glance = image.resize(_GLANCE, Image.Resampling.BOX).convert("RGBA")
    # A white drawing on a clear ground shows only against black.
    for ground in ("white", "black"):
        seen = Image.alpha_composite(Image.new("RGBA", _GLANCE, ground), glance).convert("RGB")
        if any(high - low > _FLAT_LEVELS for low, high in ImageStat.Stat(seen).extrema):
            return seen.reduce(_GLANCE[0] // LIKENESS_SIDE).tobytes(), warnings
    return b"", warnings | {"blank-image": "is blank: it has one flat colour"}
